// Names the formats that people keep tables in, and that no reader of text can read.
#pragma once

#include <string_view>

namespace tune {

// Throws InputError, which names the file and its format, unless the bytes are text that could be a table.
void require_text_table(std::string_view bytes, std::string_view file_name);

}  // namespace tune
