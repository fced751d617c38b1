// Seeded values keep their type and their spelling from a config file to everything that shows or reuses
// them.
#include <fmt/core.h>

#include "base/random.hpp"
#include "base/text.hpp"
#include "results/formats/exports.hpp"
#include "results/formats/recordings/recording.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"
#include "tuner/cli/config_file.hpp"
#include "tuner/cli/matrix_file.hpp"
#include "tuner/setup/problems.hpp"

namespace tune::test {
namespace {

// A value as a config file has it, and as it must arrive.
struct Written {
  std::string toml;
  std::string text;
  std::size_t type = 0;  // Its index in Value.
};

std::string random_number(Random& random, bool is_real) {
  const std::string whole = fmt::format("{}{}", random.below(3) == 0 ? "-" : "", 1 + random.below(300));
  const std::array endings{".0", ".10", ".5", ".250", "e3", "E-2", ".0e+01", ".125e-7"};
  return is_real ? whole + endings.at(random.below(endings.size())) : whole;
}

Written random_written(Random& random) {
  const std::size_t kind = random.below(6);
  if (kind < 2) {
    const std::string number = random_number(random, kind == 1);
    return {.toml = number, .text = number, .type = kind};
  }
  if (kind == 2) return {.toml = "true", .text = "true", .type = 2};
  const std::array pieces{"-Wl,", " ",  "0", "07", "false", "é",   "a=b",
                          "[\"",  "$x", ",", "\\", "1e5",   ".10", "*"};
  std::string text = kind == 3 ? random_number(random, random.below(2) == 0) : "";
  for (std::size_t count = kind == 3 ? 0 : random.below(4); count > 0; --count)
    text += pieces.at(random.below(pieces.size()));
  return {.toml = "'" + text + "'", .text = text, .type = 3};
}

// No two of them have one spelling.
std::vector<Written> random_list(Random& random, std::size_t count) {
  std::vector<Written> list;
  while (list.size() < count) {
    const Written next = random_written(random);
    if (std::ranges::count(list, next.text, &Written::text) == 0) list.push_back(next);
  }
  return list;
}

std::string toml_list(const std::vector<Written>& list) {
  std::vector<std::string> items;
  items.reserve(list.size());
  for (const Written& item : list) items.push_back(item.toml);
  return "[" + join(items, ", ") + "]";
}

void check_arrival(const Value& value, const Written& written) {
  INFO(written.toml);
  CHECK(to_string(value) == written.text);
  CHECK(value.index() == written.type);
}

}  // namespace

TEST_CASE("seeded values pass unchanged through config and matrix files, flags, run files and T4") {
  Random random(1);
  const PluginInfo plugin{.takes_any_setting = true};
  for (int round = 0; round < 300; ++round) {
    const std::vector<Written> list = random_list(random, 4);
    Options options;
    parse_config("\xEF\xBB\xBFsweep.v = " + toml_list(list) + "\r\n", "f", options);
    const Problems problems = resolve_problems(plugin, options.settings);
    REQUIRE(problems.all.size() == list.size());
    const Matrix matrix =
        parse_matrix("[problems.a]\nplugin = 'p'\nsweep = { v = " + toml_list(list) + " }", "f");
    CHECK(resolve_problems(plugin, matrix.problems.at(0).options.settings).all == problems.all);
    CHECK(parse_list_assignment(list_argument(options.settings.front())).values ==
          options.settings.front().values);
    for (std::size_t i = 0; i < list.size(); ++i) {
      const Values& values = problems.all[i];
      check_arrival(values.at("v"), list[i]);

      const auto [flag, argument] = setting_flag(assignment_of("v", values.at("v"), ""));
      const Assignment again =
          flag == "--set" ? parse_single_assignment(argument) : parse_list_assignment(argument);
      CHECK(resolve_problems(plugin, {again}).all == std::vector{values});

      const Configuration config{.backend = "cpu", .variant = "v", .parameters = values};
      Run run{.header = {.problem = values, .id = "1"}, .summary = Summary{.best = config, .ties = {config}}};
      run.trials.record({.config = config, .verified = Verified::final, .time_ms = 1});
      const Run read = parse_run(run_text(run, round % 2 == 0), "f").run.value();
      CHECK(read.header.problem == values);
      CHECK(read.summary->ties == std::vector{config});
      REQUIRE(read.best() != nullptr);
      CHECK(read.best()->config == config);
      CHECK(parse_recording(t4_json(run), "f").rows.at(0).config == config);
    }
  }
}

TEST_CASE("seeded values reach the program, its rerun, a bench, a report and an export as written") {
  Random random(GENERATE(1, 2));
  const std::vector<Written> settings = random_list(random, 2);
  const std::vector<Written> parameters = random_list(random, 6);
  const Sandbox sandbox;
  const std::string log = shell_quote(sandbox.path("../log").string());
  // Only the first value passes, so the others each get a command that reruns them.
  sandbox.write("job.toml", fmt::format(R"(plugin = "command"
[problem]
run = ["sh", "job.sh", "<{{s}}>", "<{{p}}>"]
[sweep]
s = {}
[parameters]
p = {})",
                                        toml_list(settings), toml_list(parameters)));
  sandbox.write("job.sh", fmt::format("printf '%s%s\\n' \"$1\" \"$2\" >>{}; echo 7; [ \"$2\" = {} ]\n", log,
                                      shell_quote("<" + parameters.front().text + ">")));
  const auto take_launches = [&] {
    const std::vector<std::string> lines =
        split_list(sandbox.shell(fmt::format("cat {0}; : >{0}", log)), "\n");
    return std::set(lines.begin(), lines.end());
  };
  const auto launch = [](const Written& s, const Written& p) { return "<" + s.text + "><" + p.text + ">"; };

