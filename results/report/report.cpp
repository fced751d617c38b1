// A report's tables, and a comparison's.
#include "results/report/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "results/store/series.hpp"

namespace tune {

Document report_document(const Entries& entries, const Layout& layout, const ReadWhole& read,
                         const std::vector<std::string>& table_ids) {
  const Entries newest = newest_runs(entries);
  std::set<std::string> machines;
  for (const Entry* entry : newest) machines.insert(entry->run.header.machine);
  const std::size_t problems = by_case(newest).size();
  Document document{.title = "Truetune report",
                    .lead = fmt::format("{} of {} on {}.", counted(entries.size(), "run"),
                                        counted(problems, "problem"), counted(machines.size(), "machine")),
                    .method = method_note(newest)};
  const auto wanted = [&](const char* id) {
    return table_ids.empty() || std::ranges::count(table_ids, id) > 0;
  };
  if (entries.empty()) return document;
  if (wanted("overview")) document.tables.push_back(pivot_table(entries, layout));
  if (wanted("winners")) document.tables.push_back(winners_table(newest));
  if (wanted("costs")) std::ranges::move(cost_tables(entries, read), std::back_inserter(document.tables));
  return document;
}

Document comparison_document(const Comparison& comparison) {
  Document document{.title = "Truetune comparison",
                    .lead = comparison_lead(comparison),
                    .method = comparison_method(comparison.options)};
  Entries shown;
  std::set<const Entry*> elsewhere;
  for (const Pair& pair : comparison.pairs) {
    shown.push_back(pair.after != nullptr ? pair.after : pair.before);
    if (pair.verdict == Verdict::other_machine) elsewhere.insert(shown.back());
  }
  Entries beside;
  for (const Entries& runs : by_case(shown)) {
    if (std::ranges::any_of(runs, [&](const Entry* entry) { return elsewhere.contains(entry); }))
      beside.insert(beside.end(), runs.begin(), runs.end());
  }
  if (comparison.judged_any() || beside.size() < comparison.pairs.size())
    document.tables.push_back(comparison_table(comparison));
  if (beside.empty()) return document;
  document.tables.push_back(winners_table(newest_runs(beside)));
  document.tables.back().title = "Different machines, side by side";
  std::ranges::move(cost_tables(beside, read_whole), std::back_inserter(document.tables));
  return document;
}

}  // namespace tune
