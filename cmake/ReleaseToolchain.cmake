# Builds with what `ci/setup release` installed, and with nothing of this machine's.
get_filename_component(release "${CMAKE_CURRENT_LIST_DIR}/../.deps/release" ABSOLUTE)
set(CMAKE_C_COMPILER "${release}/bin/x86_64-conda-linux-gnu-gcc")
set(CMAKE_CXX_COMPILER "${release}/bin/x86_64-conda-linux-gnu-g++")
set(CMAKE_CUDA_COMPILER "${release}/bin/nvcc")
set(CMAKE_CUDA_HOST_COMPILER "${CMAKE_CXX_COMPILER}")
set(CUDAToolkit_ROOT "${release}/targets/x86_64-linux")
set(Kokkos_ROOT "${release}/kokkos")
set(CMAKE_FIND_ROOT_PATH "${release}" "${release}/x86_64-conda-linux-gnu/sysroot")
foreach(kind INCLUDE LIBRARY PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
# Most of LAPACK and the Fortran runtime then stay out of the wheel, which saves 7 MB.
set(TUNE_STATIC_OPENBLAS "${release}/lib/libopenblas.a" CACHE FILEPATH "Linked in place of the shared library")
# Kokkos 3.4 counts on a header that newer compilers no longer include for it.
set(CMAKE_CXX_FLAGS_INIT "-include cstdint")
