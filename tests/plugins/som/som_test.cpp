// The som plugin: its training, its check and its job.
#include <fmt/core.h>

#include <cmath>

#include "base/random.hpp"
#include "base/text.hpp"
#include "plugins/som/files/table.hpp"
#include "plugins/som/grid.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

struct Trained {
  const char* settings;
  std::array<double, 6> units;  // 0, 7 and 18.
  double height;                // Of unit 6.
};

// From somoclu 1.7: -x 5 -y 4 -e 2 -R 1.5 -c start.wts, and the like of each row's settings.
constexpr std::array<Trained, 6> by_somoclu{{
    {"truncate=false", {0.33141, 0.14467, 0.47490, 0.39872, 0.32159, 0.82915}, 0.30818},
    {"truncate=true", {0.27364, 0.42111, 0.45223, 0.36720, 0.30733, 0.83200}, 0.21711},
    {"map=toroid truncate=false", {0.34927, 0.19176, 0.70272, 0.56414, 0.25165, 0.72540}, 0.27861},
    {"grid=hexagonal", {0.25250, 0.38200, 0.59327, 0.47712, 0.36800, 0.92700}, 0.30957},
    {"grid=hexagonal map=toroid neighbourhood=bubble",
     {0.38920, 0.47260, 0.62300, 0.95700, 0.64525, 0.38375},
     0.33611},
    {"cooling=exponential spread=0.8", {0.30562, 0.57716, 0.41300, 0.29500, 0.36800, 0.92700}, 0.18635},
}};

void check_against_somoclu(const char* backend) {
  const Sandbox sandbox;
  sandbox.write(
      "d.txt", "0.113 0.897\n0.821 0.234\n0.507 0.468\n0.319 0.122\n0.934 0.711\n0.186 0.642\n0.623 0.957\n");
  std::string start = "%4 5\n%2\n";
  for (int unit = 0; unit < 20; ++unit)
    start += fmt::format("{} {}\n", unit * 7 % 20 / 20.0, unit * 3 % 20 / 20.0);
  sandbox.write("start.wts", start);
  for (const Trained& expected : by_somoclu) {
    INFO(expected.settings);
    const Result result = sandbox.tune(
        Words{"run", "--plugin", "som", "--backend", backend, "--input", "d.txt", "--output", "out"} +
        as_settings("rows=4 columns=5 epochs=2 final_radius=1.5 codebook=start.wts") +
        as_settings(expected.settings));
    REQUIRE(result.status == 0);
    const som::Table codebook = som::read_table(sandbox.path("out/d.wts"), "");
    constexpr std::array places{0, 1, 14, 15, 36, 37};
    for (std::size_t i = 0; i < places.size(); ++i)
      CHECK(std::abs(codebook.values.at(places.at(i)) - expected.units.at(i)) < 1e-5);
    CHECK(std::abs(som::read_table(sandbox.path("out/d.umx"), "").values.at(6) - expected.height) < 1e-5);
  }
}

// Sizes that fill no tile, and every way through the update.
constexpr std::array awkward_maps{
    "rows=7 columns=75 samples=1301 features=67 epochs=3 truncate=false map=toroid",
    "rows=18 columns=17 samples=301 features=259 epochs=2 grid=honeycomb map=toroid",
    "rows=70 columns=3 samples=5 features=1 epochs=2 neighbourhood=bubble grid=hexagonal",
    "rows=1 columns=1 samples=40 features=3 epochs=2",
    "rows=40 columns=40 samples=2 features=2 epochs=2 truncate=false radius=1"};

// Rows of four features, each `offset` + [0, 1).
std::string random_table(int rows, double offset) {
  Random random(5);
  std::string text;
  for (int i = 0; i < 4 * rows; ++i)
    text += fmt::format("{:.4f}{}", offset + random.unit(), i % 4 == 3 ? '\n' : ' ');
  return text;
}

}  // namespace

TEST_CASE("the CPU's training agrees with somoclu's") {
  check_against_somoclu("cpu");
}

TEST_CASE("CUDA's training agrees with somoclu's", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "there is no GPU");
  check_against_somoclu("cuda");
}

