add_library(tune_sdk INTERFACE)
add_library(Truetune::sdk ALIAS tune_sdk)
target_include_directories(tune_sdk INTERFACE sdk/include)

add_library(tune_protocol STATIC protocol/messages.cpp)
target_link_libraries(tune_protocol PUBLIC tune_results)
tune_build_quickly(tune_protocol)

file(GLOB client_sources CONFIGURE_DEPENDS client/*.cpp)
add_library(tune_client STATIC ${client_sources})
target_link_libraries(tune_client PUBLIC tune_protocol Threads::Threads)
tune_build_quickly(tune_client)

file(GLOB_RECURSE worker_sources CONFIGURE_DEPENDS worker/*.cpp)
list(FILTER worker_sources EXCLUDE REGEX "/backends/cuda/")
add_executable(tune-worker ${worker_sources})
target_link_libraries(tune-worker PRIVATE tune_protocol Truetune::sdk Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(tune-worker PRIVATE BOOST_DLL_USE_STD_FS)
set_source_files_properties(worker/backends/cpu/ceilings.cpp PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")
if(TUNE_HAS_CUDA)
  target_sources(tune-worker PRIVATE worker/backends/cuda/allocation_hooks.cpp worker/backends/cuda/backend.cpp
                                     worker/backends/cuda/ceilings.cu worker/backends/cuda/kernels.cu worker/backends/cuda/probe.cpp
                                     worker/backends/cuda/profiler.cpp)
  if(TARGET CUDA::cupti)
    target_include_directories(tune-worker SYSTEM PRIVATE $<TARGET_PROPERTY:CUDA::cupti,INTERFACE_INCLUDE_DIRECTORIES>)
  endif()
  target_link_libraries(tune-worker PRIVATE CUDA::cudart)
else()
  target_sources(tune-worker PRIVATE worker/backends/cuda/absent.cpp)
endif()
# A plugin's calls must find the allocation hooks.
target_link_options(tune-worker PRIVATE "LINKER:--export-dynamic-symbol=cuda*"
                                        "LINKER:--export-dynamic-symbol=__sanitizer_*_hook")
install(TARGETS tune-worker)
