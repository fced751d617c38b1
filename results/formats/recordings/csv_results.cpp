// Tells results from parameters. A name alone does not decide, since "power" may be a limit that was tuned.
#include "results/formats/recordings/csv_results.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/number_style.hpp"
#include "base/spreadsheet.hpp"
#include "base/text.hpp"

namespace tune {
namespace {

// `words` has a space between each two, and at both ends.
bool is_one_of(std::string_view word, std::string_view words) {
  const bool is_one_word = word.find(' ') == std::string_view::npos;
  return is_one_word && words.find(" " + std::string(word) + " ") != std::string_view::npos;
}

// In lower case: "compileTime (ms)" has compile, time and ms.
std::vector<std::string> words_of_name(std::string_view name) {
  std::string spaced;
  unsigned char before = ' ';
  for (const unsigned char c : name) {
    const bool starts_word = std::isupper(c) != 0 && std::islower(before) != 0;
    // As in mJ and MiB.
    const bool is_in_unit = c == 'J' || c == 'W' || c == 'B';
    if (starts_word && !is_in_unit) spaced += ' ';
    spaced += static_cast<char>(c);
    before = c;
  }
  return split_list(lower_case(spaced), " _-./()[]%");
}

bool names_a_figure(const std::string& name) {
  constexpr std::string_view of_settings =
      " use enable enabled limit cap budget target threshold tolerance timeout step steps tile tiles size "
      "mode ";
  constexpr std::string_view of_figures =
      " time times runtime runtimes walltime duration elapsed latency cycles energy power joules watts peak "
      "flops gflop gflops tflop tflops gops tops bandwidth throughput gbps fps speedup efficiency occupancy "
      "utilization utilisation std stddev stdev variance error loss accuracy score ";
  const std::vector<std::string> words = words_of_name(name);
  const auto has_word_of = [&](std::string_view list) {
    return std::ranges::any_of(words, [&](const std::string& word) { return is_one_of(word, list); });
  };
  if (words.empty() || has_word_of(of_settings)) return false;
  if (has_word_of(of_figures)) return true;
  const std::string lower = lower_case(name);
  const bool has_denominator = name.find('/') != std::string::npos || has_word_of(" per ");
  const bool is_rate = has_denominator && is_one_of(words.back(), " s sec second ");
  const bool is_memory = words.size() == 2 && words.front() == "memory" && words.back().ends_with('b');
  // A last s, h or w is more often a stride, a height or a width than a unit.
  const bool ends_in_time_unit = words.size() > 1 && is_one_of(words.back(), " ns us ms sec seconds ");
  return is_rate || is_memory || ends_in_time_unit || lower.ends_with("(s)") || lower.ends_with("[s]");
}

// Most cells are numbers, or lists of samples. A column of 0 and 1 is a switch.
bool holds_figures(const CsvColumn& column) {
  std::set<std::string_view> distinct;
  std::size_t figures = 0;
  std::size_t texts = 0;
  for (const std::string_view cell : column.cells) {
    if (marks_failure(cell)) continue;
    const bool is_figure = cell.starts_with('[') || readings_of(split_figure_text(cell).number).is_number();
    ++(is_figure ? figures : texts);
    distinct.insert(cell);
  }
  return figures > texts && distinct != std::set<std::string_view>{"0", "1"};
}

// Whether no more than half of the filled cells bring a new value, as in a grid.
bool values_recur(const CsvColumn& column) {
  std::multiset<std::string_view> filled(column.cells.begin(), column.cells.end());
  filled.erase("");
  return 2 * std::set(filled.begin(), filled.end()).size() <= filled.size();
}

std::size_t count_distinct_fractions(const CsvColumn& column) {
  std::set<std::string_view> fractions;
  for (const std::string_view cell : column.cells) {
    const Readings number = readings_of(split_figure_text(cell).number);
    const double value = number.with_point.value_or(number.with_comma.value_or(0));
    if (value != std::floor(value)) fractions.insert(cell);
  }
  return fractions.size();
}

// For a column whose name says nothing.
bool looks_measured(const CsvColumn& column) {
  constexpr std::size_t min_fractions = 4;
  return column.follows_time && count_distinct_fractions(column) >= min_fractions && !values_recur(column);
}

bool holds_outcomes(const CsvColumn& column) {
  constexpr std::string_view names =
      " status outcome result correct correctness valid invalidity verified passed ok success ";
  std::vector<std::string> words = words_of_name(column.name);
  std::erase(words, "is");
  if (words.size() != 1 || !is_one_of(words.front(), names)) return false;
  // A status of 0 may be an exit status, and a result of 1 anything.
  const bool needs_words = is_one_of(words.front(), " status outcome result invalidity ");
  return std::ranges::any_of(column.cells, [&](std::string_view cell) {
    return !cell.empty() && outcome_in(cell) && !(needs_words && readings_of(cell).is_number());
  });
}

// Rows with equal parameters get equal numbers, which count from 0.
std::vector<std::size_t> configuration_numbers(const std::vector<CsvColumn>& columns,
                                               const std::vector<ColumnRole>& roles) {
  std::vector<std::size_t> numbers(columns.front().cells.size());
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (roles[index] != ColumnRole::parameter) continue;
    std::map<std::pair<std::size_t, std::string_view>, std::size_t> finer;
    for (std::size_t row = 0; row < numbers.size(); ++row)
      numbers[row] = finer.try_emplace({numbers[row], columns[index].cells[row]}, finer.size()).first->second;
  }
  return numbers;
}

bool tells_rows_apart(const CsvColumn& column, const std::vector<std::size_t>& configurations) {
  std::map<std::size_t, std::string_view> first_cells;
  for (std::size_t row = 0; row < configurations.size(); ++row) {
    const std::string_view cell = column.cells[row];
    if (!marks_failure(cell) && first_cells.try_emplace(configurations[row], cell).first->second != cell)
      return true;
  }
  return false;
}

}  // namespace

