# Tunes the library in standardize/ without changing it.
cmake_minimum_required(VERSION 3.22)
project(wrapped LANGUAGES CXX)

find_package(Truetune REQUIRED)
tune_enable_cuda()
add_subdirectory(standardize EXCLUDE_FROM_ALL)
tune_add_plugin(wrapped SOURCES plugin.cpp)

# The block size is a macro, so the library is compiled once for each value, into a namespace of its own.
get_target_property(sources standardize SOURCES)
list(TRANSFORM sources PREPEND standardize/)
foreach(size 64 96 128 256 512 1024)
  add_library(copy_${size} OBJECT ${sources} adapter.cu)
  target_compile_definitions(copy_${size} PRIVATE BLOCK_SIZE=${size} standardize=standardize_${size})
  target_include_directories(copy_${size} PRIVATE $<TARGET_PROPERTY:standardize,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(copy_${size} PRIVATE Truetune::sdk CUDA::cudart)
  set_target_properties(copy_${size} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(wrapped_plugin PRIVATE copy_${size})
endforeach()
