// Reads the rows of dense tables: plain text, CSV, SOM_PAK's, and the ESOM tools' .lrn and .wts.
#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "base/spreadsheet.hpp"
#include "base/text.hpp"
#include "plugins/som/files/preamble.hpp"
#include "plugins/som/files/table.hpp"

namespace som {
namespace {

using common::refuse;

class DenseReader {
 public:
  explicit DenseReader(const common::File& file)
      : file_(file), preamble_(read_preamble(file)), cells_(file, comment_marks(file)) {}

  Table read(const std::string& skip_columns) {
    table_.notes = preamble_.notes;
    table_.map_rows = preamble_.map_rows;
    for (std::size_t line = 0; line < preamble_.lines; ++line) cells_.next();
    if (!cells_.next()) refuse(file_.name, "it has no row of numbers");
    choose_columns(skip_columns);
    do {
      take_row();
    } while (cells_.next());
    finish();
    return std::move(table_);
  }

 private:
  enum class Role : std::uint8_t { feature, label, skipped };

  // A row that is left out if only its like follow, as under a spreadsheet's table.
  struct Footer {
    std::string place;
    bool is_total = false;
    bool may_be_name = false;  // As "Max" or "SD" is, in a column of names.
    std::vector<float> values;
    std::string fault;  // Why it cannot be a sample.
  };

  [[nodiscard]] std::string column_name(std::size_t column) const {
    const std::vector<std::string>& names = preamble_.names;
    const bool named = names.size() == roles_.size() && !names[column].empty();
    if (!named) return fmt::format("column {}", column + 1);
    return fmt::format("column {} ({})", column + 1, tune::shorten(names[column], 40));
  }

  [[nodiscard]] std::string_view cell(std::size_t column) const {
    return column < cells_.all().size() ? cells_.all()[column] : "";
  }

  [[nodiscard]] std::size_t width() const {
    if (preamble_.dimension > 0) return preamble_.dimension;
    return preamble_.types.empty() ? preamble_.columns.size() : preamble_.types.size();
  }

  // The header of SOM_PAK or of ESOM says which columns are features.
  [[nodiscard]] bool has_declared_columns() const {
    return preamble_.dimension > 0 || !preamble_.types.empty();
  }

  Role role_of(std::size_t column) {
    if (!preamble_.types.empty() && preamble_.types[column] != "1") return Role::skipped;
    if (has_declared_columns()) return Role::feature;
    const std::vector<std::string>& names = preamble_.names;
    if (column == 0 && width() > 1 && names.size() == width() && names.front().empty()) {
      if (!cell(0).empty())
        table_.notes.push_back(file_.name + ": column 1 has no name, and is left out as an index");
      return Role::skipped;
    }
    if (preamble_.columns[column] == CellKind::text) {
      table_.notes.push_back(fmt::format("{}: {} holds text such as '{}', and is left out", file_.name,
                                         column_name(column), tune::shorten(cell(column), 40)));
      return Role::label;
    }
    if (preamble_.columns[column] != CellKind::missing || !cell(column).empty()) return Role::feature;
    // A sheet may have a margin, or a gap between its columns.
    const bool is_gap = names.size() == width() && names[column].empty();
    if (!is_gap)
      table_.notes.push_back(
          fmt::format("{}: {} is empty, and is left out", file_.name, column_name(column)));
    return Role::label;
  }

  void choose_columns(const std::string& skip_columns) {
    if (width() > max_table_columns)
      refuse(file_.name, "it has {} columns, and the limit is {}", width(), max_table_columns);
    const std::vector<bool> skipped = skipped_columns(file_.name, skip_columns, preamble_.names, width());
    roles_.assign(width(), Role::skipped);
    for (std::size_t column = 0; column < width(); ++column) {
      if (!skipped[column]) roles_[column] = role_of(column);
    }
    first_row_ = cells_.place();
    table_.columns = std::ranges::count(roles_, Role::feature);
    sums_.resize(table_.columns);
  }

