# A library that knows nothing of Truetune.
cmake_minimum_required(VERSION 3.22)
project(standardize LANGUAGES CXX CUDA)

add_library(standardize STATIC standardize.cu)
target_include_directories(standardize PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
