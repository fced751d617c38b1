// The fields of T1 files mean what they mean to KTT and to Kernel Tuner.
#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "base/random.hpp"
#include "base/text.hpp"
#include "plugins/kernel/arguments.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

// `kernel` and `argument` are merged into a small valid file.
struct T1File {
  std::string kernel = "{}";
  std::string argument = "{}";
  std::string parameters = R"([{"Name": "block_size_x", "Type": "int", "Values": "[32, 64]"}])";
  std::filesystem::path path = "f.json";
};

struct T1Reading {
  kernel::Spec spec;
  std::string notes;
};

T1Reading read_t1(const T1File& given) {
  kernel::Json specification =
      kernel::Json::parse(R"({"Language": "CUDA", "KernelName": "k", "KernelFile": "k.cu",
    "GlobalSize": {"X": "100"}, "LocalSize": {"X": "block_size_x"},
    "Arguments": [{"Name": "y", "Type": "float", "MemoryType": "Vector", "Size": 4000, "FillValue": 0}]})");
  specification["Arguments"][0].merge_patch(kernel::Json::parse(given.argument));
  specification.merge_patch(kernel::Json::parse(given.kernel));
  const std::string text = R"({"ConfigurationSpace": {"TuningParameters": )" + given.parameters +
                           R"(}, "KernelSpecification": )" + specification.dump() + "}";
  Words notes;
  kernel::Spec spec = kernel::parse_t1(text, given.path, notes);
  return {.spec = std::move(spec), .notes = join(notes, "\n")};
}

std::vector<double> t1_values(const T1File& given) {
  const kernel::Argument argument = read_t1(given).spec.arguments.front();
  const kernel::Bytes bytes = kernel::values_for(argument.contents, *argument.type, 4000, {}, 0);
  std::vector<double> values;
  for (std::size_t at = 0; at < bytes.size(); at += argument.type->bytes)
    values.push_back(argument.type->load(&bytes[at]));
  return values;
}

std::int64_t at_defaults(const kernel::Formula& formula, const kernel::Spec& spec) {
  return formula.count(default_values(spec.description), 0);
}

}  // namespace

TEST_CASE("T1's arguments are written unless they say otherwise") {
  CHECK(read_t1({}).spec.arguments[0].access == kernel::Access::in_out);
  const kernel::Spec spec =
      read_t1({.kernel = R"({"Arguments": [{"Type": "float", "Size": 1, "AccessType": "ReadOnly"},
    {"Type": "float", "Size": 1, "AccessType": "ReadOnly", "Output": 1},
    {"Name": "c", "Type": "float", "Size": 1, "MemoryType": "Symbol"}]})"})
          .spec;
  CHECK(spec.arguments[0].access == kernel::Access::in);
  CHECK(spec.arguments[1].access == kernel::Access::in_out);
  CHECK(spec.arguments[2].access == kernel::Access::in);
  CHECK(spec.tuned.calls[0].arguments.size() == 2);
}

TEST_CASE("T1's Random is uniform for KTT, and normal for Kernel Tuner") {
  for (const std::string type : {"float", "half", "int32"}) {
    const auto [low, high] = std::ranges::minmax(
        t1_values({.argument = R"({"FillType": "Random", "FillValue": 20, "Type": ")" + type + "\"}"}));
    CHECK((low >= 0 && low < 1 && high >= 19 && high < 20));
  }
  double sum = 0;
  double squares = 0;
  for (const double value :
       t1_values({.kernel = R"({"ProblemSize": 8})", .argument = R"({"FillType": "Random"})"})) {
    sum += value;
    squares += value * value;
  }
  CHECK(std::abs(sum / 4000) < 0.1);
  CHECK(std::abs(squares / 4000 - 1) < 0.1);

  std::minstd_rand0 engine(7);
  std::uniform_real_distribution<float> distribution(0, 3);
  std::vector<double> drawn(4000);
  for (double& value : drawn) value = distribution(engine);
  CHECK(t1_values({.argument = R"({"FillType": "Random", "FillValue": 3, "RandomSeed": 7})"}) == drawn);
}

