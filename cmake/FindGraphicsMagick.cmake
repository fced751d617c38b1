# GraphicsMagick comes with no CMake package.
find_path(GraphicsMagick_INCLUDE_DIR magick/api.h PATH_SUFFIXES GraphicsMagick)
find_library(GraphicsMagick_LIBRARY GraphicsMagick)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(GraphicsMagick REQUIRED_VARS GraphicsMagick_LIBRARY GraphicsMagick_INCLUDE_DIR)
if(GraphicsMagick_FOUND AND NOT TARGET GraphicsMagick::GraphicsMagick)
  add_library(GraphicsMagick::GraphicsMagick UNKNOWN IMPORTED)
  set_target_properties(GraphicsMagick::GraphicsMagick PROPERTIES IMPORTED_LOCATION "${GraphicsMagick_LIBRARY}"
                        INTERFACE_INCLUDE_DIRECTORIES "${GraphicsMagick_INCLUDE_DIR}")
endif()
