// Words the figures of a run's parts.
#include "results/report/part_rows.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"

namespace tune {
namespace {

using Row = std::vector<std::string>;

constexpr std::size_t max_name_bytes = 80;

std::string winning_value(const Summary& summary, const PartResult& part) {
  if (!summary.best) return "";
  const auto found = summary.best->parameters.find(part.parameter);
  return found != summary.best->parameters.end() ? to_string(found->second) : "";
}

Row row_of(const Summary& summary, const PartResult& part) {
  const std::optional<Interval>& interval = part.speed_up_interval;
  return {
      shorten(part.name, max_name_bytes),
      part.share ? format_share(*part.share) : "",
      part.launches > 0 ? std::to_string(part.launches) : "",
      part.default_ms ? format_ms(*part.default_ms) : "",
      part.winner_ms ? format_ms(*part.winner_ms) : "",
      part.speed_up ? format_figure(*part.speed_up) + "x" : "",
      interval ? fmt::format("{}x to {}x", format_figure((*interval)[0]), format_figure((*interval)[1])) : "",
      winning_value(summary, part)};
}

}  // namespace

std::vector<Row> part_rows(const Summary& summary) {
  if (summary.parts.empty()) return {};
  std::vector<Row> rows{{"", "share", "launches", "default", "winner", "speed-up", "95% interval", "choice"}};
  for (const PartResult& part : summary.parts) rows.push_back(row_of(summary, part));
  for (std::size_t column = rows.front().size() - 1; column > 0; --column) {
    if (std::any_of(rows.begin() + 1, rows.end(), [&](const Row& row) { return !row[column].empty(); }))
      continue;
    for (Row& row : rows) row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
  }
  return rows;
}

}  // namespace tune
