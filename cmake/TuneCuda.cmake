# tune_enable_cuda() enables CUDA if there is a toolkit of version 12 or later, and sets TUNE_HAS_CUDA.
# -DTUNE_CUDA=OFF leaves it out. It is a macro because a language cannot be enabled from a function.
macro(tune_enable_cuda)
  set(TUNE_HAS_CUDA OFF)
  if(TUNE_CUDA OR NOT DEFINED TUNE_CUDA)
    find_package(CUDAToolkit 12 QUIET)
  endif()
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
    # One architecture keeps a developer's build quick: that of the first GPU here, or else Hopper.
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                      OUTPUT_VARIABLE tune_capability ERROR_QUIET)
      set(tune_architecture 90)
      if(tune_capability MATCHES "^([0-9]+)\\.([0-9])")
        set(tune_architecture "${CMAKE_MATCH_1}${CMAKE_MATCH_2}")
      endif()
      set(CMAKE_CUDA_ARCHITECTURES ${tune_architecture} CACHE STRING "CUDA architectures")
    endif()
    if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
      set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}")
    endif()
    # CMake knows nvcc's C++20 flag from 3.25.2 on.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA_STANDARD 20)
    # One runtime for the worker and its plugin, so that the worker sees the plugin's errors and allocations.
    set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
    enable_language(CUDA)
    set(TUNE_HAS_CUDA ON)
  endif()
  message(STATUS "CUDA backend: ${TUNE_HAS_CUDA}")
endmacro()
