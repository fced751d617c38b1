// Finds the tunings in a recording by the dates of its rows.
#include <algorithm>
#include <chrono>
#include <set>

#include "base/error.hpp"
#include "base/timestamp.hpp"
#include "base/units.hpp"
#include "results/formats/import.hpp"

namespace tune {
namespace {

struct RowDate {
  std::string utc;  // As utc_now() writes it.
  bool has_time_of_day = false;
};

// Null if one is not understood. `zone` follows each.
std::optional<std::vector<RowDate>> understood_dates(const std::vector<std::string>& written,
                                                     const std::string& zone) {
  constexpr std::string_view day_alone = "2026-03-02";
  std::vector<RowDate> dates;
  try {
    for (const std::string& text : written) {
      const bool has_time_of_day = text.size() > day_alone.size();
      dates.push_back(
          {.utc = utc_timestamp(has_time_of_day ? text + zone : text), .has_time_of_day = has_time_of_day});
    }
  } catch (const InputError&) {
    return std::nullopt;
  }
  return dates;
}

std::chrono::sys_seconds moment_of(const RowDate& date) {
  namespace chrono = std::chrono;
  const auto part = [&](std::size_t start, std::size_t size) {
    return static_cast<int>(parse_number(date.utc.substr(start, size)).value_or(0));
  };
  const chrono::sys_days day = chrono::year(part(0, 4)) / part(5, 2) / part(8, 2);
  return day + chrono::hours(part(11, 2)) + chrono::minutes(part(14, 2)) + chrono::seconds(part(17, 2));
}

struct DatedRows {
  RowDate first;
  RowDate last;
  std::vector<std::size_t> rows;
};

// A sitting's rows were measured without a long pause.
std::vector<DatedRows> sittings_of(const std::vector<RowDate>& dates) {
  std::multimap<std::string_view, std::size_t> by_date;
  for (std::size_t row = 0; row < dates.size(); ++row) by_date.emplace(dates[row].utc, row);
  std::vector<DatedRows> sittings;
  for (const auto& [utc, row] : by_date) {
    const RowDate& date = dates[row];
    if (sittings.empty() || moment_of(date) - moment_of(sittings.back().last) >= std::chrono::hours(1))
      sittings.push_back({.first = date});
    sittings.back().last = date;
    sittings.back().rows.push_back(row);
  }
  return sittings;
}

// Someone has dated these rows by hand. Timestamps that lie days apart may be those of a resumed tuning.
bool is_days_later(const RowDate& date, const RowDate& earlier) {
  return !date.has_time_of_day && !earlier.has_time_of_day &&
         moment_of(date) - moment_of(earlier) > std::chrono::days(1);
}

// Joins each sitting to the one before it, unless it starts another tuning.
std::vector<DatedRows> tunings_of(const RecordedTrials& trials, const std::vector<RowDate>& dates) {
  std::vector<DatedRows> tunings;
  std::set<Configuration> tried;
  const auto was_tried = [&](std::size_t row) { return tried.contains(trials[row].config); };
  for (const DatedRows& sitting : sittings_of(dates)) {
    if (tunings.empty() || std::ranges::any_of(sitting.rows, was_tried) ||
        is_days_later(sitting.first, tunings.back().last)) {
      tunings.push_back({.first = sitting.first});
      tried.clear();
    }
    tunings.back().last = sitting.last;
    for (const std::size_t row : sitting.rows) {
      tunings.back().rows.push_back(row);
      tried.insert(trials[row].config);
    }
  }
  return tunings;
}

// For dates that have a fault. If they lack only their zone, they still show the pauses.
bool may_hold_several_tunings(const Recording& recording) {
  if (const auto dates = understood_dates(recording.row_dates, "Z"))
    return tunings_of(recording.rows, *dates).size() > 1;
  std::map<Configuration, std::string> first_dates;
  for (std::size_t row = 0; row < recording.rows.size(); ++row) {
    const std::string& date = recording.row_dates[row];
    if (first_dates.try_emplace(recording.rows[row].config, date).first->second != date) return true;
  }
  return false;
}

}  // namespace

std::vector<Recording> split_by_date(Recording recording, const std::filesystem::path& path) {
  std::vector<Recording> parts;
  const std::optional<std::vector<RowDate>> dates = understood_dates(recording.row_dates, "");
  if (!dates && may_hold_several_tunings(recording)) {
    throw InputError(
        "{} holds results under several dates, and the timestamp {}; write them as 2026-03-02 or "
        "2026-03-02T08:00+09:00",
        path.string(), recording.date_fault);
  }
  if (!dates || dates->empty()) {
    parts.push_back(std::move(recording));
    return parts;
  }
  RecordedTrials trials = std::exchange(recording.rows, {});
  const std::vector<std::string> written_dates = std::exchange(recording.row_dates, {});
  for (DatedRows& tuning : tunings_of(trials, *dates)) {
    Recording& part = parts.emplace_back(recording);
    part.provenance.time = tuning.first.utc;
    std::ranges::sort(tuning.rows);
    for (const std::size_t row : tuning.rows) {
      part.rows.push_back(std::move(trials[row]));
      part.row_dates.push_back(written_dates[row]);
    }
  }
  return parts;
}

}  // namespace tune