std::vector<ColumnRole> roles_of(const std::vector<CsvColumn>& columns) {
  std::vector<ColumnRole> roles;
  for (const CsvColumn& column : columns) {
    ColumnRole role = ColumnRole::parameter;
    if (is_one_of(lower_case(column.name), " note notes remark remarks comment comments ")) {
      role = ColumnRole::remark;
    } else if (holds_outcomes(column)) {
      role = ColumnRole::outcome;
    } else if ((names_a_figure(column.name) || looks_measured(column)) && holds_figures(column)) {
      role = ColumnRole::figure;
    }
    roles.push_back(role);
  }
  if (std::ranges::count(roles, ColumnRole::figure) == 0) return roles;

  // A figure differs between the rows of one configuration only if that was measured again, and then it takes
  // ever new values.
  const std::vector<std::size_t> configurations = configuration_numbers(columns, roles);
  const bool nothing_else_varies = std::ranges::max(configurations) == 0;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const CsvColumn& column = columns[index];
    if (roles[index] != ColumnRole::figure || !tells_rows_apart(column, configurations)) continue;
    const bool looks_chosen =
        !column.follows_time && (nothing_else_varies || count_distinct_fractions(column) == 0);
    if (looks_chosen || values_recur(column) || !names_a_figure(column.name))
      roles[index] = ColumnRole::parameter;
  }
  return roles;
}

bool marks_failure(std::string_view cell) {
  static const std::set<std::string, std::less<>> failures{"",    "-",   "na",   "n/a",  "#n/a",
                                                           "nan", "inf", "null", "none", "failed"};
  return failures.contains(lower_case(cell)) || cell.ends_with("Config") || is_spreadsheet_error(cell);
}

FigureText split_figure_text(std::string_view cell) {
  const std::size_t end = cell.find_last_of("0123456789") + 1;
  return {.number = cell.substr(0, end), .unit = trim(cell.substr(end))};
}

RecordedFigure figure_in_column(const std::string& name, std::string_view cell_unit) {
  // Names such as energy_mj have lost the case of their units.
  static const std::map<std::string, std::string> units{
      {"uj", "uJ"}, {"mj", "mJ"}, {"j", "J"},     {"joules", "J"}, {"kj", "kJ"},   {"wh", "Wh"},
      {"mw", "mW"}, {"w", "W"},   {"watts", "W"}, {"kw", "kW"},    {"b", "B"},     {"bytes", "B"},
      {"kb", "kB"}, {"mb", "MB"}, {"gb", "GB"},   {"kib", "KiB"},  {"mib", "MiB"}, {"gib", "GiB"}};
  std::vector<std::string> words = words_of_name(name);
  std::erase(words, "in");
  std::string unit(cell_unit);
  if (words.size() > 1 && units.contains(words.back())) {
    if (unit.empty()) unit = units.at(words.back());
    words.pop_back();
  }
  std::string stem = join(words, " ");
  if (stem == "peak memory") stem = "memory";
  if (is_one_of(stem, " energy power memory ")) return {.name = stem, .unit = unit};
  return {.name = name, .unit = std::string(cell_unit)};
}

std::optional<Status> outcome_in(std::string_view cell) {
  const std::string text = lower_case(cell);
  if (text.empty() || is_one_of(text, " ok correct valid pass passed success succeeded done true yes 1 "))
    return Status::ok;
  if (is_one_of(text, " wrong incorrect correctness mismatch false no 0 ")) return Status::wrong;
  if (is_one_of(text, " crash crashed runtime ")) return Status::crashed;
  if (text == "timeout") return Status::timeout;
  if (text == "oom" || text == "out_of_memory") return Status::out_of_memory;
  const bool names_a_failure =
      text.find("fail") != std::string::npos || text.find("error") != std::string::npos;
  if (names_a_failure || is_one_of(text, " invalid compile constraints skipped ")) return Status::invalid;
  return std::nullopt;
}

}  // namespace tune
