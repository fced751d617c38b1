// A document's tables for a terminal.
#pragma once

#include "results/report/table.hpp"

namespace tune {

// The lead comes last, where it stays on the screen. The title and the method are left out.
std::string as_terminal_text(const Document& document);

}  // namespace tune
