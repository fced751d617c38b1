include_directories("${PROJECT_SOURCE_DIR}")
set(test_plugins "${PROJECT_BINARY_DIR}/lib/test-plugins")
add_subdirectory(faults)
tune_add_plugin(broken_stereo SOURCES plugins/stereo/broken_stereo.cpp LIBRARIES stereo_core FOLDER "${test_plugins}")
