add_library(tune_sdk INTERFACE)
add_library(Truetune::sdk ALIAS tune_sdk)
target_include_directories(tune_sdk INTERFACE sdk/include)

add_library(tune_protocol STATIC protocol/channel.cpp protocol/messages.cpp)
target_link_libraries(tune_protocol PUBLIC tune_results)
tune_build_quickly(tune_protocol)

file(GLOB client_sources CONFIGURE_DEPENDS client/*.cpp)
add_library(tune_client STATIC ${client_sources})
target_link_libraries(tune_client PUBLIC tune_protocol Threads::Threads)
tune_build_quickly(tune_client)

# All of the worker but its process, so that tests and other hosts can link the gate. An object library:
# backends register themselves, so the linker must keep them all.
file(GLOB_RECURSE worker_sources CONFIGURE_DEPENDS worker/*.cpp)
list(FILTER worker_sources EXCLUDE REGEX "/worker/((library_)?main\\.cpp$|hooks/|backends/cuda/)")
add_library(tune_worker OBJECT ${worker_sources})
target_link_libraries(tune_worker PUBLIC tune_protocol Truetune::sdk Threads::Threads)
tune_build_quickly(tune_worker)
set_source_files_properties(worker/backends/cpu/ceilings.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")
set_source_files_properties(worker/gate/elements.cpp worker/gate/output_distance.cpp worker/gate/value_changes.cpp
                            PROPERTIES COMPILE_OPTIONS -O3)

# The hooks replace malloc and cudaMalloc for the whole process, so they belong to the program.
add_executable(tune-worker worker/main.cpp worker/hooks/cores.cpp worker/hooks/files.cpp
                           worker/hooks/heap.cpp)
target_link_libraries(tune-worker PRIVATE tune_worker ${CMAKE_DL_LIBS})
target_link_options(tune-worker PRIVATE "LINKER:--export-dynamic-symbol=cuda*"
                                        "LINKER:--export-dynamic-symbol=tune_worker_cores"
                                        "LINKER:--export-dynamic-symbol=__sanitizer_*_hook")
install(TARGETS tune-worker)

# The same for an interpreter, which preloads it. It has a folder of its own, since that goes on the library path.
# Its CUDA runtime is private, so that a framework in the same process may bring any other.
add_library(truetune-worker SHARED worker/library_main.cpp worker/hooks/cores.cpp worker/hooks/heap.cpp)
target_link_libraries(truetune-worker PRIVATE tune_worker ${CMAKE_DL_LIBS})
target_link_options(truetune-worker PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/worker/library.map")
set_target_properties(truetune-worker PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/truetune/worker")
add_dependencies(programs truetune-worker)
install(TARGETS truetune-worker LIBRARY DESTINATION lib/truetune/worker)

if(TUNE_HAS_CUDA)
  target_sources(tune_worker PRIVATE worker/backends/cuda/backend.cpp worker/backends/cuda/ceilings.cu
                                     worker/backends/cuda/kernels.cu worker/backends/cuda/probe.cpp
                                     worker/backends/cuda/profiler.cpp worker/backends/cuda/fenced_memory.cpp
                                     worker/backends/cuda/blocking_timer.cpp worker/backends/cuda/clock_kernels.cu
                                     worker/backends/cuda/cupti_timer.cpp worker/backends/cuda/handles.cpp
                                     worker/backends/cuda/counters.cpp worker/backends/cuda/accesses.cpp)
  if(TARGET CUDA::cupti)
    target_include_directories(tune_worker SYSTEM PRIVATE $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)
  endif()
  target_include_directories(tune_worker SYSTEM PUBLIC $<TARGET_PROPERTY:CUDA::cudart,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(tune-worker PRIVATE CUDA::cudart)
  target_link_libraries(truetune-worker PRIVATE CUDA::cudart_static)
  set_target_properties(truetune-worker PROPERTIES CUDA_RUNTIME_LIBRARY None)
  target_sources(tune-worker PRIVATE worker/hooks/cuda_runtime.cpp)
else()
  target_sources(tune_worker PRIVATE worker/backends/cuda/without_toolkit.cpp)
endif()
