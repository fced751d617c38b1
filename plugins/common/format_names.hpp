// Recognises formats that no reader takes, so that a refusal can name them and none is read as numbers.
#pragma once

#include <string>
#include <string_view>

#include "plugins/common/input.hpp"

namespace common {

// As "an E57 file", told from the file's start. Empty if the format is not known.
std::string_view foreign_format(const File& file);

// In lower case and with its dot; that of "a.bin.gz" is ".bin". For formats that have no signature.
std::string extension_of(const File& file);

// The first 64 KiB, as UTF-8.
std::string start_of(const File& file);

}  // namespace common
