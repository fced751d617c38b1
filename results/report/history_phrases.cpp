// What happened to a series, in words.
#include "results/report/history_phrases.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "results/report/phrases.hpp"

namespace tune {
namespace {

std::string scatter_cause(const SeriesHistory& history, const HistoryPoint& point) {
  std::vector<double> values;
  for (const Entry* entry : point.runs) {
    if (const std::optional<double> value = history.value_of(entry->run)) values.push_back(*value);
  }
  return fmt::format("runs of the same code and set-up gave from {} to {}",
                     measured_text(history.measure, std::ranges::min(values)),
                     measured_text(history.measure, std::ranges::max(values)));
}

}  // namespace

std::string day_of(const Header& header) {
  const bool has_date = header.revision && !header.revision->date.empty();
  return (has_date ? header.revision->date : header.started).substr(0, 10);
}

std::string percent_change(double ratio) {
  return fmt::format("{:+.0f}%", 100 * (ratio - 1));
}

std::string measured_text(const Measure& measure, double value) {
  if (measure.name == "time") return format_ms(value);
  if (measure.name == "energy") return format_joules(value);
  if (measure.name == "memory")
    return format_bytes(static_cast<std::uint64_t>(std::clamp(value, 0.0, 0x1p63)));
  return format_figure(value) + " " + (measure.unit.empty() ? measure.name : measure.unit);
}

std::string history_note(const SeriesHistory& history) {
  std::string note = clock_note(history.clock);
  if (history.allows_for_machine)
    note +=
        " The machine's own speed varied between these runs. The dots are as measured, and the level and the "
        "changes allow for it.";
  return note;
}

std::string event_title(const HistoryEvent& event) {
  switch (event.kind) {
    case EventKind::failure:
      return event.lasts ? "fails" : "failed";
    case EventKind::changed_answer:
      return "another answer";
    case EventKind::drift:
      return "drift of " + percent_change(event.ratio);
    case EventKind::scatter:
      return "unsteady";
    case EventKind::unclear:
      return "unclear";
    case EventKind::absence:
      return "missing";
    case EventKind::step:
      break;
  }
  return percent_change(event.ratio);
}

std::string event_cause(const SeriesHistory& history, const HistoryEvent& event, const ReadWhole& read) {
  const HistoryPoint& from = history.points[event.from];
  const HistoryPoint& to = history.points[event.to];
  switch (event.kind) {
    case EventKind::failure:
      return failure_cause(read(*to.runs.back()));
    case EventKind::drift:
      return fmt::format("it built up gradually from {} to {}, and no single commit accounts for it",
                         day_of(from.shown().header), day_of(to.shown().header));
    case EventKind::scatter:
      return scatter_cause(history, to);
    case EventKind::unclear:
      return fmt::format("it measured {}, but the machine itself was slower too; --against can tell",
                         percent_change(event.ratio));
    case EventKind::absence:
      return to.latest().summary->failure.value_or("");
    case EventKind::changed_answer:
    case EventKind::step:
      break;
  }
  const std::string changes = changes_text(changes_between(from.shown(), to.shown()));
  return changes.empty() ? "nothing recorded changed" : changes;
}

std::string event_text(const SeriesHistory& history, const HistoryEvent& event, const ReadWhole& read) {
  const Header& header = history.points[event.to].shown().header;
  return fmt::format("{}: {}; {}{}", day_of(header), event_title(event), event_cause(history, event, read),
                     event.is_confirmed ? "" : "; only one run shows it so far");
}

}  // namespace tune