TEST_CASE("T1's references are compared as KTT compares them") {
  const auto passes = [](const std::string& fields, const char* type, const char* expected, const char* got) {
    const kernel::Argument y =
        read_t1({.kernel = R"({"ReferenceArguments": [{"TargetName": "y", "FillValue": 0)" + fields + "}]}",
                 .argument = fmt::format(R"({{"Type": "{}"}})", type)})
            .spec.arguments[0];
    const auto values = [&](const char* text) {
      return kernel::values_for({.formula = kernel::Formula(text)}, *y.type, 10, {}, 0);
    };
    return error_of([&] { kernel::require_close("y", *y.type, values(got), values(expected), y.closeness); })
        .empty();
  };
  CHECK(passes("", "double", "0", "5e-5"));
  CHECK(!passes("", "double", "1000", "1000.01"));
  const std::string relative =
      R"(, "ValidationMethod": "SideBySideRelativeComparison", "ValidationThreshold": 0.01)";
  CHECK(passes(relative, "float", "0", "5e-5"));
  CHECK(passes(relative, "float", "100", "100.9"));
  CHECK(!passes(relative, "float", "0.01", "0.01015"));
  CHECK(!passes(relative, "int32", "1000", "1001"));
  CHECK(!passes(R"(, "ValidationMethod": "AbsoluteDifference")", "float", "0", "5e-5"));
}

TEST_CASE("random T1 files give the launch that their tool would") {
  Random random(16);
  for (int round = 0; round < 60; ++round) {
    const auto block = static_cast<std::int64_t>(1 + random.below(64));
    const auto tile = static_cast<std::int64_t>(1 + random.below(4));
    const auto size = static_cast<std::int64_t>(64 + random.below(5000));
    const std::vector<std::pair<std::string, std::int64_t>> grids{
        {fmt::format(R"({{"GlobalSize": {{"X": "{} // tile"}}}})", size), size / tile},
        {fmt::format(R"({{"GlobalSize": {{"X": "{}"}}, "GlobalSizeType": "OpenCL"}})", size), size / block},
        {fmt::format(R"({{"ProblemSize": {}, "LocalSize": {{"X": "1"}}}})", size),
         (size + block - 1) / block},
        {fmt::format(R"({{"ProblemSize": [{}], "GridDivX": ["block_size_x", "tile"]}})", size),
         (size + block * tile - 1) / (block * tile)}};
    const auto& [fields, grid] = grids[random.below(grids.size())];
    INFO(fields);
    const kernel::Spec spec =
        read_t1(
            {.kernel = fields,
             .argument = fmt::format(R"({{"Type": "float4", "Size": "max(tile) * {}"}})", size),
             .parameters = fmt::format(R"([{{"Name": "block_size_x", "Values": "[128, {0}]", "Default": {0}}},
                                      {{"Name": "tile", "Values": [{1}]}}])",
                                       block, tile)})
            .spec;
    CHECK(at_defaults(spec.tuned.calls[0].block[0], spec) == block);
    CHECK(at_defaults(spec.tuned.calls[0].grid[0], spec) == grid);
    CHECK(at_defaults(*spec.arguments[0].size, spec) == 4 * size * tile);
  }
}

TEST_CASE("a T1 kernel gets its tool's names, macros and options") {
  const kernel::Spec ktt =
      read_t1({.kernel = R"({"KernelTypeNames": ["float", "w"], "CompilerOptions": ["-DA=1 -I inc"]})",
               .parameters = R"([{"Name": "w", "Type": "float", "Values": "[1, 2]"}])"})
          .spec;
  CHECK(ktt.tuned.calls[0].name == "k<float, {w}>");
  CHECK(ktt.options == Words{"-DA=1", "-I inc"});
  CHECK(ktt.description.parameters["w"].dump() == "[1.0,2.0]");
  const kernel::Spec tuner =
      read_t1({.kernel = R"({"ProblemSize": 100})", .argument = R"({"Size": "ProblemSize * 2"})"}).spec;
  std::map<std::string, std::int64_t> macros;
  for (const auto& [name, formula] : tuner.macros) macros[name] = at_defaults(formula, tuner);
  CHECK(macros == decltype(macros){{"block_size_y", 1},
                                   {"block_size_z", 1},
                                   {"grid_size_x", 4},
                                   {"grid_size_y", 1},
                                   {"grid_size_z", 1}});
  CHECK(at_defaults(*tuner.arguments[0].size, tuner) == 200);
}

