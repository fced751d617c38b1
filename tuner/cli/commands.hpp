// The commands of `tune`. Each takes the arguments after its name and returns the exit status.
#pragma once

#include <string>
#include <vector>

namespace tune {

using Arguments = std::vector<std::string>;

inline constexpr int exit_done = 0;
inline constexpr int exit_bad_answer = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_interrupted = 130;

int search_command(const Arguments& arguments, const std::string& other_commands);
int baseline_command(const Arguments& arguments);
int bench_command(const Arguments& arguments);
int build_command(const Arguments& arguments);
int check_command(const Arguments& arguments);
int compare_command(const Arguments& arguments);
int explain_command(const Arguments& arguments);
int export_command(const Arguments& arguments);
int import_command(const Arguments& arguments);
int matrix_command(const Arguments& arguments);
int report_command(const Arguments& arguments);
int new_command(const Arguments& arguments);
int prefix_command(const Arguments& arguments);
int list_command(const Arguments& arguments);
int replay_command(const Arguments& arguments);
int run_command(const Arguments& arguments);
int suite_command(const Arguments& arguments);

// Writes a result to standard output. Throws InputError if that fails.
void print_result(std::string_view text);

}  // namespace tune
