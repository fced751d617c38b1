file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tune_results STATIC ${sources})
target_link_libraries(tune_results PUBLIC tune_base nlohmann_json::nlohmann_json PRIVATE Threads::Threads tomlplusplus::tomlplusplus)
tune_build_quickly(tune_results)
