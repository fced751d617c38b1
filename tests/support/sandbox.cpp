// Runs the real `tune` in a scratch folder.
#include "tests/support/sandbox.hpp"

#include <sys/wait.h>

#include <thread>

#include "base/stopwatch.hpp"
#include "base/text.hpp"
#include "harness/client/plugins.hpp"
#include "results/records/json_codec.hpp"
#include "results/store/run_file.hpp"
#include "tests/support/catch.hpp"

namespace tune::test {

const Trial& Report::trial(const std::string& name, const Value& value) const {
  const auto matches = [&](const Trial& one) {
    return one.config.parameters.contains(name) && one.config.parameters.at(name) == value;
  };
  INFO(name << "=" << to_string(value));
  REQUIRE(std::ranges::count_if(trials, matches) == 1);
  return *std::ranges::find_if(trials, matches);
}

std::vector<Report> parse_reports(const std::string& out) {
  std::vector<Report> reports;
  for (const std::string& line : split(trim(out), '\n')) {
    Json json = parse_json(line);
    // Of the tools, a report keeps only whether all four passed.
    json["sanitized"] = json["sanitized"].is_array() && json["sanitized"].size() == 4;
    decode(json, reports.emplace_back());
    decode(json.at("default"), reports.back().default_trial);
  }
  return reports;
}

Sandbox::Sandbox() : root_(scratch_.path() / "tune test é") {
  create_directories(root_);
  root_ = canonical(root_);
}

void Sandbox::write(const std::string& name, std::string_view contents) const {
  write_file_atomically(path(name), contents);
}

std::string Sandbox::read(const std::string& name) const {
  return exists(path(name)) ? read_file(path(name), 1 << 30) : "";
}

std::unique_ptr<Process> Sandbox::start(const Words& arguments, const std::string& shell) const {
  const std::string script =
      R"(cd "$0" && export TUNE_STATE_DIR="$0/../state" TUNE_CACHE_DIR="$0/../cache" && echo $$ >.pid && exec >.out 2>.err && )" +
      shell + " && exec \"$@\"";
  return std::make_unique<Process>(Words{"sh", "-c", script, root_, program_folder() / "tune"} + arguments,
                                   std::map<int, int>());
}

Result Sandbox::finish(Process& process) const {
  const int status = process.wait(900).value_or(-1);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read(".out"), read(".err")};
}

Result Sandbox::tune(const Words& arguments, const std::string& shell) const {
  return finish(*start(arguments, shell));
}

Report Sandbox::report(Words arguments, int status) const {
  arguments.emplace_back("--json");
  const Result result = tune(arguments);
  INFO(result.err);
  REQUIRE(result.status == status);
  return parse_reports(result.out).at(0);
}

std::string Sandbox::shell(const std::string& script) const {
  const Captured done = capture(
      {"bash", "-ec",
       R"(cd "$0"; export TUNE_STATE_DIR="$0/../state" TUNE_CACHE_DIR="$0/../cache"; )" + script, root_},
      900);
  INFO(script << '\n' << done.out << done.err);
  REQUIRE(done.succeeded);
  return done.out;
}

std::string Sandbox::refusal(const Words& arguments) const {
  const Result result = tune(arguments);
  INFO(result.err);
  CHECK(result.status == 2);
  CHECK(result.out.empty());
  return result.err;
}

Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Words as_settings(const std::string& text) {
  Words flags;
  for (const std::string& setting : split(text, ' ')) flags.insert(flags.end(), {"--set", setting});
  return flags;
}

void require_all_pass(const Words& arguments) {
  INFO(join(arguments, " "));
  const Sandbox sandbox;
  const auto process =
      sandbox.start(arguments + Words{"--trials", "9999", "--warm-cache", "--out", "all.jsonl"});
  std::vector<Trial> trials;
  const bool screened = eventually([&] {
    const std::string said = sandbox.read(".err");
    const std::size_t end = said.find(" configuration");
    if (end == std::string::npos || sandbox.read("all.jsonl").find('\n') == std::string::npos) return false;
    trials = read_run(sandbox.path("all.jsonl")).trials.all();
    return trials.size() == std::stoul(said.substr(said.rfind(' ', end - 1)));
  });
  INFO(sandbox.read(".err"));
  REQUIRE(screened);
  for (const Trial& trial : trials) CHECK(trial.status == Status::ok);
}

void require_sanitized(const Words& arguments) {
  INFO(join(arguments, " "));
  CHECK(Sandbox().report(arguments + Words{"--trials", "1", "--budget", "3s", "--sanitize"}).sanitized);
}

std::string test_plugin(const std::string& name) {
  return program_folder().parent_path() / "lib" / "test-plugins" / (name + ".so");
}

std::string source_file(const std::string& name) {
  return TUNE_SOURCE_DIR "/" + name;
}

bool has_gpu() {
  static const bool found = !probe_machine(true).gpus.empty();
  return found;
}

bool has_program(const std::string& name) {
  return output_of({"sh", "-c", "command -v \"$0\"", name}).has_value();
}

std::filesystem::path test_data(const std::string& name) {
  const char* root = std::getenv("TUNE_TEST_DATA");
  const std::filesystem::path folder = root != nullptr ? std::filesystem::absolute(root) / name : "";
  return exists(folder) ? folder : "";
}

bool eventually(const std::function<bool()>& holds) {
  for (const Stopwatch watch; !holds(); std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (watch.seconds() > 300) return false;
  }
  return true;
}

std::string error_of(const std::function<void()>& body) {
  try {
    body();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

}  // namespace tune::test
