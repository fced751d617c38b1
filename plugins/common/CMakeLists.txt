add_library(plugins_common STATIC described.cpp files.cpp npy.cpp)
target_include_directories(plugins_common PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(plugins_common PUBLIC Truetune::sdk fmt::fmt nlohmann_json::nlohmann_json)
tune_build_quickly(plugins_common)
