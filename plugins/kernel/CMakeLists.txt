# NVRTC and the driver are opened at run time, so this needs no toolkit to build. Tests link the library.
add_library(kernel_core STATIC arguments.cpp compiler.cpp elements.cpp launcher.cpp nvrtc.cpp python.cpp python_parser.cpp spec.cpp t1.cpp)
target_link_libraries(kernel_core PUBLIC plugins_common PRIVATE xxHash::xxhash ${CMAKE_DL_LIBS})
tune_build_quickly(kernel_core)
set_source_files_properties(elements.cpp PROPERTIES COMPILE_OPTIONS -O3)

tune_add_plugin(kernel SOURCES plugin.cpp LIBRARIES kernel_core)
tune_build_quickly(kernel_plugin)
