cmake_minimum_required(VERSION 3.22)
project(starter LANGUAGES CXX)

find_package(Truetune REQUIRED)
tune_enable_cuda()  # If there is a toolkit.
tune_add_plugin(starter SOURCES plugin.cpp CUDA_SOURCES kernel.cu LIBRARIES Truetune::kokkos)
tune_add_plugin(starter_norm SOURCES norm.cpp LIBRARIES Truetune::kokkos)

find_package(Catch2 QUIET)
if(NOT TARGET Catch2::Catch2WithMain)
  message(STATUS "There is no Catch2 with its library Catch2WithMain, so the gate's test is left out")
  return()
endif()
add_executable(gate_test gate_test.cpp)
target_compile_features(gate_test PRIVATE cxx_std_17)
target_link_libraries(gate_test PRIVATE Catch2::Catch2WithMain)
target_compile_definitions(gate_test PRIVATE "TUNE_PROGRAM=\"$<TARGET_FILE:Truetune::tune>\""
                                             "MAIN_PLUGIN=\"$<TARGET_FILE:starter_plugin>\""
                                             "NORM_PLUGIN=\"$<TARGET_FILE:starter_norm_plugin>\"")
add_dependencies(gate_test starter_plugin starter_norm_plugin)
enable_testing()
include(Catch)
catch_discover_tests(gate_test PROPERTIES RUN_SERIAL ON)
