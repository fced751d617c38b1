tune_add_plugin(vector SOURCES plugin.cpp CUDA_SOURCES cuda.cu LIBRARIES Kokkos::kokkos)
target_include_directories(vector_plugin PRIVATE "${PROJECT_SOURCE_DIR}")
