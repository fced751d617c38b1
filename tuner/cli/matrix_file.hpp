// Reads a matrix's TOML file.
#pragma once

#include "tuner/matrix/matrix.hpp"

namespace tune {

// Throws InputError, which names the file and the line. Relative paths start from `path`'s folder.
Matrix parse_matrix(std::string_view text, const std::filesystem::path& path);
// The options of one of its problems.
Options read_matrix_problem(const std::filesystem::path& path, const std::string& name);

}  // namespace tune
