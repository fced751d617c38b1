file(GLOB common_sources CONFIGURE_DEPENDS *.cpp)
add_library(plugins_common STATIC ${common_sources})
target_include_directories(plugins_common PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(plugins_common PUBLIC Truetune::sdk fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
                                     PRIVATE Boost::headers PNG::PNG ZLIB::ZLIB ${CMAKE_DL_LIBS})
tune_build_quickly(plugins_common)
