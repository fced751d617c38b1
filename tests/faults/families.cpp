// Operations on rows of values in [0, 1), each in three forms: a plain one, a sound one that rounds
// differently, and one that is wrong on some other family of values.
#include <tune/plugin.hpp>

#include <map>
#include <numeric>

namespace {

template <class Real>
using Row = std::vector<Real>;
using Floats = Row<float>;

template <class Real, class Function>
Row<Real> each(Row<Real> row, const Function& function) {
  for (Real& value : row) value = function(value);
  return row;
}

template <class Real>
Row<Real> softmax(const Row<Real>& row, Real shift) {
  const Row<Real> powers = each(row, [&](Real x) { return std::exp(x - shift); });
  const Real sum = std::accumulate(powers.rbegin(), powers.rend(), Real{0});
  return each(powers, [&](Real power) { return power / sum; });
}

template <class Real>
Row<Real> plain(const std::string& op, Row<Real> row) {
  if (op == "softmax") return softmax(row, std::ranges::max(row));
  if (op == "sum") return {std::accumulate(row.begin(), row.end(), Real{0})};
  if (op == "sqrt") return each(row, [](Real x) { return std::sqrt(x); });
  if (op == "log") return each(row, [](Real x) { return std::log(x); });
  if (op == "divide") return each(row, [&](Real x) { return row[0] / x; });
  if (op == "sigmoid") return each(row, [](Real x) { return 1 / (1 + std::exp(-x)); });
  if (op == "sign") return each(row, [](Real x) { return x == 0 ? 0 : std::copysign(Real{1}, x); });
  if (op == "chaos") return each(row, [](Real x) { return std::sin(40 * x); });
  if (op == "sort") {
    std::ranges::sort(row);
    return row;
  }
  return each(row, [](Real x) { return x / 3; });
}

Floats rounded_differently(const std::string& op, const Floats& row) {
  if (op == "softmax") return softmax(row, std::ranges::max(row) + 1);
  if (op == "sum") return {std::accumulate(row.rbegin(), row.rend(), 0.0F)};
  if (op == "sqrt") return each(row, [](float x) { return std::pow(std::pow(x, 0.25F), 2.0F); });
  if (op == "log") return each(row, [](float x) { return std::log2(x) * std::log(2.0F); });
  if (op == "divide") return each(row, [&](float x) { return row[0] * (1 / x); });
  if (op == "sigmoid") return each(row, [](float x) { return 0.5F + 0.5F * std::tanh(x / 2); });
  if (op == "chaos") return each(row, [](float x) { return 2 * std::sin(20 * x) * std::cos(20 * x); });
  if (op == "scale") return each(row, [](float x) { return x * 0.33333334F; });
  return plain(op, row);
}

Floats faulty(const std::string& op, const Floats& row) {
  if (op == "softmax") return softmax(row, 0.0F);
  if (op == "sigmoid") return each(row, [](float x) { return std::exp(x) / (1 + std::exp(x)); });
  if (op == "sign") return each(row, [](float x) { return x / std::abs(x); });
  if (op == "sort") {
    // Equal values get the same rank.
    Floats sorted(row.size());
    for (const float x : row) sorted[std::ranges::count_if(row, [&](float other) { return other < x; })] = x;
    return sorted;
  }
  return plain(op, each(row, [](float x) { return std::abs(x); }));
}

Floats compute(const std::string& kind, const std::string& op, const Floats& row) {
  if (kind == "rounded_differently") return rounded_differently(op, row);
  if (kind == "faulty") return faulty(op, row);
  if (kind == "too_large") return each(plain(op, row), [](float y) { return 1.04F * y; });
  return plain(op, row);
}

template <class T>
std::vector<T> generate(tune::Problem& problem, std::size_t count) {
  if (const auto high = problem.setting<double>("high"); high > 0) return problem.random<T>(count, 0, high);
  // Timed on positive values, with no range stated: as the kernel plugin does it.
  std::vector<T> values;
  for (const float value : problem.uniform(count, 0.01F, 1.0F)) values.emplace_back(value);
  if (const auto family = problem.standard_family(tune::element_of<T>))
    tune::apply_family(*family, tune::element_of<T>, {}, values.data(), count, problem.seed());
  return values;
}

template <class T>
void declare_check(tune::Problem& problem, tune::Input<T> x, tune::Output<T> y, std::size_t width) {
  const std::size_t results = y.count * width / x.count;
  const auto expected = [=, op = problem.setting<std::string>("op"),
                         values = problem.values(x)](std::size_t i) {
    const auto row = values.subspan(i / results * width, width);
    return plain(op, Row<double>(row.begin(), row.end()))[i % results];
  };
  const tune::Tolerance tolerance{.relative = problem.setting<double>("relative"),
                                  .absolute = problem.setting<double>("absolute")};
  const bool has_tolerance = tolerance.relative + tolerance.absolute > 0;
  const bool from_default = problem.setting<bool>("from_default");
  if (from_default && has_tolerance) problem.expect_default(y, tolerance);
  if (from_default && !has_tolerance) problem.expect_default(y);
  if (!from_default && has_tolerance) problem.expect(y, expected, tolerance);
  if (!from_default && !has_tolerance) problem.expect(y, expected);
}

template <class T>
void declare(tune::Problem& problem) {
  const auto op = problem.setting<std::string>("op");
  const auto width = problem.setting<std::size_t>("width");
  const auto rows = problem.setting<std::size_t>("rows");
  const std::size_t results = op == "sum" ? 1 : width;
  const auto x = problem.input("x", generate<T>(problem, rows * width));
  const auto y = problem.output<T>("y", rows * results);
  declare_check(problem, x, y, width);
  problem.variant("cpu", "rows")
      .parameter("kind", {"plain", "rounded_differently", "faulty", "too_large", "unfinished"})
      .launch([=](tune::Trial& trial) {
        const auto kind = trial.parameter<std::string>("kind");
        for (std::size_t row = kind == "unfinished" ? 1 : 0; row < rows; ++row) {
          const T* first = trial[x] + row * width;
          const Floats result = compute(kind, op, Floats(first, first + width));
          std::ranges::transform(result, trial[y] + row * results, [](float value) { return T(value); });
        }
      });
}

void describe(tune::Settings& settings) {
  settings.add("op", "scale", "The operation");
  settings.add("type", "f32", "Of the elements");
  settings.add("rows", 64, "Rows");
  settings.add("width", 16, "Elements in a row");
  settings.add("high", 0.0, "If positive, the values stay within [0, high)");
  settings.add("relative", 0.0, "The tolerance; the type's own if both are 0");
  settings.add("absolute", 0.0, "The tolerance");
  settings.add("from_default", false, "Whether the default configuration gives the reference");
}

void open(tune::Problem& problem) {
  const std::map<std::string, void (*)(tune::Problem&)> by_type{{"f32", declare<float>},
                                                                {"f16", declare<tune::Float16>},
                                                                {"bf16", declare<tune::BFloat16>},
                                                                {"f8e4m3", declare<tune::Float8E4M3>},
                                                                {"f8e5m2", declare<tune::Float8E5M2>}};
  by_type.at(problem.setting<std::string>("type"))(problem);
}

}  // namespace

TUNE_PLUGIN(.name = "families", .summary = "is wrong on other values", .describe = describe, .open = open)
