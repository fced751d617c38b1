tune_add_plugin(command SOURCES plugin.cpp builds.cpp outputs.cpp program.cpp recipe.cpp LIBRARIES plugins_common)
tune_build_quickly(command_plugin)
