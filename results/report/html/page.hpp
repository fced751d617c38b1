// The report as one HTML page that needs no network, and its sections.
#pragma once

#include "results/report/tables.hpp"

namespace tune {

struct PageRuns {
  Entries entries;  // Oldest first.
  ReadWhole read;
  std::size_t details = 40;  // How many runs get a section of their own.
  double threshold = default_threshold;
};

std::string as_html(const Document& document, const PageRuns& runs);

// A sortable <table> with its notes.
std::string html_table(const Table& table);

// A paragraph of plain text, set smaller.
std::string html_note(const std::string& text);

// Each is empty if there is nothing to show.
std::string run_section(const Run& run);
std::string parameter_figures(const Run& run);
std::string crossover_section(const PageRuns& runs);
std::string history_section(const PageRuns& runs);

// Of each series, the newest run that searched or, if none did, its newest.
Entries newest_searches(const Entries& entries);

extern const std::string_view page_style;
extern const std::string_view page_script;

}  // namespace tune
