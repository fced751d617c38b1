// Makes a run of another tuner's results.
#include "results/formats/import.hpp"

#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "results/records/standings.hpp"
#include "results/store/run_file.hpp"

namespace tune {
namespace {

Provenance named_by(const std::filesystem::path& path) {
  std::string stem = path.filename();
  for (const std::string_view suffix : {".gz", ".json", ".csv", ".tsv", ".txt", ".t4", ".ktcache"}) {
    if (lower_case(stem).ends_with(suffix) && stem.size() > suffix.size())
      stem.resize(stem.size() - suffix.size());
  }
  const std::size_t mark = stem.find("__");
  if (mark == std::string::npos) return {.kernel = "imported", .device = stem, .time = utc_now()};
  return {.kernel = stem.substr(0, mark), .device = stem.substr(mark + 2), .time = utc_now()};
}

Header header_of(const Recording& recording, const std::filesystem::path& path, const Provenance& given) {
  const Provenance named = named_by(path);
  const auto first = [&](std::string Provenance::* field) {
    if (!(given.*field).empty()) return given.*field;
    if (!(recording.provenance.*field).empty()) return recording.provenance.*field;
    return named.*field;
  };
  Header header;
  header.kind = RunKind::imported;
  header.imported_from = fmt::format("{} ({})", path.filename().string(), recording.format);
  header.plugin = first(&Provenance::kernel);
  header.machine = first(&Provenance::device);
  header.started = first(&Provenance::time);
  header.problem = given.problem;
  header.problem.insert(recording.provenance.problem.begin(), recording.provenance.problem.end());
  for (const auto& setting : header.problem) header.changed_settings.push_back(setting.first);
  // Files often name no problem; their parameters at least keep different kernels apart.
  std::set<std::string> names;
  for (const Trial& row : recording.rows) {
    for (const auto& parameter : row.config.parameters) names.insert(parameter.first);
  }
  header.input_hash = hash_bytes(join({names.begin(), names.end()}, " "));
  header.problem_hash = hash_bytes(settings_json(header.problem) + header.input_hash);
  return header;
}

}  // namespace

Run imported_run(const Recording& recording, const std::filesystem::path& path, const Provenance& given) {
  if (recording.format == run_file_format) throw InputError("{} is a run file already", path.string());
  Run run{header_of(recording, path, given), {}, Summary{}};
  for (const Trial& row : recording.rows) run.trials.record(row);
  const auto order = ranked(run.trials, {});
  if (!order.empty()) run.summary->best = order.front()->config;
  run.summary->space_size = static_cast<double>(run.trials.all().size());
  const std::size_t repeats = recording.rows.size() - run.trials.all().size();
  if (repeats > 0)
    run.summary->notes.push_back(
        fmt::format("{} repeated a configuration; the last of each stands", counted(repeats, "row")));
  return run;
}

}  // namespace tune
