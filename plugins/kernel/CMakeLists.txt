# Tests link the library.
add_library(kernel_core STATIC arguments.cpp compiler.cpp elements.cpp formula.cpp spec.cpp t1.cpp t1_arguments.cpp
                               t1_fields.cpp)
target_link_libraries(kernel_core PUBLIC plugins_common)
# NVRTC and the driver are opened at run time, so only their headers are needed.
if(TUNE_HAS_CUDA AND TARGET CUDA::nvrtc)
  target_sources(kernel_core PRIVATE launcher.cpp nvrtc.cpp)
  target_include_directories(kernel_core SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
else()
  target_sources(kernel_core PRIVATE without_toolkit.cpp)
endif()
tune_build_quickly(kernel_core)
set_source_files_properties(elements.cpp PROPERTIES COMPILE_OPTIONS -O3)

tune_add_plugin(kernel SOURCES plugin.cpp LIBRARIES kernel_core)
tune_build_quickly(kernel_plugin)
