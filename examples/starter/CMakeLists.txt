cmake_minimum_required(VERSION 3.22)
project(starter LANGUAGES CXX)

find_package(Truetune REQUIRED)
tune_enable_cuda()  # If there is a toolkit.
tune_add_plugin(starter SOURCES plugin.cpp CUDA_SOURCES kernel.cu LIBRARIES Truetune::kokkos)
