tune_add_plugin(faults SOURCES plugin.cpp CUDA_SOURCES cuda.cu LIBRARIES Kokkos::kokkos FOLDER "${test_plugins}")
tune_add_plugin(delay SOURCES delay.cpp CUDA_SOURCES delay.cu FOLDER "${test_plugins}")
tune_add_plugin(sluggish SOURCES sluggish.cpp CUDA_SOURCES sluggish.cu FOLDER "${test_plugins}")
tune_add_plugin(shortcuts SOURCES shortcuts.cpp CUDA_SOURCES shortcuts.cu FOLDER "${test_plugins}")
tune_add_plugin(preconditions SOURCES preconditions.cpp FOLDER "${test_plugins}")
tune_build_quickly(preconditions_plugin)
tune_add_plugin(compiled SOURCES compiled.cpp FOLDER "${test_plugins}")
tune_build_quickly(compiled_plugin)
tune_add_plugin(stateful SOURCES stateful.cpp FOLDER "${test_plugins}")
tune_build_quickly(stateful_plugin)
tune_add_plugin(blame SOURCES blame.cpp CUDA_SOURCES blame.cu FOLDER "${test_plugins}")
# Options that come late, for one language and for one file, must all be recorded.
target_compile_options(blame_plugin PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O1>" "$<$<COMPILE_LANGUAGE:CUDA>:--use_fast_math>")
set_source_files_properties(blame.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno)

foreach(name plain future_abi missing_symbol missing_library)
  tune_add_plugin(${name} SOURCES plain.c FOLDER "${test_plugins}")
endforeach()
target_compile_definitions(future_abi_plugin PRIVATE CLAIMED_VERSION=99)
target_compile_definitions(missing_symbol_plugin PRIVATE NEEDS_MORE)
target_compile_definitions(missing_library_plugin PRIVATE NEEDS_MORE)

# Without a run path, the plugin cannot find this library.
add_library(no_plugin SHARED helper.c)
set_target_properties(no_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${test_plugins}")
target_link_libraries(missing_library_plugin PRIVATE no_plugin)
set_target_properties(missing_library_plugin PROPERTIES SKIP_BUILD_RPATH ON)

add_library(fake_nvml SHARED nvml.c)
set_target_properties(fake_nvml PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${test_plugins}" NO_SONAME ON)
target_link_options(fake_nvml PRIVATE "LINKER:-soname,libnvidia-ml.so.1")

add_library(fake_driver SHARED driver.c)
set_target_properties(fake_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${test_plugins}" NO_SONAME ON)
target_link_options(fake_driver PRIVATE "LINKER:-soname,libcuda.so.1")

tune_add_plugin(families SOURCES families.cpp FOLDER "${test_plugins}")
tune_build_quickly(families_plugin)
