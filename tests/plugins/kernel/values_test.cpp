// The kernel plugin's element types, families of values and awkward sizes.
#include "base/text.hpp"
#include "plugins/common/npy.hpp"
#include "plugins/kernel/arguments.hpp"
#include "plugins/kernel/compile/nvrtc.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/instances.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

// y[i] is `body`, a float expression of the element x, its row of 64 and MODE. MODE 1 is the faster.
Report tune_expression(const std::string& type, const std::string& body, const std::string& range = "") {
  const Sandbox sandbox;
  setenv("TUNE_CACHE_DIR", sandbox.path("cache").c_str(), 1);
  sandbox.write("k.cu", fmt::format(R"(#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>
using T = {};
__device__ float row_sum(const T* x, bool backwards) {{
  float sum = 0;
  for (int k = 0; k < 64; ++k) sum += float(x[backwards ? 63 - k : k]);
  return sum;
}}
__device__ float softmax(const T* x, int i, bool shifts) {{
  float top = shifts ? float(x[0]) : 0;
  for (int k = 0; shifts && k < 64; ++k) top = fmaxf(top, float(x[k]));
  float sum = 0;
  for (int k = 0; k < 64; ++k) sum += expf(float(x[k]) - top);
  return expf(float(x[i]) - top) / sum;
}}
__global__ void map(T* y, const T* all, T one) {{
  const int i = blockIdx.x * 64 + threadIdx.x;
  const T* row = all + blockIdx.x * 64;
  const float x = float(all[i]);
  if (MODE == 0) __nanosleep(200000);
  y[i] = T(float(one) * ({}));
}})",
                                    kernel::element_type(type).c_name, body));
  sandbox.write("k.toml", fmt::format(R"(plugin = "kernel"
[problem]
source = "k.cu"
rows = 512
awkward = [{{ rows = 37 }}, {{ rows = 1 }}]
kernel = {{ name = "map", grid = "rows", block = 64 }}
[problem.arguments]
y = {{ type = "{0}", size = "64 * rows", access = "out" }}
x = {{ type = "{0}", size = "64 * rows"{1} }}
one = {{ type = "{0}", value = 1 }}
[parameters]
MODE = [0, 1]
)",
                                      type, range));
  return sandbox.report({"--config", "k.toml", "--budget", "20s", "--sanitize=false"});
}

void check_expression_wins(const Report& report) {
  INFO(report.trial("MODE", 1).reason);
  CHECK(report.trial("MODE", 1).verified == Verified::final);
}

Values described_kernel(const Sandbox& sandbox, const std::string& x, const std::string& y = "") {
  sandbox.write("k.cu", "");
  return {{"source", '"' + sandbox.path("k.cu").string() + '"'},
          {"kernel", R"({"name": "k", "grid": "n", "block": 1})"},
          {"arguments", R"({"x": {"size": "n", )" + x +
                            R"(}, "y": {"type": "f32", "size": 1, "access": "out")" + y + "}}"},
          {"options", R"(["--use_fast_math", "-DN={n}"])"},
          {"awkward", R"([{"n": "n - 1"}, {"n": 3}])"},
          {"flops", R"("n")"},
          {"n", 64}};
}

}  // namespace

TEST_CASE("kernel: a description decides its families, awkward sizes and build") {
  const Sandbox sandbox;
  const auto families = [&](const std::string& x, const std::string& y = "") {
    return InstanceWorker(find_plugin("kernel"), described_kernel(sandbox, x, y)).open().families;
  };
  CHECK(families(R"("type": "bf16")").size() == 7);
  CHECK(families(R"("type": "f32", "range": [1, 2])") == Words{"normal values", "repeated values"});
  CHECK(families(R"("type": "i32")").empty());
  CHECK(families(R"("type": "f32", "fill": "i")").empty());
  CHECK(families(R"("type": "f32")", R"(, "expect": 1)").empty());

  InstanceWorker worker(find_plugin("kernel"), described_kernel(sandbox, R"("type": "f8e4m3")"));
  const Declaration usual = worker.open();
  CHECK(usual.awkward_sizes == 2);
  CHECK(worker.open({.awkward = 1}).flops == 63);
  CHECK(worker.open({.awkward = 2}).flops == 3);
  CHECK(worker.open({.family = 7}).flops == 64);
  CHECK(usual.build.value().compiler.starts_with(kernel::has_nvrtc() ? "NVRTC" : "nvcc"));
  CHECK(usual.build.value().flags.ends_with("--use_fast_math -DN=64"));
}

