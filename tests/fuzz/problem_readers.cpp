// The readers of what describes a problem, and of what its program prints.
#include "base/error.hpp"
#include "base/expression/operations.hpp"
#include "base/expression/program.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "plugins/cholesky/files/matrix_files.hpp"
#include "plugins/command/benchmark_times.hpp"
#include "plugins/command/make_targets.hpp"
#include "plugins/command/printed_metric.hpp"
#include "plugins/command/printed_time.hpp"
#include "plugins/command/shell_syntax.hpp"
#include "plugins/command/test_output.hpp"
#include "plugins/kernel/draft/outline.hpp"
#include "plugins/kernel/source/sources.hpp"
#include "plugins/kernel/spec.hpp"
#include "plugins/kokkos/tool/choices.hpp"
#include "results/records/requirements.hpp"
#include "tests/fuzz/reader_groups.hpp"
#include "tuner/cli/config_file.hpp"
#include "tuner/cli/matrix_file.hpp"
#include "tuner/setup/shapes_file.hpp"

namespace tune::test {
namespace {

// A name gives the same whether it is a variable or a constant.
void read_expression(const std::string& text) {
  const expression::Expression parsed(text);
  const expression::Value three = expression::Value::integer(3);
  expression::Scope scope{{"x", three}, {"mode", expression::Value::text("a")}};
  const expression::Value expected = evaluate(parsed, scope);
  scope["x"] = expression::Variable{0};
  expression::Program program(1);
  const expression::Compiled compiled = program.add(parsed, scope);
  expression::Evaluation evaluation(program);
  evaluation.set(0, three);
  const expression::Value& got = evaluation.value(compiled);
  // Constant parts are computed even in a branch that is not taken, which takes steps.
  if (got.is_error() && got.error() == expression::Error::too_many_steps) return;
  ensure(got.kind() == expected.kind() && equal(got, expected));
}

void read_quantity(const std::string& text) {
  if (text.ends_with('B')) ensure(parse_bytes(text) > 0);
  if (text.ends_with('%')) ensure(parse_share(text) <= 1);
  if (!text.ends_with('B') && !text.ends_with('%')) ensure(parse_seconds(text) > 0);
}

constexpr const char* sample_config = R"(plugin = "p"
constraints = ["a < 2"]
[problem]
input = "x"
views = ["a", "b"]
[parameters]
a = [1, 2.5, true]
[sweep]
n = [1, 2]
[search]
budget = "1.5h"
max_memory = "12 GiB"
trials = 5
sanitize = true
)";

constexpr const char* sample_t1 =
    R"json({"ConfigurationSpace": {"TuningParameters": [{"Name": "b", "Values": "[1, 2]", "Default": 2}],
"Conditions": [{"Expression": "b in [1, 2] and (b << 1 if b else 0) < ProblemSize[0]"}]},
"KernelSpecification": {"Language": "CUDA", "KernelName": "k", "KernelFile": "k.cu", "LocalSize": {"X": "b"}, "ProblemSize": [8],
"Arguments": [{"Name": "y", "Type": "float2", "Size": "max(b)", "AccessType": "WriteOnly"}],
"ReferenceArguments": [{"TargetName": "y", "FillType": "Generator", "DataSource": "i", "ValidationThreshold": 1}]}})json";

constexpr const char* sample_ktt_t1 =
    R"json({"ConfigurationSpace": {"TuningParameters": [{"Name": "b", "Type": "float", "Values": [1]}]}, "Budget": [],
"KernelSpecification": {"Language": "CUDA", "KernelName": "k", "KernelTypeNames": ["b"], "KernelFile": "k.cu",
"CompilerOptions": ["-a b"], "GlobalSizeType": "OpenCL", "GlobalSize": {"X": "8"}, "LocalSize": {"X": "2"},
"Arguments": [{"Type": "int32", "Size": 2, "FillType": "Random", "FillValue": 9, "RandomSeed": 1},
{"Type": "half", "MemoryType": "Symbol", "FillType": "BinaryRaw", "DataSource": "d", "TypeSize": 2}]}})json";

constexpr const char* sample_matrix = R"(mode = "bench"
threshold = "5%"
[problems.a]
plugin = "p"
sweep = { n = [1, 2] }
machines = ["s"]
[machines.s]
sbatch = { gres = "gpu:1", exclusive = true }
paths = { "/a" = "/b/" }
[machines.h]
host = "h"
devices = [0, 1]
wait = "2h"
)";

void read_benchmark_times(const std::string& bytes) try {
  for (const auto& [name, time_ms] : command::parse_benchmark_times(bytes)) ensure(time_ms > 0);
} catch (const Wrong& error) {
  throw BadInput(error.what());
}

void read_printed_time(const std::string& bytes) {
  static const command::TimeFinder finder("took (.+)", 1);
  const std::string text = command::without_colours(bytes);
  command::CommaEvidence commas;
  const std::optional<double> time_ms = finder.last_time_ms(text, commas);
  if (!time_ms) throw InputError("it prints no time");
  ensure(*time_ms >= 0);
  const std::vector<command::Span> spans =
      command::spans_with_colours(finder.varying_spans(text), command::colour_codes_in(bytes));
  ensure(command::without_spans(bytes, spans).size() < bytes.size());
  ensure(command::without_durations(text).size() <= text.size());
}

void read_test_output(const std::string& bytes) {
  if (command::ran_no_tests(bytes) || command::failed_tests_text(bytes).empty())
    throw BadInput("no test has failed");
}

constexpr const char* sample_make_data_base = R"(CURDIR := /app
# Files
Makefile: Makefile.in
	m4 $< > $@

app:: main.o ../lib.a | bin
#  recipe to execute
	@$(CC) -o $@ $^

