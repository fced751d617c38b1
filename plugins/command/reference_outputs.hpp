// The default configuration's outputs, as the reference for the others'.
#pragma once

#include "plugins/command/runner.hpp"

namespace command {

std::string output_name(const Recipe& recipe, std::size_t index);
// Where the workers keep one that no reference stage has returned.
std::filesystem::path expected_path(const WorkerContext& context, std::size_t index);

// Takes the last launch's output for the right one, and tells the run file so.
void adopt_as_reference(Runner& runner, std::size_t index, const std::string& output);
// Throws Wrong.
void require_same(const Runner& runner, std::size_t index, std::string_view got, std::string_view expected);

// The same for standard output without its durations, and without the lines that differ in a second launch.
// False if that launch has another number of lines.
bool adopt_steady_stdout(Runner& runner, const std::string& output);
// The same with every line. False if there is none.
bool adopt_whole_stdout(Runner& runner, const std::string& output);
void require_steady_stdout(Runner& runner, const std::string& output);

}  // namespace command
