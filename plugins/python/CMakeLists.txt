# It finds the interpreter's functions in its process, so no Python is needed to build it. Tests link the library.
add_library(python_core STATIC answers.cpp blocks.cpp comparison.cpp families.cpp interpreter.cpp reference.cpp)
target_link_libraries(python_core PUBLIC plugins_common PRIVATE ${CMAKE_DL_LIBS})
tune_build_in_batches(python_core)
tune_add_plugin(python SOURCES plugin.cpp LIBRARIES python_core)
tune_build_quickly(python_plugin)

# The sanitizer's runtime must be the first library of a process.
set(preloaded libtruetune-worker.so)
if(TUNE_SANITIZE)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libasan.so OUTPUT_VARIABLE runtime
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(preloaded "${runtime} ${preloaded}")
endif()
set(script "${PROJECT_BINARY_DIR}/lib/truetune/worker/python-worker")
configure_file(python-worker.in "${script}" @ONLY)
install(PROGRAMS "${script}" DESTINATION lib/truetune/worker)
