file(GLOB common_sources CONFIGURE_DEPENDS *.cpp)
add_library(plugins_common STATIC ${common_sources})
target_include_directories(plugins_common PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(plugins_common PUBLIC Truetune::sdk tune_base nlohmann_json::nlohmann_json Threads::Threads
                                     PRIVATE Boost::headers PNG::PNG)
tune_build_quickly(plugins_common)

add_library(plugins_sorter INTERFACE)
if(TUNE_HAS_CUDA)
  add_library(plugins_cub STATIC cuda/sorter.cu)
  target_include_directories(plugins_cub PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(plugins_cub PUBLIC Truetune::sdk CUDA::cudart)
  target_link_libraries(plugins_sorter INTERFACE plugins_cub)
endif()