  [[nodiscard]] std::string fault_of_feature(std::size_t column) const {
    if (preamble_.dimension > 0 && cell(column) == "x") {
      return fmt::format(
          "{}: {} is 'x', a missing value, and training needs whole samples; fill it in, remove the row, or "
          "use --set skip_columns={}",
          cells_.place(), column_name(column), column + 1);
    }
    return fmt::format(
        "{}: {} is '{}', not a finite number within {:g}; mend it, or use --set skip_columns={}",
        cells_.place(), column_name(column), tune::shorten(cell(column), 40), max_table_number, column + 1);
  }

  // Fills `values_`, or says why the row is no sample. A row may end before labels that it does not have.
  std::string read_values() {
    values_.clear();
    const std::size_t given = std::min(cells_.all().size(), roles_.size());
    const bool is_too_long = cells_.all().size() > roles_.size() && preamble_.dimension == 0;
    const std::size_t with_empty_cells = std::min(cells_.width(), roles_.size());
    if (is_too_long || std::ranges::count(std::span(roles_).subspan(with_empty_cells), Role::feature) > 0)
      return fmt::format("{}: the row has {} columns, and the table {}", cells_.place(), cells_.all().size(),
                         roles_.size());
    for (std::size_t column = 0; column < roles_.size(); ++column) {
      if (roles_[column] == Role::label && column < given && cells_.is_number(column)) {
        return fmt::format(
            "{}: {} is not a number, though it is in {}; mend it, or use --set skip_columns={}", first_row_,
            column_name(column), cells_.place(), column + 1);
      }
      if (roles_[column] != Role::feature) continue;
      if (column >= given) return fault_of_feature(column);
      const std::optional<double> value = cells_.number(column);
      if (!value || !(std::abs(*value) <= max_table_number)) return fault_of_feature(column);
      values_.push_back(static_cast<float>(*value));
    }
    return "";
  }

  // That is not empty.
  [[nodiscard]] std::string_view first_cell() const {
    return *std::ranges::find_if_not(cells_.all(), &std::string_view::empty);
  }

  [[nodiscard]] tune::SummaryLabel summary_label() const {
    if (has_declared_columns() || preamble_.announced_rows) return tune::SummaryLabel::none;
    return tune::summary_label(first_cell());
  }

  // Such as a source or a date of export.
  [[nodiscard]] bool is_remark() const {
    return cells_.all().size() == 1 && roles_.size() > 1 && kind_of_cell(cells_, 0) == CellKind::text;
  }

  // Whether `values` are the sums of the rows since the last total.
  [[nodiscard]] bool are_sums(const std::vector<float>& values) const {
    return summed_rows_ > 1 && std::ranges::equal(values, sums_, tune::is_rounded_sum) &&
           std::ranges::any_of(values, std::identity());
  }

  // Whether the current row is the sum or the mean of rows that include the footers, as of a sample "Max".
  [[nodiscard]] bool counts_footers_in() const {
    if (footers_.empty()) return false;
    std::vector<double> sums = sums_;
    for (const Footer& footer : footers_) {
      if (!footer.may_be_name || !footer.fault.empty()) return false;
      for (std::size_t column = 0; column < sums.size(); ++column) sums[column] += footer.values[column];
    }
    const auto rows = static_cast<double>(summed_rows_ + footers_.size());
    const auto is_mean = [rows](double mean, double sum) { return tune::is_rounded_sum(mean * rows, sum); };
    return std::ranges::equal(values_, sums, tune::is_rounded_sum) ||
           std::ranges::equal(values_, sums, is_mean);
  }

