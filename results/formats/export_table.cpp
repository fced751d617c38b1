// Chooses what to ship for each device, compute capability and size.
#include "results/formats/export_table.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "results/compare/portability.hpp"
#include "results/report/group_keys.hpp"
#include "results/store/description.hpp"
#include "results/store/identity.hpp"
#include "results/store/labels.hpp"
#include "results/store/series.hpp"

namespace tune {
namespace {

const Header& header_of(const Entry* entry) {
  return entry->run.header;
}

// Whether both are sizes of one workload. A plugin that reads it from a config file has one for each file.
bool same_workload(const Header& a, const Header& b) {
  if (a.plugin != b.plugin) return false;
  if (!is_described(a) || !is_described(b)) return true;
  const bool same_text = description_of(a) == description_of(b) || same_problem(a, b);
  return a.problem.at("name") == b.problem.at("name") && same_text && same_program(a, b);
}

// The config file's name or, where two workloads share that, its folders too.
std::string workload_name(const Header& header, const std::vector<Entries>& workloads) {
  const auto plain_name = [](const Header& one) {
    return is_described(one) ? to_string(one.problem.at("name")) : one.plugin;
  };
  const auto namesakes = std::ranges::count_if(workloads, [&](const Entries& runs) {
    return plain_name(header_of(runs.back())) == plain_name(header);
  });
  if (namesakes == 1 || !is_described(header)) return plain_name(header);
  const std::filesystem::path folder = std::filesystem::path(config_place(header)).parent_path();
  return replace_all((folder / plain_name(header)).string(), "/", "_");
}

// Without the series whose config file has since been edited and tuned again.
std::vector<Entries> current_series(const Entries& entries,
                                    const std::function<void(const std::string&)>& note) {
  const std::vector<Entries> all = by_series(entries);
  std::vector<Entries> current;
  for (const Entries& series : all) {
    const Header& header = header_of(series.back());
    const bool is_superseded = std::ranges::any_of(all, [&](const Entries& other) {
      const Header& later = header_of(other.back());
      return later.started > header.started && later.input_hash == header.input_hash &&
             is_edit_of(header, later) && same_machine(header, later) &&
             later.problem.at("folder") == header.problem.at("folder");
    });
    if (is_superseded) {
      note(fmt::format("note: {} is left out: its config file was edited and tuned again",
                       series.back()->path.string()));
    } else {
      current.push_back(series);
    }
  }
  return current;
}

std::string device_of(const Header& header) {
  return header.gpu ? header.gpu->name : header.cpu.name;
}

int capability_of(const Header& header) {
  if (!header.gpu) return 0;
  const double version = as_number(guess_value(header.gpu->compute_capability)).value_or(0);
  return static_cast<int>(std::clamp(10 * version + 0.5, 0.0, 1e6));
}

Value zero_like(const Value& value) {
  return std::visit([]<class T>(const T&) { return Value(T{}); }, value);
}

// Integers and fractions mix as fractions, anything else as text.
void widen(Values& types, const std::string& name, const Value& value) {
  Value& type = types.try_emplace(name, zero_like(value)).first->second;
  if (type.index() != value.index()) type = type.index() + value.index() == 1 ? Value(0.0) : Value("");
}

Value converted(const Value& value, const Value& type) {
  if (value.index() == type.index()) return value;
  return as_number(type) ? Value(as_number(value).value_or(0)) : Value(to_string(value));
}

Value setting_of(const Run& run, const std::string& name) {
  const auto found = run.header.problem.find(name);
  return found != run.header.problem.end() && as_number(found->second) &&
                 !std::holds_alternative<bool>(found->second)
             ? found->second
             : group_key_of(run, name);
}

Values axes_of(const Entries& runs) {
  std::set<std::string> names;
  for (const Entry* entry : runs)
    names.insert(header_of(entry).changed_settings.begin(), header_of(entry).changed_settings.end());
  Values axes;
  for (const std::string& name : names) {
    const auto differs = [&](const Entry* entry) {
      return setting_of(entry->run, name) != setting_of(runs.front()->run, name);
    };
    if (std::ranges::none_of(runs, differs)) continue;
    for (const Entry* entry : runs) widen(axes, name, setting_of(entry->run, name));
  }
  return axes;
}

// Of the winners of `machines`: the one that fails least there, then is best known, then has the best worst
// case.
const Configuration& compromise(const Portability& found, const std::vector<std::size_t>& machines) {
  const auto rank = [&](std::size_t owner) {
    std::tuple<int, int, double, Configuration> badness{0, 0, 0, found.winners[owner].config};
    for (const std::size_t machine : machines) {
      const Cost& cost = found.winners[owner].costs[machine];
      std::get<0>(badness) += cost.status && cost.status != Status::ok ? 1 : 0;
      std::get<1>(badness) += cost.status ? 0 : 1;
      std::get<2>(badness) = std::max(std::get<2>(badness), cost.ratio);
    }
    return badness;
  };
  return found.winners[std::ranges::min(machines, {}, rank)].config;
}

using RowKey = std::tuple<std::string, int, std::vector<Value>>;

void add_rows(const Portability& found, const std::vector<Value>& sizes, bool has_gpus,
              std::map<RowKey, Configuration>& rows) {
  std::map<std::pair<std::string, int>, std::vector<std::size_t>> scopes;
  for (std::size_t i = 0; i < found.machines.size(); ++i) {
    const Header& header = header_of(found.machines[i]);
    if (!device_of(header).empty()) scopes[{device_of(header), 0}].push_back(i);
    if (capability_of(header) > 0) scopes[{"", capability_of(header)}].push_back(i);
    // An unknown GPU is not to get a CPU's winner.
    if (header.gpu || !has_gpus) scopes[{"", 0}].push_back(i);
  }
  for (const auto& [scope, machines] : scopes) {
    if (rows.try_emplace({scope.first, scope.second, sizes}, compromise(found, machines)).second) continue;
    throw InputError(
        "{} has runs that differ in nothing that a program could look up, such as the way of timing or the "
        "contents of the "
        "input; export one kind at a time",
        case_label(header_of(found.machines.front())));
  }
}

ExportTable export_table_of(const std::string& workload, const Entries& runs, const ReadWhole& read) {
  ExportTable table{workload, axes_of(runs), {}, {}, {}};
  const bool has_gpus =
      std::ranges::any_of(runs, [](const Entry* entry) { return header_of(entry).gpu.has_value(); });
  std::map<RowKey, Configuration> rows;
  for (const Entries& group : by_case(runs)) {
    std::vector<Value> sizes;
    for (const auto& [name, type] : table.axes)
      sizes.push_back(converted(setting_of(group.back()->run, name), type));
    add_rows(portability_of(group, read), sizes, has_gpus, rows);
  }
  std::set<Configuration> distinct;
  for (const auto& [key, config] : rows) distinct.insert(config);
  for (const Configuration& config : distinct) {
    for (const auto& [name, value] : config.parameters) widen(table.fields, name, value);
  }
  for (Configuration config : distinct) {
    for (const auto& [name, type] : table.fields)
      config.parameters[name] = converted(config.parameters.try_emplace(name, type).first->second, type);
    table.configs.push_back(std::move(config));
  }
  for (const auto& [key, config] : rows) {
    table.rows.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key),
                          static_cast<std::size_t>(std::distance(distinct.begin(), distinct.find(config)))});
  }
  return table;
}

}  // namespace