  const Result search = sandbox.tune({"--config", "job.toml", "--out", "runs", "--trials", "6", "--json"});
  INFO(search.err);
  const std::vector<Report> reports = parse_reports(search.out);
  REQUIRE(reports.size() == settings.size());
  std::set<std::string> expected;
  for (const Written& s : settings) {
    for (const Written& p : parameters) expected.insert(launch(s, p));
  }
  CHECK(take_launches() == expected);

  check_arrival(reports.back().problem.at("s"), settings.back());
  for (const Trial& trial : reports.back().trials) {
    const auto p = std::ranges::find(parameters, to_string(trial.config.parameters.at("p")), &Written::text);
    REQUIRE(p != parameters.end());
    check_arrival(trial.config.parameters.at("p"), *p);
    if (trial.status == Status::ok) continue;
    const std::string rerun = trial.reason.substr(trial.reason.find(rerun_marker) + rerun_marker.size());
    INFO(rerun);
    const Result again = sandbox.tune({}, "set -- \"$1\" " + rerun.substr(rerun.find(' ')) + " --out again");
    CHECK(again.status == 1);
    CHECK(take_launches() ==
          std::set{launch(settings.back(), *p), launch(settings.back(), parameters.front())});
  }

  const Result bench = sandbox.tune({"bench", "runs", "--out", "benches", "--budget", "0.3s"});
  INFO(bench.err);
  CHECK(bench.status == 0);
  CHECK(take_launches() == std::set{launch(settings[0], parameters[0]), launch(settings[1], parameters[0])});
  const std::string report = sandbox.tune({"report", "runs", "--format", "csv"}).out;
  const std::string exported = sandbox.tune({"export", "runs", "--format", "toml"}).out;
  for (const Written& s : settings) {
    const std::string escaped = replace_all(s.text, "\"", "\"\"");
    CHECK(report.find("s=" + escaped) != std::string::npos);
    if (s.type < 3) CHECK(exported.find("s = " + s.text) != std::string::npos);
  }
}

TEST_CASE("a negative zero is a value of its own") {
  const Sandbox sandbox;
  sandbox.write("job.toml", R"(plugin = "command"
problem.run = ["sh", "-c", "echo 7", "{shift}", "{bias}"]
sweep.shift = [0.0, -0.0]
parameters.bias = [-0.0, 0.0, 0])");
  const Result search = sandbox.tune({"--config", "job.toml", "--out", "runs", "--trials", "3", "--json"});
  Words tried;
  for (const Report& report : parse_reports(search.out)) {
    for (const Trial& trial : report.trials)
      tried.push_back(to_string(report.problem.at("shift")) + " " + to_string(trial.config.parameters));
  }
  std::ranges::sort(tried);
  CHECK(tried == Words{"-0.0 bias=-0.0", "-0.0 bias=0", "-0.0 bias=0.0", "0.0 bias=-0.0", "0.0 bias=0",
                       "0.0 bias=0.0"});
  CHECK_CONTAINS(sandbox.tune({"report", "runs", "--format", "csv"}).out, "shift=-0.0");

  const PluginInfo plugin{.settings = {{.name = "x", .fallback = 0.0}}};
  CHECK(resolve_problems(plugin, {parse_list_assignment("x=0,-0.0,0.00")}).all.size() == 2);
}

TEST_CASE("a CSV has negative numbers bare, and keeps a spreadsheet from running other text") {
  const Sandbox sandbox;
  sandbox.write("job.toml", R"(plugin = "command"
problem.run = ["sh", "-c", "echo 7", "{level}"]
sweep.level = [-5, -1e-3, "-1+2"])");
  REQUIRE(sandbox.tune({"--config", "job.toml", "--out", "runs", "--budget", "0.2s"}).status == 0);
  const std::string table = sandbox.tune({"report", "runs", "--format", "csv", "--rows", "level"}).out;
  for (const char* start : {"\n-5,", "\n-1e-3,", "\n'-1+2,"}) CHECK(table.find(start) != std::string::npos);
}

}  // namespace tune::test
