# tune_add_plugin(<name> SOURCES <file>... [CUDA_SOURCES <file>...] [LIBRARIES <target>...] [FOLDER <dir>])
#
# Builds <name>.so, which exports only its entry point. CUDA_SOURCES are compiled, and TUNE_WITH_CUDA is
# defined, if CUDA is enabled. FOLDER is where it goes: by default, the current build folder.
include("${CMAKE_CURRENT_LIST_DIR}/TuneBuildFlags.cmake")

function(tune_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "FOLDER" "SOURCES;CUDA_SOURCES;LIBRARIES")
  set(target ${name}_plugin)
  add_library(${target} MODULE ${ARG_SOURCES})
  target_link_libraries(${target} PRIVATE Truetune::sdk ${ARG_LIBRARIES})
  target_link_options(${target} PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")

  set(language C)
  set(others ${ARG_SOURCES})
  list(FILTER others EXCLUDE REGEX "\\.[ch]$")
  if(others)
    set(language CXX)
  endif()
  set(compiler "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
  set(has_cuda OFF)
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(ARG_CUDA_SOURCES AND CUDA IN_LIST languages)
    target_sources(${target} PRIVATE ${ARG_CUDA_SOURCES})
    target_compile_definitions(${target} PRIVATE TUNE_WITH_CUDA)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>")
    target_link_libraries(${target} PRIVATE CUDA::cudart)
    string(APPEND compiler " and nvcc ${CMAKE_CUDA_COMPILER_VERSION}")
    set(has_cuda ON)
  endif()
  target_compile_definitions(${target} PRIVATE "TUNE_BUILD_COMPILER=\"${compiler}\"")
  # A deferred call would read its arguments only when it is made.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL tune_record_flags ${target} ${language} ${has_cuda})")

  if(NOT ARG_FOLDER)
    set(ARG_FOLDER "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  # Not as a compile feature, which CMake would also ask of a C or an older CUDA compiler.
  get_target_property(standard ${target} CXX_STANDARD)
  if(NOT standard OR standard LESS 20 OR standard EQUAL 98)
    set_target_properties(${target} PROPERTIES CXX_STANDARD 20)
  endif()
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${ARG_FOLDER}"
                                             CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
endfunction()
