# Tells a plugin the flags that it is compiled with, as TUNE_BUILD_FLAGS in a generated header.
#
# Options may be added after tune_add_plugin(), so this runs at the end of the plugin's folder. They may also depend on
# the language and come from linked libraries, so file(GENERATE) spells them out, once for each language.

# What a target adds to CMAKE_<LANG>_FLAGS, as generator expressions. Warnings are left out.
function(tune_options_of target result)
  set(no_code "^(-Xcompiler=)?-W[^$<COMMA>]*$|tune-build-flags")
  set(options "$<JOIN:$<FILTER:$<TARGET_PROPERTY:${target},COMPILE_OPTIONS>,EXCLUDE,${no_code}>, >")
  set(${result} "$<GENEX_EVAL:$<TARGET_PROPERTY:${target},COMPILE_FLAGS>> ${options}" PARENT_SCOPE)
endfunction()

# " | kernel.cu: -O1" for each source that has options of its own. Each is for the language of its file.
function(tune_options_of_sources target result)
  set(text "")
  get_target_property(sources ${target} SOURCES)
  get_target_property(folder ${target} SOURCE_DIR)
  foreach(source IN LISTS sources)
    get_filename_component(path "${source}" ABSOLUTE BASE_DIR "${folder}")
    get_property(options SOURCE "${path}" TARGET_DIRECTORY ${target} PROPERTY COMPILE_OPTIONS)
    get_property(flags SOURCE "${path}" TARGET_DIRECTORY ${target} PROPERTY COMPILE_FLAGS)
    if("${options}${flags}" STREQUAL "")
      continue()
    endif()
    set(language "$<NOT:$<COMPILE_LANGUAGE:CUDA>>")
    if(source MATCHES "\\.cu$")
      set(language "$<COMPILE_LANGUAGE:CUDA>")
    endif()
    get_filename_component(name "${source}" NAME)
    string(APPEND text "$<${language}: | ${name}: ${flags} $<JOIN:${options}, >>")
  endforeach()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

# `language` is that of the host code.
function(tune_record_flags target language has_cuda)
  tune_options_of(${target} own)
  tune_options_of_sources(${target} of_sources)
  # Timed code may lie in a library of the same project.
  set(of_libraries "")
  get_target_property(libraries ${target} LINK_LIBRARIES)
  foreach(library IN LISTS libraries)
    if(NOT TARGET ${library})
      continue()
    endif()
    get_target_property(type ${library} TYPE)
    get_target_property(imported ${library} IMPORTED)
    if(NOT imported AND NOT type STREQUAL INTERFACE_LIBRARY)
      tune_options_of(${library} options)
      tune_options_of_sources(${library} of_its_sources)
      string(APPEND of_libraries "$<$<NOT:$<STREQUAL:${options}, >>: | ${library}: ${options}>${of_its_sources}")
    endif()
  endforeach()

  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/tune-build-flags/${target}/$<CONFIG>")
  set(host "${CMAKE_${language}_FLAGS} ${CMAKE_${language}_FLAGS_${type}} ${own}${of_sources}${of_libraries}")
  if(has_cuda)
    get_target_property(architectures ${target} CUDA_ARCHITECTURES)
    string(REPLACE ";" " " architectures "${architectures}")
    set(device " | nvcc: ${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${type}} ${own} for ${architectures}${of_sources}${of_libraries}")
    file(GENERATE OUTPUT "${folder}/device.h" CONTENT "#define TUNE_DEVICE_FLAGS R\"tune(${device})tune\"\n"
         CONDITION "$<COMPILE_LANGUAGE:CUDA>" TARGET ${target})
    set(opening "#include \"device.h\"")
  else()
    set(opening "#define TUNE_DEVICE_FLAGS")
  endif()
  file(GENERATE OUTPUT "${folder}/flags.h"
       CONTENT "${opening}\n#define TUNE_BUILD_FLAGS R\"tune(${host})tune\" TUNE_DEVICE_FLAGS\n"
       CONDITION "$<COMPILE_LANGUAGE:${language}>" TARGET ${target})
  target_compile_options(${target} PRIVATE "SHELL:-include \"${folder}/flags.h\"")
endfunction()
