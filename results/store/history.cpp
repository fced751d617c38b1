// Finds run files and orders them.
#include "results/store/history.hpp"

#include <algorithm>
#include <future>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/store/identity.hpp"
#include "results/store/run_file.hpp"

namespace tune {
namespace {

namespace fs = std::filesystem;

void add_file(const fs::path& path, History& history) {
  if (std::optional<Run> run = read_run_briefly(path)) {
    history.entries.push_back({path, std::move(*run)});
  } else {
    history.unfinished.push_back(path);
  }
}

// A folder may hold other programs' JSON Lines, and the empty file of a job that was killed as it began.
void add_found_file(const fs::path& path, History& history) {
  try {
    if (looks_like_run(as_utf8(read_file_part(path, 0, 512)))) add_file(path, history);
  } catch (const InputError& error) {
    history.damaged.emplace_back(error.what());
  }
}

void add_found_files(const std::vector<fs::path>& files, const std::function<void()>& tick,
                     History& history) {
  constexpr std::size_t parts = 4;
  std::array<std::future<History>, parts> futures;
  for (std::size_t part = 0; part < parts; ++part) {
    futures.at(part) = std::async(std::launch::async | std::launch::deferred, [&, part] {
      History found;
      for (std::size_t i = files.size() * part / parts; i < files.size() * (part + 1) / parts; ++i) {
        tick();
        add_found_file(files[i], found);
      }
      return found;
    });
  }
  for (std::future<History>& future : futures) {
    History found = future.get();
    std::ranges::move(found.entries, std::back_inserter(history.entries));
    std::ranges::move(found.unfinished, std::back_inserter(history.unfinished));
    std::ranges::move(found.damaged, std::back_inserter(history.damaged));
  }
}

void order_by_age(std::vector<Entry>& entries) {
  // Start times are whole seconds; the files' own times settle the rest.
  std::vector<std::tuple<std::string, fs::file_time_type, std::size_t>> ages;
  std::set<std::string> seen;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Run& run = entries[i].run;
    const Trial* leader = run.leader();
    const std::string mark =
        fmt::format("{} {} {} {:.5g}", series_key(run.header), run.header.started, run.summary->elapsed_s,
                    leader != nullptr ? leader->time_ms.value_or(0) : 0);
    std::error_code unreadable;
    if (seen.insert(mark).second)
      ages.emplace_back(run.header.started, last_write_time(entries[i].path, unreadable), i);
  }
  std::ranges::sort(ages);
  std::vector<Entry> ordered;
  ordered.reserve(ages.size());
  for (const auto& age : ages) ordered.push_back(std::move(entries[std::get<2>(age)]));
  entries = std::move(ordered);
}

}  // namespace

Entries History::all() const {
  Entries pointers;
  pointers.reserve(entries.size());
  for (const Entry& entry : entries) pointers.push_back(&entry);
  return pointers;
}

History read_history(const std::vector<fs::path>& paths, const std::function<void()>& tick) {
  History history;
  for (const fs::path& path : paths) {
    if (std::error_code unreadable; !is_directory(path, unreadable)) {
      add_file(path, history);
      continue;
    }
    add_found_files(json_lines_under(path), tick, history);
  }
  order_by_age(history.entries);
  return history;
}

std::vector<Entries> grouped(const Entries& entries, std::string (*key)(const Header&)) {
  std::map<std::string, Entries> groups;
  for (const Entry* entry : entries) groups[key(entry->run.header)].push_back(entry);
  // By the settings' values, so that sizes come in their order.
  std::multimap<std::tuple<std::string, Values, std::string, std::string>, Entries> sorted;
  for (auto& [name, group] : groups) {
    const Header& header = group.back()->run.header;
    Values settings = header.problem;
    for (const std::string& path : header.path_settings)
      settings[path] = fs::path(to_string(settings[path])).filename().string();
    sorted.emplace(std::tuple(header.plugin, std::move(settings), method_label(header), header.machine),
                   std::move(group));
  }
  std::vector<Entries> ordered;
  ordered.reserve(sorted.size());
  for (auto& [order, group] : sorted) ordered.push_back(std::move(group));
  return ordered;
}

Entries newest_runs(const Entries& entries) {
  Entries newest;
  for (const Entries& series : grouped(entries, series_key)) newest.push_back(series.back());
  return newest;
}

}  // namespace tune
