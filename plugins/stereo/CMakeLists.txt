# The readers, and the rest that needs no GPU, are libraries so that tests can link them too.
file(GLOB file_sources CONFIGURE_DEPENDS files/*.cpp)
add_library(stereo_files STATIC ${file_sources})
target_include_directories(stereo_files PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(stereo_files PUBLIC Truetune::sdk fmt::fmt Threads::Threads PRIVATE Boost::headers JPEG::JPEG PNG::PNG)

add_library(stereo_core STATIC algorithm/plan.cpp check.cpp cpu/steps.cpp cpu/tiles.cpp job.cpp reference.cpp
                               settings.cpp synthetic.cpp workload.cpp)
target_link_libraries(stereo_core PUBLIC stereo_files Kokkos::kokkos PRIVATE hwy::hwy)
target_compile_options(stereo_core PRIVATE -fno-math-errno)

tune_add_plugin(stereo SOURCES plugin.cpp CUDA_SOURCES cuda/kernels.cu cuda/variants.cpp LIBRARIES stereo_core)
target_compile_options(stereo_plugin PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--use_fast_math>")
