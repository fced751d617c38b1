cmake_minimum_required(VERSION 3.22)
project(heat LANGUAGES CXX)

# Truetune is here only for its Kokkos, which has tuning. Your own program keeps its Kokkos.
find_package(Truetune REQUIRED)
add_executable(heat heat.cpp)
target_compile_features(heat PRIVATE cxx_std_20)
target_link_libraries(heat PRIVATE Truetune::kokkos)
