file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tune_results STATIC ${sources})
target_include_directories(tune_results PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(tune_results PUBLIC Boost::headers fmt::fmt nlohmann_json::nlohmann_json
                                   PRIVATE Threads::Threads xxHash::xxhash ZLIB::ZLIB)
tune_build_quickly(tune_results)