  void take_row() {
    // Files that were joined repeat their heading.
    if (preamble_.dimension == 0 && std::ranges::equal(cells_.all(), preamble_.names)) return;
    if (cells_.all().size() > roles_.size() && preamble_.dimension > 0) has_som_pak_labels_ = true;
    const std::string fault = read_values();
    const tune::SummaryLabel label = summary_label();
    const bool is_total = label == tune::SummaryLabel::total;
    if (is_total && fault.empty() && counts_footers_in()) keep_footers();
    if (is_total && fault.empty() && footers_.empty() && are_sums(values_)) {
      leave_out_total(cells_.place());
    } else if (label != tune::SummaryLabel::none || is_remark()) {
      // Totals do not come twice under one name.
      if (fault.empty() && !footer_labels_.emplace(first_cell()).second) has_rows_named_as_totals_ = true;
      const bool may_be_name = label == tune::SummaryLabel::statistic && roles_.front() != Role::feature;
      footers_.push_back({.place = cells_.place(),
                          .is_total = is_total,
                          .may_be_name = may_be_name,
                          .values = values_,
                          .fault = fault});
    } else {
      keep_footers();
      if (!fault.empty()) throw tune::BadInput(fault);
      if (summed_rows_ > 2 && cells_.is_last() && are_sums(values_))
        table_.notes.push_back(cells_.place() +
                               " is the sum of the rows above it; if it is no sample, remove it");
      keep(values_);
    }
  }

  void keep(const std::vector<float>& values) {
    if (table_.values.size() + values.size() > max_table_values)
      refuse(cells_.place(), "the table is past the limit of {} numbers", max_table_values);
    table_.values.insert(table_.values.end(), values.begin(), values.end());
    for (std::size_t column = 0; column < values.size(); ++column) sums_[column] += values[column];
    ++summed_rows_;
    ++rows_;
    follows_total_ = false;
  }

  void leave_out_total(const std::string& place) {
    constexpr std::size_t max_notes = 100;
    if (table_.notes.size() < max_notes) table_.notes.push_back(place + " is left out as a row of totals");
    std::ranges::fill(sums_, 0);
    summed_rows_ = 0;
    follows_total_ = true;
  }

  // An ordinary row follows, so they were ordinary rows with such names.
  void keep_footers() {
    for (const Footer& footer : footers_) {
      if (!footer.fault.empty()) throw tune::BadInput(footer.fault);
      if (footer.is_total && !has_rows_named_as_totals_)
        table_.notes.push_back(footer.place + " is named like a row of totals, but is kept as a sample");
      if (footer.is_total) has_rows_named_as_totals_ = true;
      keep(footer.values);
    }
    footers_.clear();
    footer_labels_.clear();
  }

  void finish() {
    const bool has_total = follows_total_ || std::ranges::any_of(footers_, &Footer::is_total);
    const bool are_samples = !has_total || has_rows_named_as_totals_ || rows_ == 0;
    const bool has_lone_name = are_samples && std::ranges::count_if(footers_, &Footer::may_be_name) == 1;
    for (const Footer& footer : footers_) {
      if (has_lone_name && footer.may_be_name && !footer.fault.empty()) throw tune::BadInput(footer.fault);
      if (footer.fault.empty() && are_samples) {
        keep(footer.values);
      } else {
        table_.notes.push_back(footer.place + (footer.is_total ? " is left out as a row of totals"
                                                               : " is left out as a footer"));
      }
    }
    if (preamble_.announced_rows && *preamble_.announced_rows != rows_)
      refuse(cells_.place(), "the file ends after {} rows, but its header announces {}", rows_,
             *preamble_.announced_rows);
    if (has_som_pak_labels_) {
      table_.notes.push_back(
          fmt::format("{}: its first line gives SOM_PAK's dimension, so the cells after the first {} are "
                      "left out as labels",
                      file_.name, preamble_.dimension));
    }
    const std::string comments = cells_.note_on_comments();
    if (!comments.empty() && !preamble_.announced_rows) table_.notes.push_back(comments);
    for (std::string& note : cells_.notes_on_cells()) table_.notes.push_back(std::move(note));
  }

  const common::File& file_;
  Preamble preamble_;
  common::Cells cells_;
  std::vector<Role> roles_;
  std::string first_row_;
  std::vector<float> values_;  // Of the current row.
  std::vector<Footer> footers_;
  std::set<std::string> footer_labels_;
  std::vector<double> sums_;
  std::size_t summed_rows_ = 0;
  std::size_t rows_ = 0;
  bool follows_total_ = false;
  bool has_rows_named_as_totals_ = false;
  bool has_som_pak_labels_ = false;
  Table table_;
};

}  // namespace

Table parse_dense(const common::File& file, const std::string& skip_columns) {
  return DenseReader(file).read(skip_columns);
}

}  // namespace som
