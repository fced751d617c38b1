// What the kernel plugin reads: expressions, arrays, config files and T1.
#include "base/files.hpp"
#include "plugins/common/npy.hpp"
#include "plugins/kernel/arguments.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"
#include "tuner/space/space.hpp"

namespace tune::test {

using kernel::Formula;

TEST_CASE("formulas take and give JSON values") {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"[2**i for i in range(6)]", "[1,2,4,8,16,32]"},
      {"[1, 2] + list(range(32, 97, 32))", "[1,2,32,64,96]"},
      {"[i for i in range(9, 0, -2) if i not in (3, 5)]", "[9,7,1]"},
      {"[-7 // 2, -7 % 3, 7 / 2, -2**2, 2**-1, 1 << 4]", "[-4,2,3.5,-4,0.5,16]"},
      {"'a' if 1 < n <= 3 and not False else 'b'", "\"a\""},
      {"max(i * i for i in [1, -4]) + [5, 6][-1] + math.ceil(n / 2)", "24"}};
  for (const auto& [text, value] : cases) CHECK(Formula(text).evaluate({{"n", 3}}).dump() == value);
  const auto refusal = [](const std::string& text) {
    return error_of([&] { static_cast<void>(Formula(text).evaluate({})); });
  };
  CHECK_CONTAINS(refusal("__import__('os').system('x')"), "unknown function '__import__'");
  CHECK_CONTAINS(refusal("open('f')"), "unknown function 'open'");
  CHECK_CONTAINS(refusal("lambda: 1"), "lambda is not supported");
  CHECK_CONTAINS(refusal("range(10**12)"), "steps");
  CHECK_CONTAINS(refusal("9**9**9"), "too large");
  CHECK_CONTAINS(refusal("2**53 + 1"), "too large");
  CHECK(Formula("2**53").count({}, 0) == std::int64_t{1} << 53);
  CHECK_CONTAINS(refusal("1 + 2 // 0"), "in the expression \"1 + 2 // 0\": column 7: this divides by zero");
  CHECK_CONTAINS(refusal(std::string(5000, '[')), "nested too deeply");
}

TEST_CASE("a T1 condition means the same as a constraint") {
  for (const char* text :
       {"x in [2**i for i in range(3)]", "x not in (1, 2) and x << 1 < size[0]", "(x if x % 2 else -x) > -3",
        "1 < min(x, 5) <= 4 or not x", "ceil(size[0] / (x + 1)) in [size for size in size + [3]]"}) {
    const std::string constraint = Formula(text).text_with({{"size", {9}}});
    const Space space({{"cpu", "v", {{"x", {0, 1, 2, 3, 4, 5, 6, 7}}}, {constraint}}}, {}, {});
    for (std::int64_t x = 0; x < 8; ++x) {
      INFO(constraint << " at " << x);
      CHECK(Formula(text).evaluate({{"x", x}, {"size", {9}}}) ==
            space.find({"cpu", "v", {{"x", x}}}).has_value());
    }
  }
}

TEST_CASE("arrays come as NumPy saves them") {
  SKIP_UNLESS(capture({"/usr/bin/python3", "-c", "import numpy"}, 60).succeeded, "NumPy is not installed");
  const Sandbox sandbox;
  sandbox.shell(R"sh(/usr/bin/python3 -c "
import numpy as np
a = np.arange(24).reshape(2, 3, 4)
for name, array in dict(c=a.astype('f4'), fortran=np.asfortranarray(a), big=a.astype('>f8'), half=a.astype('f2'), odd=a.astype('c8')).items():
    np.save(name, array)
np.savez('many', a)")sh");
  const kernel::ElementType& type = kernel::element_type("i32");
  const auto values = [&](const char* name, std::size_t count = 24) {
    return kernel::values_for({sandbox.path(name), {}}, type, count, {}, 0);
  };
  for (const char* name : {"c.npy", "fortran.npy", "big.npy", "half.npy"})
    CHECK(values(name) == kernel::values_for({{}, Formula("i")}, type, 24, {}, 0));
  CHECK_CONTAINS(error_of([&] { values("c.npy", 25); }), "holds 24 elements, but 25 are needed");
  CHECK_CONTAINS(error_of([&] { values("odd.npy"); }), "its elements are '<c8'");
  CHECK_CONTAINS(error_of([&] { common::read_npy(sandbox.path("many.npz")); }), "such as .npz");
  CHECK_CONTAINS(error_of([&] { common::parse_npy(sandbox.read("c.npy").substr(0, 200), "f"); }),
                 "needs 96 bytes");
}