std::vector<ExportTable> export_tables(const Entries& entries, const ReadWhole& read,
                                       const std::function<void(const std::string&)>& note) {
  // If the newest run has no winner, an older winner may be what has since gone wrong.
  std::vector<Entries> workloads;
  for (const Entries& series : current_series(entries, note)) {
    if (series.back()->run.best() == nullptr) {
      note(fmt::format("note: {} is left out: it has no checked winner", series.back()->path.string()));
      continue;
    }
    const auto known = std::ranges::find_if(workloads, [&](const Entries& runs) {
      return same_workload(header_of(runs.back()), header_of(series.back()));
    });
    Entries& runs = known != workloads.end() ? *known : workloads.emplace_back();
    runs.insert(runs.end(), series.begin(), series.end());
  }
  std::map<std::string, const Entries*> by_name;
  for (const Entries& runs : workloads) {
    const Header& header = header_of(runs.back());
    if (by_name.try_emplace(workload_name(header, workloads), &runs).second) continue;
    throw InputError(
        "these runs are of two different programs that are both called {}; export one at a time, or give "
        "each a name under [problem]",
        config_place(header));
  }
  std::vector<ExportTable> all;
  all.reserve(by_name.size());
  for (const auto& [name, runs] : by_name) all.push_back(export_table_of(name, *runs, read));
  if (all.empty()) throw InputError("none of these runs has a checked winner");
  return all;
}

}  // namespace tune
