# The kokkos plugin and the tests link the library.
add_library(command_core STATIC aged_products.cpp benchmark_times.cpp build_evidence.cpp build_flags.cpp build_tests.cpp
                                builds.cpp changed_settings.cpp checks.cpp file_watch.cpp journal.cpp make_targets.cpp
                                opening.cpp outputs.cpp outside_writes.cpp parallel_builds.cpp printed_figure.cpp
                                printed_metric.cpp printed_pattern.cpp printed_time.cpp program.cpp python_cache.cpp readings.cpp
                                recipe.cpp recovery.cpp reference_outputs.cpp run_state.cpp runner.cpp shell_syntax.cpp
                                sources.cpp test_output.cpp write_counter.cpp trial_folder.cpp undeclared_outputs.cpp
                                user_files.cpp written_files.cpp)
target_link_libraries(command_core PUBLIC plugins_common)
tune_build_quickly(command_core)

tune_add_plugin(command SOURCES plugin.cpp LIBRARIES command_core)
tune_build_quickly(command_plugin)

add_executable(tune-supervisor journal.cpp supervisor/main.cpp supervisor/process_tree.cpp)
target_link_libraries(tune-supervisor PRIVATE tune_base)
tune_build_quickly(tune-supervisor)
add_dependencies(command_plugin tune-supervisor)
install(TARGETS tune-supervisor)
