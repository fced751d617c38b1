add_executable(harness-benchmark harness.cpp)
target_link_libraries(harness-benchmark PRIVATE tune_client)
tune_build_quickly(harness-benchmark)

add_executable(search-benchmark search.cpp)
target_link_libraries(search-benchmark PRIVATE tune_search)
tune_build_quickly(search-benchmark)
