// The verdict of a night, and the files that tell it.
#pragma once

#include "base/output_guard.hpp"
#include "results/compare/comparison_files.hpp"
#include "results/report/table.hpp"
#include "results/store/redaction.hpp"
#include "tuner/matrix/matrix.hpp"

namespace tune {

struct NightRuns {
  Entries first;     // Each cell's first measurement.
  Entries filled;    // Of other machines' winners.
  Entries again;     // Of cells that looked slower; these stand.
  Entries expected;  // The baseline's runs of the matrix's machines.
  bool had_baseline = false;
  std::vector<Mishap> mishaps;
};

struct NightResult {
  bool passed = false;
  Document document;  // Without the tables that are too wide for a terminal.
  std::filesystem::path page;
  std::string json;
};

// report.html, report.md, comparison.json and junit.xml.
class NightReport {
 public:
  // Throws InputError if one of them is there and must not be replaced.
  NightReport(const Matrix& matrix, std::string night, Privacy privacy, bool overwrite);

  NightResult write(const NightRuns& runs);

 private:
  const Matrix& matrix_;
  std::string night_;
  Privacy privacy_;
  OutputGuard guard_;
};

}  // namespace tune