TEST_CASE("every CPU configuration of som passes on awkward maps") {
  for (const char* settings : awkward_maps)
    require_all_pass(Words{"--plugin", "som", "--backend", "cpu", "--param", "chunk=24,384"} +
                     as_settings(settings));
}

TEST_CASE("every CUDA configuration of som passes on awkward maps", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "there is no GPU");
  for (const char* settings : awkward_maps)
    require_all_pass(Words{"--plugin", "som", "--backend", "cuda", "--param", "chunk=256,4096"} +
                     as_settings(settings));
}

TEST_CASE("samples that are larger than the limit are streamed", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "there is no GPU");
  const Report report =
      Sandbox().report(Words{"--plugin", "som", "--param", "variant=fused", "--param", "chunk=1024",
                             "--param", "update=sorted", "--param", "depth=32", "--param", "tile_samples=128",
                             "--param", "tile_units=128", "--max-memory", "16MiB", "--trials", "2"} +
                       as_settings("samples=100000 features=100 epochs=2 rows=20 columns=20"));
  CHECK(report.trial("streamed", false).status == Status::out_of_memory);
  CHECK(report.default_trial->config.parameters.at("streamed") == Value(true));
  CHECK(report.best->peak_bytes < 16 << 20);
}

TEST_CASE("som's own kernels are clean under compute-sanitizer", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "there is no GPU");
  require_sanitized(Words{"--plugin", "som", "--backend", "cuda"} +
                    as_settings("rows=9 columns=20 samples=300 features=130 epochs=1 truncate=false"));
}

TEST_CASE("the check of som names each planted fault") {
  const Report report =
      Sandbox().report(Words{"--plugin", test_plugin("broken_som"), "--trials", "6", "--param",
                             "fault=none,no_recheck,stale_units,drops_a_sample,never_cools,one_number_off"} +
                       as_settings("rows=12 columns=12 samples=8000 features=24 epochs=3"));
  CHECK(report.best->config.parameters.at("fault") == Value("none"));
  CHECK_CONTAINS(report.trial("fault", "no_recheck").reason, "epoch 1, sample ");
  CHECK_CONTAINS(report.trial("fault", "stale_units").reason, "epoch 2, sample ");
  CHECK_CONTAINS(report.trial("fault", "one_number_off").reason, "codebook, unit 61, feature 17");
  for (const char* fault : {"drops_a_sample", "never_cools"})
    CHECK(report.trial("fault", fault).status == Status::wrong);
}

TEST_CASE("on a map too large to follow in full, one wrong number is still caught") {
  const Words large = Words{"--plugin", test_plugin("broken_som"), "--timeout", "5min"} +
                      as_settings("rows=110 columns=110 samples=1200 features=3 epochs=24");
  require_all_pass(large + Words{"--param", "fault=none"});
  const Report report = Sandbox().report(large + Words{"--param", "fault=one_number_off"}, 1);
  CHECK_CONTAINS(report.trial("fault", "one_number_off").reason, "codebook, unit 5185: it is off");
}

TEST_CASE("a search that sends every sample to one unit is caught on a map too large to follow in full") {
  const Report report = Sandbox().report(
      Words{"--plugin", test_plugin("broken_som"), "--param", "fault=collapses", "--timeout", "5min"} +
          as_settings("rows=110 columns=110 samples=1200 features=3 epochs=24 truncate=false"),
      1);
  CHECK_CONTAINS(report.trials.front().reason, "epoch 2, sample ");
}