TEST_CASE("kernel: each parameter is declared to ship as it reaches the code") {
  const Sandbox sandbox;
  Values settings = described_kernel(sandbox, R"("type": "f32")");
  sandbox.write("k.cu", "#define TILE 4\nconstexpr int DEPTH = 2;\nint a[size];\n#ifdef FAST\n#endif\n");
  settings["options"] = R"(["-maxrregcount={regs}"])";
  settings["kernel"] = R"({"name": "k", "grid": "n * BLOCKS", "block": "threads"})";
  settings["parameters"] =
      R"({"TILE": [4], "DEPTH": [2], "size": [1], "FAST": [true], "regs": [32], "BLOCKS": [1], "threads": [1]})";
  std::string shipped;
  const Declaration declaration = InstanceWorker(find_plugin("kernel"), settings).open();
  for (const Shipping& one : declaration.shipping)
    shipped += fmt::format("{}{}{}{} ", one.macro, one.option, one.is_switch ? "?" : "",
                           one.remark.empty() ? "" : "!");
  CHECK(shipped == "BLOCKS TUNED_DEPTH! FAST? TILE! -maxrregcount={regs} size TUNED_threads! ");
}

TEST_CASE("kernel: the default tolerance of a narrow type refuses 4% too much, and forgives rounding") {
  for (const char* name : {"f16", "bf16", "f8e4m3", "f8e5m2"}) {
    INFO(name);
    const kernel::ElementType& type = kernel::element_type(name);
    const auto verdict = [&](const std::string& factor) {
      const auto values = [&](const std::string& text) {
        return kernel::values_for({.formula = kernel::Formula("(i / 1000 - 1) * " + text)}, type, 3000, {},
                                  0);
      };
      return error_of([&] { kernel::require_close("y", type, values(factor), values("1"), {}); });
    };
    CHECK(verdict("1.004").empty());
    CHECK(verdict("(1 + (i % 3 - 1) / 128)").empty());
    CHECK_FALSE(verdict("1.04").empty());
    CHECK_FALSE(verdict("0.96").empty());
    CHECK_CONTAINS(verdict("(2 if i == 2500 else 1)"), "y[2500]");
  }
}

TEST_CASE("kernel: bf16 and fp8 come from .npy files of numbers or of raw elements") {
  const Sandbox sandbox;
  const auto first_value = [&](const char* type_name, const common::Array& array) {
    sandbox.write("a.npy", common::encode_npy(array));
    const kernel::ElementType& type = kernel::element_type(type_name);
    return type.load(kernel::values_for({.file = sandbox.path("a.npy")}, type, 1, {}, 0).data());
  };
  const kernel::Bytes bits{std::byte{0xC0}, std::byte{0x3F}};
  CHECK(first_value("bf16", {"V2", {1}, bits}) == 1.5);
  CHECK(first_value("bf16", {"f2", {1}, bits}) == 1.9375);
  CHECK(first_value("f8e4m3", {"V1", {1}, {bits[1]}}) == 1.875);
  CHECK(first_value("f8e5m2", {"f1", {1}, {bits[1]}}) == 1.75);
  CHECK_CONTAINS(error_of([&] { first_value("bf16", {"u2", {1}, bits}); }), "numbers or the bits of bf16");
  CHECK_CONTAINS(error_of([&] { first_value("f16", {"V2", {1}, bits}); }), "raw bytes");
}

TEST_CASE("kernel: on a GPU, a narrow output that is 4% too large loses", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "there is no GPU");
  const std::string type = GENERATE("f16", "bf16", "f8e4m3", "f8e5m2");
  INFO(type);
  CHECK(tune_expression(type, "x * row_sum(row, false) / (MODE ? 30.77f : 32)").trial("MODE", 1).status ==
        Status::wrong);
  check_expression_wins(
      tune_expression(type, "MODE ? x * row_sum(row, true) * (1 / 33.f) : x * row_sum(row, false) / 33"));
}

TEST_CASE("kernel: on a GPU, a dropped sign and a softmax that overflows lose on a family", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "there is no GPU");
  const std::string type = GENERATE("f32", "bf16");
  const std::string drops_sign = "MODE ? fabsf(x) : x";
  const Report signs = tune_expression(type, drops_sign);
  CHECK_CONTAINS(signs.trial("MODE", 1).reason, "both signs");
  const Report softmax = tune_expression(type, "softmax(row, threadIdx.x, MODE == 0)");
  CHECK_CONTAINS(softmax.trial("MODE", 1).reason, "large");
  check_expression_wins(tune_expression(type, drops_sign, ", range = [0, 9]"));
}

TEST_CASE("kernel: on a GPU, roots, logarithms, quotients and sums in another order pass the families",
          "[gpu]") {
  SKIP_UNLESS(has_gpu(), "there is no GPU");
  const std::string body = GENERATE("MODE ? powf(x, 0.5f) : sqrtf(x)", "MODE ? __logf(x) : logf(x)",
                                    "MODE ? __fdividef(row[0], x) : row[0] / x", "row_sum(row, MODE)");
  INFO(body);
  check_expression_wins(tune_expression("f32", body));
}

}  // namespace tune::test