TEST_CASE("the default tolerance forgives rounding, and not one wrong element") {
  const auto verdict = [](const char* type_name, const char* got) {
    const kernel::ElementType& type = kernel::element_type(type_name);
    return error_of([&] {
      kernel::require_close("y", type, kernel::values_for({{}, Formula(got)}, type, 100, {}, 0),
                            kernel::values_for({{}, Formula("i - 50")}, type, 100, {}, 0), {});
    });
  };
  CHECK(verdict("f32", "i - 50 + 1e-4").empty());
  CHECK_CONTAINS(verdict("f32", "i - 50 + (i == 70) / 50"), "y[70]: got 20.02");
  CHECK_CONTAINS(verdict("f64", "i - 50 + 1e-4"), "100 of 100");
  CHECK_CONTAINS(verdict("i16", "i - 50 + (i == 99)"), "y[99]: got 50, expected 49");
}

TEST_CASE("T1 files of Kernel Tuner and KTT give their spaces, grids and sizes", "[data]") {
  SKIP_UNLESS(!test_data("formats").empty(), "TUNE_TEST_DATA has no formats");
  std::vector<std::string> notes;
  const auto read = [&](const char* name) {
    return kernel::parse_t1(read_file(test_data("formats") / "t1" / name, 1 << 20), name, notes);
  };
  const kernel::Spec hub = read("hub_convolution_milo.json");
  VariantInfo variant{"cuda", "k", {}, hub.constraints};
  for (const auto& parameter : hub.description.parameters.items()) {
    const auto values = parameter.value().get<std::vector<std::int64_t>>();
    variant.parameters.push_back({parameter.key(), {values.begin(), values.end()}});
  }
  CHECK(Space({variant}, {}, {}).size() == 4362);  // The rows of its recorded tables.
  CHECK(hub.tuned.calls[0].grid[1].count(default_values(hub.description), 1) == 4096 / 16);
  CHECK(hub.arguments[1].size->count({}, 1) == 4110 * 4110);
  CHECK(hub.arguments[2].symbol == "d_filter");
  CHECK(read("kernel_tuner_convolution.json").description.parameters["block_size_y"].dump() ==
        "[16,2,4,8,1,32]");
  const kernel::Spec ktt = read("ktt_vector_add.json");
  CHECK(ktt.tuned.calls[0].grid[0].count(default_values(ktt.description), 1) == 32768);
  CHECK(ktt.arguments[2].expected->formula->evaluate({{"i", 2}}) == 7);
  CHECK(notes.size() == 1);

  const Sandbox sandbox;
  const std::string text = read_file(test_data("formats") / "t1/ktt_vector_add.json", 1 << 20);
  sandbox.write("t1/a.json", text);
  CHECK_CONTAINS(sandbox.refusal({"list", "--config", "t1/a.json"}), "t1/CudaKernel.cu");
  sandbox.write("t1/CudaKernel.cu", "");
  sandbox.write("t1/ArgumentData.bin", std::string(4 << 20, '\0'));
  CHECK_CONTAINS(sandbox.tune({"list", "--config", "t1/a.json"}).out,
                 "multiply_block_size  32, 64, 128, 256");
  sandbox.shell("sed -i s/BinaryRaw/Script/ t1/a.json");
  CHECK_CONTAINS(sandbox.refusal({"--config", "t1/a.json"}), "the FillType Script of b is not supported");
}

TEST_CASE("a kernel file's mistakes are named") {
  const Sandbox sandbox;
  const auto refusal = [&](const std::string& change) {
    sandbox.shell("cp '" + source_file("examples/kernel") + "'/gemm.* . && sed -i '" + change +
                  "' gemm.toml");
    return sandbox.refusal({"list", "--config", "gemm.toml", "--plugin", "kernel"});
  };
  CHECK_CONTAINS(refusal("s/access = .out./access = \"in\"/"), "nothing could be checked");
  CHECK_CONTAINS(refusal("s/f32/f33/"), "the type 'f33' is none of");
  CHECK_CONTAINS(refusal("s/range/rnage/"), "the argument a has the key rnage");
  CHECK_CONTAINS(refusal("s/n \\* n/n * m/"), "unknown name 'm'");
  CHECK_CONTAINS(refusal("s/{depth}/{dpeth}/"), "{dpeth} in");
  CHECK_CONTAINS(refusal("s/^flops/flosp/"), "the setting flosp is used nowhere");
}

}  // namespace tune::test