TEST_CASE("a job trains the same map on samples that lie far from 0") {
  const Sandbox sandbox;
  const auto trained = [&](double offset) {
    // In eighths, which single precision holds at either offset.
    const auto table = [&](int rows, std::uint64_t seed) {
      Random random(seed);
      std::string text;
      for (int i = 0; i < 2 * rows; ++i)
        text += fmt::format("{:.4f}{}", offset + static_cast<double>(random.below(9)) / 8,
                            i % 2 == 1 ? '\n' : ' ');
      return text;
    };
    sandbox.write("d.txt", table(2000, 1));
    sandbox.write("start.txt", table(12, 2));
    REQUIRE(
        sandbox
            .tune(Words{"run", "--plugin", "som", "--backend", "cpu", "--input", "d.txt", "--output", "out"} +
                  as_settings("rows=3 columns=4 epochs=3 codebook=start.txt"))
            .status == 0);
    std::vector<double> values;
    for (const std::string& word : split_list(sandbox.read("out/d.wts"), " \n")) {
      if (!word.starts_with('%')) values.push_back(std::stod(word) - offset);
    }
    // The first is the header's number of columns.
    values.erase(values.begin());
    return values;
  };
  const std::vector<double> near = trained(100);
  CHECK(near.size() == 24);
  CHECK(std::ranges::all_of(near, [](double value) { return value > 0 && value < 1; }));
  CHECK(std::ranges::equal(near, trained(2e6), [](double a, double b) { return std::abs(a - b) < 1e-4; }));
}

TEST_CASE("an outlier or an offset in a feature hides no fault in a codebook") {
  const Sandbox sandbox;
  sandbox.write("outlier.txt", random_table(300, 0) + "1000000 0.5 0.5 0.5\n");
  sandbox.write("offset.txt", random_table(300, -2e6));
  for (const char* table : {"outlier.txt", "offset.txt"}) {
    INFO(table);
    const Words problem = Words{"--input", sandbox.path(table)} + as_settings("rows=9 columns=8 epochs=4");
    const Report report =
        sandbox.report(problem + Words{"--plugin", test_plugin("broken_som"), "--trials", "10"});
    CHECK(report.trial("fault", "none").status == Status::ok);
    for (const char* fault : {"untrained", "collapses", "first_feature_off", "first_feature_off_once"})
      CHECK(report.trial("fault", fault).status == Status::wrong);
    require_all_pass(problem + Words{"--plugin", "som", "--backend", "cpu", "--param", "chunk=96"});
  }
}

TEST_CASE("a honeycomb's unit has six neighbours at distance one, across a toroid's seams too") {
  const som::Map map{6, 5, som::Grid::honeycomb, true};
  for (int unit = 0; unit < 30; ++unit) {
    int neighbours = 0;
    for (int other = 0; other < 30; ++other)
      neighbours += map.squared_distance(unit / 5, other % 5 - unit % 5, other / 5 - unit / 5) == 1 ? 1 : 0;
    CHECK(neighbours == 6);
  }
}

TEST_CASE("the job's best units are those of the trained map") {
  const Sandbox sandbox;
  sandbox.write("two clusters.csv", "name,x,y\na,0,0\nb,0.1,0\nc,5,5\nd,5,5.1\n");
  REQUIRE(sandbox
              .tune(Words{"run", "--plugin", "som", "--input", "two clusters.csv", "--output", "a/b"} +
                    as_settings("rows=3 columns=4"))
              .status == 0);
  const std::vector<std::string> lines = split(sandbox.read("a/b/two clusters.bm"), '\n');
  CHECK(lines.at(0) + lines.at(1) == "%3 4%4");
  const std::vector<std::string> third = split(lines.at(4), ' ');
  const som::Table codebook = som::read_table(sandbox.path("a/b/two clusters.wts"), "");
  CHECK(third.at(0) == "2");
  CHECK(std::abs(codebook.values.at(2 * (4 * std::stoul(third.at(1)) + std::stoul(third.at(2)))) - 5) < 0.01);
  CHECK(sandbox.read("a/b/two clusters.png").starts_with("\x89PNG"));

  const Words again{"run", "--plugin", "som", "--input", "two clusters.csv", "--output"};
  CHECK_CONTAINS(sandbox.refusal(again + Words{"c", "--set", "codebook=a/b/two clusters.wts"}),
                 "--set rows=3 --set columns=4");
  CHECK_CONTAINS(sandbox.refusal(again + Words{"two clusters.csv"}), "is an input of this command");
  CHECK_CONTAINS(sandbox.refusal(again + Words{"two clusters.csv/map"}), "cannot be made a folder");
  CHECK_CONTAINS(sandbox.refusal(again + Words{"c", "--set", "grid=square"}),
                 "rectangular, hexagonal or honeycomb");
}

}  // namespace tune::test
