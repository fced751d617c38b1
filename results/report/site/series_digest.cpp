// Turns a series into its page, the data of its runs' pages, and what the front page needs of it.
#include <algorithm>
#include <ranges>

#include "base/files.hpp"
#include "base/units.hpp"
#include "results/records/disturbance.hpp"
#include "results/records/json_codec.hpp"
#include "results/report/history_phrases.hpp"
#include "results/report/html/page.hpp"
#include "results/report/phrases.hpp"
#include "results/report/run_facts.hpp"
#include "results/report/site/parts.hpp"
#include "results/store/description.hpp"
#include "results/store/identity.hpp"
#include "results/store/labels.hpp"

namespace tune {
namespace {

// As many as a table of costs reads.
constexpr std::size_t kept_runs = 4;
constexpr std::size_t digits_of_address = 10;

// Of its first run, and of nothing that redaction numbers.
std::string address_of_series(const Header& first) {
  const std::string key = problem_key(first) + machine_id(first) + config_place(first) + first.side_branch;
  const std::string name =
      file_name_part(is_described(first) ? problem_label(first) : first.plugin + " " + problem_label(first));
  return name + "-" + hash_bytes(key).substr(0, digits_of_address);
}

std::string address_of_run(const Header& header) {
  return hash_bytes(run_id(header)).substr(0, digits_of_address);
}

// What the baseline says of a series.
struct Acceptance {
  bool is_expected = false;
  std::optional<std::size_t> point;  // The last that it holds a run of.
};

Acceptance acceptance_of(const SeriesHistory& history, const Entries& baseline) {
  const Header& header = history.points.back().latest().header;
  Acceptance acceptance;
  for (const Entry* old : baseline) {
    const Header& theirs = old->run.header;
    if (!same_case(theirs, header) || !same_machine(theirs, header)) continue;
    acceptance.is_expected = true;
    for (std::size_t i = acceptance.point.value_or(0); i < history.points.size(); ++i) {
      const auto is_it = [&](const Entry* entry) { return run_id(entry->run.header) == run_id(theirs); };
      if (std::ranges::any_of(history.points[i].runs, is_it)) acceptance.point = i;
    }
  }
  return acceptance;
}

// Empty while the event is open, and for a gain.
std::string why_closed(const SeriesHistory& history, const HistoryEvent& event,
                       const Acceptance& acceptance) {
  if (!event.is_loss) return "";
  if (event.kind == EventKind::absence) return acceptance.is_expected ? "" : "no baseline expects it";
  if (history.points.back().latest().summary->withdrawn) return "it is no longer measured";
  if (!event.lasts) return "it has recovered since";
  const bool is_at_one_point = event.from == event.to;
  const bool is_accepted = acceptance.point > event.to || (acceptance.point == event.to && !is_at_one_point);
  return is_accepted && event.kind != EventKind::failure ? "the baseline has accepted it" : "";
}

// The commits and the binary, which changes with them, are told by the links.
std::string cause_beside_commits(const SeriesHistory& history, const HistoryEvent& event,
                                 const ReadWhole& read) {
  if (event.kind != EventKind::step && event.kind != EventKind::changed_answer)
    return event_cause(history, event, read);
  const Run& before = history.points[event.from].shown();
  const Run& after = history.points[event.to].shown();
  if (before.header.commit == after.header.commit) return event_cause(history, event, read);
  std::vector<Change> changes = changes_between(before, after);
  std::erase_if(changes,
                [](const Change& change) { return change.what == "commit" || change.what == "binary"; });
  return changes.empty() ? "" : "also changed: " + changes_text(changes);
}

SiteEvent site_event(const SeriesHistory& history, const HistoryEvent& event, const Acceptance& acceptance,
                     const SiteOptions& options) {
  const HistoryPoint& from = history.points[event.from];
  const HistoryPoint& to = history.points[event.to];
  SiteEvent told{.event = event,
                 .why_closed = why_closed(history, event, acceptance),
                 .day = day_of((event.kind == EventKind::drift ? from : to).shown().header),
                 .from = commit_link(from.shown().header, options),
                 .to = commit_link(to.shown().header, options),
                 .range_address = range_address(from.shown().header, to.shown().header, options),
                 .cause = cause_beside_commits(history, event, options.read)};
  if (event.kind == EventKind::step || event.kind == EventKind::drift)
    told.values =
        measured_text(history.measure, *from.level) + " to " + measured_text(history.measure, *to.level);
  return told;
}

std::string events_section(const std::vector<SiteEvent>& events) {
  std::string html;
  for (const SiteEvent& told : events | std::views::reverse) {
    std::vector<std::string> parts{xml_text(told.values), commits_html(told), xml_text(told.cause)};
    if (!told.event.is_confirmed) parts.emplace_back("only one run shows it so far");
    parts.push_back(told.why_closed);
    std::erase(parts, "");
    html += fmt::format("<li>{} {}: {}</li>\n", event_chip(told), xml_text(told.day), join(parts, "; "));
  }
  return html.empty() ? "" : "<h2>Changes</h2><ul class=\"events\">\n" + html + "</ul>\n";
}

// The chart finds what to show under the pointer in these rows.
std::string run_row(const SeriesHistory& history, const ChartScale& scale, std::size_t point, const Run& run,
                    const std::string& series_id, const SiteOptions& options) {
  const std::optional<double> value = history.value_of(run);
  std::string figure = run.summary->withdrawn ? "not measured" : "no result";
  std::string interval;
  if (value) {
    figure = measured_text(history.measure, *value);
    const std::optional<Interval> ends = history.winner_of(run)->interval_ms;
    if (ends && history.measure.name == "time") interval = format_interval_ms((*ends)[0], (*ends)[1]);
    if (!disturbance_of(run).empty()) figure += ", disturbed";
  }
  const CommitLink commit = commit_link(run.header, options);
  const std::string started = replace_all(run.header.started.substr(0, 16), "T", " ");
  return fmt::format(
      R"(<tr data-x="{:.2f}" data-y="{:.1f}"><td>{}<td class="n{}">{}<td class="n">{}<td><code>{}</code>)"
      "\n",
      scale.x(static_cast<double>(point)), value ? scale.y(*value) : 0,
      html_link("../run.html#" + series_id + "/" + address_of_run(run.header),
                started.empty() ? "run" : started),
      value ? "" : " bad", xml_text(figure), interval, html_link(commit.address, commit.text));
}

std::string runs_section(const SeriesHistory& history, const ChartScale& scale, const std::string& series_id,
                         const SiteOptions& options) {
  std::string html = fmt::format(
      R"(<h2>Runs</h2><div class="scroll"><table id="runs"><thead><tr><th>measured (UTC)<th class="n">{}<th class="n">95% interval<th>commit</thead><tbody>)"
      "\n",
      xml_text(history.measure.name));
  for (std::size_t point = history.points.size(); point-- > 0;) {
    for (const Entry* entry : history.points[point].runs | std::views::reverse)
      html += run_row(history, scale, point, entry->run, series_id, options);
  }
  return html + "</tbody></table></div>\n";
}

// Most facts of a series' runs are the same, so each text is stored once, and a run is a list of indices.
std::string run_data(const Entries& series, const SiteOptions& options) {
  std::map<std::string, std::size_t> index;
  Json texts = Json::array();
  const auto stored = [&](const std::string& text) {
    const auto [entry, is_new] = index.try_emplace(text, index.size());
    if (is_new) texts.push_back(printable(text));
    return entry->second;
  };
  std::string runs;
  for (const Entry* entry : series) {
    const Header& header = entry->run.header;
    runs += fmt::format(R"({{id:"{}",commit:{},facts:[)", address_of_run(header),
                        stored(commit_link(header, options).address));
    const bool needs_trials = entry->run.leader() == nullptr;
    for (const Fact& fact : needs_trials ? run_facts(options.read(*entry)) : run_facts(entry->run))
      runs += fmt::format("{},{},", stored(fact.name), stored(fact.text));
    runs += "]},\n";
  }
  // In ASCII, since a script from a file has no declared encoding.
  return fmt::format("const texts = {};\nconst runs = [\n{}];\n",
                     texts.dump(-1, ' ', true, Json::error_handler_t::replace), runs);
}

}  // namespace

SiteSeries digest_series(const Entries& series, const SiteOptions& options) {
  const SeriesHistory history = history_of(series, options.threshold);
  const Run& latest = series.back()->run;
  SiteSeries digest{.id = address_of_series(series.front()->run.header),
                    .runs = series.size(),
                    .points = history.points.size(),
                    .value = latest.summary->withdrawn ? "no longer measured" : "no result",
                    .sparkline = sparkline(history),
                    .run_data = run_data(series, options)};
  if (const std::optional<double> value = history.value_of(latest)) {
    digest.value = measured_text(history.measure, *value);
    // On the front page, it stands beside times on the launch clock.
    if (history.measure.name == "time" && history.clock.kind() == ClockKind::device)
      digest.value += " (device clock)";
  }
  for (const Entry* entry : std::span(series).last(std::min(series.size(), kept_runs)))
    digest.latest.entries.push_back(*entry);
  const Acceptance acceptance = acceptance_of(history, options.baseline);
  for (const HistoryEvent& event : history.events)
    digest.events.push_back(site_event(history, event, acceptance, options));

  std::vector<const Run*> runs;
  for (const Entry* entry : series) runs.push_back(&entry->run);
  const ChartScale scale(history);
  digest.page_body = series_chart(history, scale) + html_note(history_note(history)) +
                     events_section(digest.events) + "<h2>The latest run</h2>\n" +
                     latest_runs_section(series, options.read) +
                     runs_section(history, scale, digest.id, options) + html_note(method_note(runs));
  return digest;
}

}  // namespace tune
