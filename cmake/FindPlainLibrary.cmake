# For libraries that come with no usable CMake package on some distribution.
# tune_find_library(TARGET NAMES name... HEADERS header... [FOLDERS folder...]): the folders lie under include/.
function(tune_find_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "NAMES;HEADERS;FOLDERS")
  list(GET arg_NAMES 0 name)
  find_library(${name}_LIBRARY NAMES ${arg_NAMES} REQUIRED)
  add_library(${target} UNKNOWN IMPORTED)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION "${${name}_LIBRARY}")
  foreach(header IN LISTS arg_HEADERS)
    string(MAKE_C_IDENTIFIER "${header}_INCLUDE_DIR" folder)
    find_path(${folder} ${header} PATH_SUFFIXES ${arg_FOLDERS} REQUIRED)
    target_include_directories(${target} INTERFACE "${${folder}}")
  endforeach()
endfunction()