TEST_CASE("a T1 parameter's values are what Python makes of them") {
  const auto values = [](const std::string& text, const std::string& fallback = "null") {
    const std::string parameter =
        R"([{"Name": "w", "Values": ")" + text + R"(", "Default": )" + fallback + "}]";
    return read_t1({.parameters = parameter}).spec.description.parameters["w"].dump();
  };
  CHECK(values("1, 2, 4") == "[1,2,4]");
  CHECK(values("8,") == "[8]");
  CHECK(values("'a', 'b'") == R"(["a","b"])");
  CHECK(values("[1] * 2 + [pow(2, i) | 1 for i in range(2, 4)]") == "[1,1,5,9]");
  CHECK(values("range(1, 3)") == "[1,2]");
  CHECK(values("[-0.0, 0.0]", "0.0") == "[0.0,-0.0]");
}

TEST_CASE("a T1 field that is not honoured is refused or noted") {
  const auto refusal = [](const T1File& given) { return error_of([&] { read_t1(given); }); };
  CHECK_CONTAINS(refusal({.argument = R"({"AccessType": "readonly"})"}), "the AccessType readonly of y");
  CHECK_CONTAINS(refusal({.argument = R"({"MemoryType": "Local"})"}), "the MemoryType Local of y");
  CHECK_CONTAINS(refusal({.argument = R"({"MemoryType": "Symbol", "AccessType": "WriteOnly"})"}),
                 "a Symbol that is written");
  CHECK_CONTAINS(refusal({.argument = R"({"FillType": "Generator", "DataSource": "i", "TypeSize": 8})"}),
                 "the TypeSize of y is 8");
  CHECK_CONTAINS(refusal({.kernel = R"({"GlobalSizeType": "opencl"})"}), "the GlobalSizeType opencl");
  CHECK_CONTAINS(
      refusal({.kernel = R"({"Arguments": [{"Name": "a", "Type": "float", "Size": 1}, {"Name": "a"}]})"}),
      "two arguments are named a");
  CHECK_CONTAINS(
      refusal({.kernel = R"({"ReferenceArguments": [{"TargetName": "y", "ValidationMethod": "Close"}]})"}),
      "the ValidationMethod Close");
  CHECK_CONTAINS(refusal({.parameters = R"([{"Name": "w", "Type": "uint", "Values": "[-1]"}])"}),
                 "the value -1 of w");
  CHECK(read_t1({}).notes.empty());
  CHECK_CONTAINS(read_t1({.kernel = R"({"SimulationInput": "a", "GridDivX": ["2"]})"}).notes,
                 "not used: GridDivX, SimulationInput");
  CHECK_CONTAINS(read_t1({.parameters = R"([{"Name": "w", "Values": "[1]", "Default": 3}])"}).notes,
                 "the Default of w");
}

TEST_CASE("a T1 file's kernel is also looked for in the parent and working folders") {
  const Sandbox sandbox;
  sandbox.write("specs/inner/k.json",
                R"({"ConfigurationSpace": {"TuningParameters": []}, "KernelSpecification": {
    "Language": "CUDA", "KernelName": "k", "KernelFile": "here.cu", "ProblemSize": 1, "LocalSize": {"X": "1"},
    "Arguments": [{"Type": "float", "Size": 1}]}})");
  CHECK_CONTAINS(sandbox.refusal({"list", "--config", "specs/inner/k.json"}), "inner/here.cu");
  sandbox.write("here.cu", "");
  CHECK(sandbox.tune({"list", "--config", "specs/inner/k.json"}).status == 0);

  const T1File file{.path = sandbox.path("specs/inner/k.json")};
  sandbox.write("specs/k.cu", "");
  CHECK(read_t1(file).spec.tuned.source == sandbox.path("specs/k.cu"));
  sandbox.write("specs/inner/k.cu", "");
  CHECK(read_t1(file).spec.tuned.source == sandbox.path("specs/inner/k.cu"));
}

}  // namespace tune::test