app: CFLAGS += -O2
# files hash-table stats:
)";

void read_make_data_base(const std::string& bytes) {
  const command::Paths targets = command::derived_targets_in(bytes);
  if (targets.empty()) throw InputError("it derives no target");
  for (const std::filesystem::path& target : targets) ensure(target.filename() != "Makefile");
}

// Each line is a word of the command.
void read_shell_syntax(const std::string& bytes) {
  const command::Words words = split_list(bytes, "\n");
  if (words.empty()) throw BadInput("the command is empty");
  ensure(command::advice_on_arguments("run", {"sh", "-c", bytes}).empty());
  const std::string advice =
      command::advice_on_program("run", words.front()) + command::advice_on_arguments("run", words);
  if (advice.empty()) throw InputError("nothing in it is meant for a shell");
  ensure(advice.find(R"(run = ["sh", "-c", )") != std::string::npos);
}

void read_kokkos_choices(const std::string& bytes) {
  std::vector<kokkos_tool::ReadyChoice> choices;
  try {
    choices = kokkos_tool::parse_choices(bytes);
  } catch (const std::exception& error) {
    throw BadInput(error.what());
  }
  for (const kokkos_tool::ReadyChoice& choice : choices) {
    for (const double fraction : choice.fractions) ensure(fraction >= 0 && fraction < 1);
  }
}

}  // namespace

std::vector<Reader> problem_readers() {
  return {
      reader("config",
             [](const std::string& text) {
               Options options;
               parse_config(text, "f", options);
             },
             {sample_config}),
      reader(
          "matrix",
          [](const std::string& text) { ensure(!parse_matrix(text, "no such folder/f").problems.empty()); },
          {sample_matrix}),
      reader("formula",
             [](const std::string& text) {
               const kernel::Formula parsed(text);
               ensure(parsed.evaluate({{"x", 3}}) == parsed.evaluate({{"x", 3}, {"_unused", 1}}) ||
                      text.find("_unused") != std::string::npos);
             },
             {"[2**i if i not in (1, x) else -i % 3 for i in range(6) if 0 <= i < 5] + [max([1.5, len([])]), "
              "'a', [1][0] << 2]"}),
      reader("cuda",
             [](const std::string& text) {
               if (kernel::outline_of(kernel::source_text(text)).functions.empty())
                 throw BadInput("it defines no function");
             },
             {"#define A 4\nstruct S { int a, b[2]; };\nconstexpr int B{A << 1};\n"
              "template <int T = 2> __global__ void k(const float* x, S s) { R\"(})\"; }\n#if M == "
              "2\n#endif\n"}),
      reader("t1",
             [](const std::string& text) {
               std::vector<std::string> notes;
               ensure(!kernel::parse_t1(text, "f", notes).tuned.calls.empty());
             },
             {sample_t1, sample_ktt_t1}),
      reader("expression", read_expression,
             {"1 <= min(x, 2) ** 2 // 3 % 4 and not (mode == 'a' || !x)",
              "sum(i << x for i in range(x) if i in [1, 2.0]) + (x ** 40 % 7 if mode else ceil(x / 2))",
              "all(x & 0x3 | ~i ^ 1 for i in [2] * x) and any([round(x / 7, 2), pow(x, 70) in {1_0}])"}),
      reader("requirement",
             [](const std::string& text) {
               const std::vector<Requirement> read = parse_requirements(text);
               ensure(!read.empty() && !requirements_text(read).empty());
             },
             {"1 < ratio <= 7.3 and time < 10 ms && peak <= 2GiB and energy != 5mJ"}),
      reader("shapes", [](const std::string& bytes) { parse_shapes(bytes, "shapes.csv"); },
             {"# m,n\n1,2\n3,4\n", "m,n,weight\n1,\"2,048\",0.5\n",
              "sep=;\n;n;Weight\n0;1.024;2,5\n1;8;5%\n;Total;3\n"}),
      reader("printed_metric",
             [](const std::string& text) {
               static const command::MetricFinder finder("ratio", R"(ratio (\S+))");
               command::CommaEvidence commas;
               const auto printed = finder.last_value(text, commas);
               if (!printed) throw InputError("it prints no ratio");
               ensure(std::isfinite(printed->value));
               ensure(command::without_spans(text, finder.varying_spans(text)).size() <= text.size());
             },
             {"took 5 ms\nratio -1,234.5e-3 MB/s"}),
      reader("printed_time", read_printed_time,
             {"took \033[1;32m1,234.5\033[0m ms\r\n", "took 1m30.5s\n", "took 1:02.5"}),
      reader("quantity", read_quantity, {"1h30m", "1.5 GiB", "25%"}),
      reader(
          "benchmark_times", read_benchmark_times,
          {R"({"benchmarks":[{"run_name":"a","run_type":"iteration","real_time":2.5,"time_unit":"ns","x":NaN}]})"}),
      reader("test_output", read_test_output,
             {"[ RUN      ] A.b\n", "The following tests FAILED:\n 1 - a (Failed)\n",
              fmt::format("{0:-<40}\na\n{0:-<40}\nt:1\n{0:.<9}\nt:2: FAILED:\n", "")}),
      reader("make_data_base", read_make_data_base, {sample_make_data_base}),
      reader("shell_syntax", read_shell_syntax,
             {"A=1\n./app", "./app\n2>out", "env\n${HOME}/app", "cat\n*.txt"}),
      reader(
          "kokkos_choices", read_kokkos_choices,
          {R"({"format":1,"choices":[{"label":"a","kind":"tile","rank":2,"space":"OpenMP","view_bytes":[1,2],)"
           R"("machine":{"kokkos":"4","cpu":"c","gpu":"","threads":2},"value":"4x8"}]})"}),
  };
}

}  // namespace tune::test
