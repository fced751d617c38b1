// Names binary formats by their signatures, so that a refusal can say what a file is.
#pragma once

#include <string_view>

namespace tune {

// As "a Parquet file". Empty if the format is not known.
std::string_view binary_format(std::string_view bytes);

}  // namespace tune
