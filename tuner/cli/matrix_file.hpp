// Reads a matrix's TOML file.
#pragma once

#include "tuner/matrix/matrix.hpp"

namespace tune {

// Throws InputError, which names the file and the line. Relative paths start from `path`'s folder.
Matrix parse_matrix(std::string_view text, const std::filesystem::path& path);

}  // namespace tune
