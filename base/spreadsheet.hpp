// What spreadsheets put into a table beside its data: error cells, rows of totals and a `sep=` line.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tune {

// #N/A, #DIV/0!, #NAME? and the like, in any language, and LibreOffice's Err:502.
bool is_spreadsheet_error(std::string_view cell);

enum class SummaryLabel : std::uint8_t {
  none,
  total,      // "Total", "Sum", "Mean" and the like.
  statistic,  // "Max", "Count" and the like, which are as often the names of ordinary rows.
};

SummaryLabel summary_label(std::string_view cell);

// Whether `total` is `sum`, as far as rounded cells can show it.
bool is_rounded_sum(double total, double sum);

// The separator that a first line such as "sep=;" names.
std::optional<char> declared_separator(std::string_view text);

}  // namespace tune
