# Tests link this library; it needs no Kokkos.
add_library(splat_core STATIC cameras.cpp check.cpp files/model_builder.cpp files/packed_models.cpp files/plain_ply.cpp
                              files/ply_writer.cpp long_training.cpp model_file.cpp reference/footprint.cpp
                              reference/rendering.cpp reference/training.cpp settings.cpp synthetic.cpp workload.cpp)
target_link_libraries(splat_core PUBLIC plugins_common PRIVATE plugins_numerics Eigen3::Eigen)
target_compile_options(splat_core PRIVATE -fno-math-errno)
tune_build_in_batches(splat_core)

tune_add_plugin(splat SOURCES plugin.cpp job.cpp cpu/lanes.cpp cpu/variants.cpp
                CUDA_SOURCES cuda/binner.cpp cuda/binning.cu cuda/blend.cu cuda/blend_backward.cu cuda/gaussians.cu
                             cuda/sorting.cu cuda/variant.cpp
                LIBRARIES splat_core Kokkos::kokkos hwy::hwy)
target_compile_options(splat_plugin PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno>)
