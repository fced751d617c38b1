// The registration plugin: its searches, its check and its job.
#include <fmt/core.h>

#include <array>
#include <cmath>
#include <sstream>

#include "base/files.hpp"
#include "base/random.hpp"
#include "plugins/registration/match_quality.hpp"
#include "plugins/registration/refinement.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

using PoseMatrix = std::array<double, 16>;

PoseMatrix parse_pose(const std::string& text) {
  PoseMatrix pose{};
  std::istringstream numbers(text);
  for (double& number : pose) REQUIRE(numbers >> number);
  return pose;
}

// Every point twice, on a lattice, so that nearly all distances tie.
std::string lattice_scan() {
  std::string text;
  for (int i = 0; i < 2 * 343; ++i) text += fmt::format("{} {} {}\n", 1 + i % 7, i / 7 % 7, i / 49 % 7);
  return text;
}

// A lattice with a spacing of 4, moved along x.
std::string sparse_lattice_scan(int shift) {
  std::string text;
  for (int i = 0; i < 216; ++i)
    text += fmt::format("{} {} {}\n", 1 + shift + 4 * (i % 6), 4 * (i / 6 % 6), 4 * (i / 36));
  return text;
}

// Each point of one is in the middle of a cell of the other, so that up to eight targets are equally near.
Words write_tied_scans(const Sandbox& sandbox) {
  for (const auto& [name, shift] : {std::pair("corners.xyz", 0.0), {"middles.xyz", 0.25}}) {
    std::string text;
    for (int i = 0; i < 7 * 6 * 5; ++i) {
      const int row = i / 7 % 6;
      const int layer = i / 42;
      text += fmt::format("{} {} {}\n", 1 + shift + 0.5 * (i % 7), shift + 0.5 * row, shift + 0.5 * layer);
    }
    sandbox.write(name, text);
  }
  return Words{"--input", sandbox.path("corners.xyz"),
               "--set",   "target=" + sandbox.path("middles.xyz").string(),
               "--set",   "iterations=8"};
}

void pass_awkward_clouds(const Words& narrowing) {
  const Sandbox sandbox;
  sandbox.write("lattice.xyz", lattice_scan());
  const Words plugin = Words{"--plugin", "registration"} + narrowing;
  require_all_pass(plugin + Words{"--input", sandbox.path("lattice.xyz")});
  require_all_pass(plugin + write_tied_scans(sandbox));
  // Every match is exactly max_distance away.
  sandbox.write("source.xyz", sparse_lattice_scan(0));
  sandbox.write("target.xyz", sparse_lattice_scan(1));
  require_all_pass(plugin + Words{"--input", sandbox.path("source.xyz"), "--set",
                                  "target=" + sandbox.path("target.xyz").string(), "--set", "iterations=2"});
  for (const char* settings :
       {"op=edges clouds=2 points=8201 k=7", "op=edges clouds=2 points=64 channels=67 k=64",
        "op=icp clouds=5 points=333 iterations=6 max_distance=0.2"})
    require_all_pass(plugin + as_settings(settings));
}

void align_the_lidar_pair(const std::string& backend) {
  const std::filesystem::path folder = test_data("registration");
  SKIP_UNLESS(!folder.empty(), "TUNE_TEST_DATA has no scans");
  const Sandbox sandbox;
  const Result result = sandbox.tune(
      {"run", "--plugin", "registration", "--backend", backend, "--input", folder / "lidar_source.ply",
       "--set", "target=" + (folder / "lidar_target.ply").string(), "--output", "pose.txt"});
  CHECK_CONTAINS(result.err, "5107 points are skipped");
  const PoseMatrix got = parse_pose(sandbox.read("pose.txt"));
  const PoseMatrix right = parse_pose(read_file(folder / "lidar_T_target_source.txt", 1000));
  double apart = 0;
  for (std::size_t i = 0; i < 12; ++i) apart += i % 4 < 3 ? std::pow(got.at(i) - right.at(i), 2) : 0;
  // For a small angle, two rotations' matrices are the root of 2 times that apart.
  CHECK(std::sqrt(apart / 2) < 0.5 * M_PI / 180);
  CHECK(std::hypot(got[3] - right[3], got[7] - right[7], got[11] - right[11]) < 0.1);
}

// In a cube with a side of 20, moved along y.
std::string scattered_scan(std::uint64_t seed, double shift) {
  Random random(seed);
  std::string text;
  for (int i = 0; i < 300; ++i) {
    const std::array at{20 * random.unit(), 20 * random.unit() + shift, 20 * random.unit()};
    text += fmt::format("{:.6f} {:.6f} {:.6f}\n", at[0], at[1], at[2]);
  }
  return text;
}

// By channel: a square of rolling ground with a side of 20, from `west` on.
std::vector<float> sampled_ground(std::uint64_t seed, std::size_t points, double west, double phase) {
  Random random(seed);
  std::vector<float> values(3 * points);
  for (std::size_t i = 0; i < points; ++i) {
    const double x = west + 20 * random.unit();
    const double y = 20 * random.unit();
    values[i] = static_cast<float>(x);
    values[points + i] = static_cast<float>(y);
    values[2 * points + i] = static_cast<float>(3 * std::sin(x / 2 + phase) * std::cos(y / 3));
  }
  return values;
}

// By channel: a floor with a side of 30 from `west` on, and the pillars of `layout` that stand on it. All is
// then tilted about y.
std::vector<float> sampled_hall(std::uint64_t seed, std::uint64_t layout, double west, double tilt) {
  constexpr std::size_t points = 2000;
  Random places(layout);
  std::vector<std::array<double, 2>> pillars;
  for (int i = 0; i < 12; ++i) {
    const std::array at{2.0 + 4 * i, 2 + 26 * places.unit()};
    if (at[0] > west && at[0] < west + 30) pillars.push_back(at);
  }
  Random random(seed);
  std::vector<float> values(3 * points);
  for (std::size_t i = 0; i < points; ++i) {
    std::array at{west + 30 * random.unit(), 30 * random.unit(), 0.02 * random.unit()};
    if (random.unit() < 0.4) {
      const auto [x, y] = pillars[random.below(pillars.size())];
      const double angle = 2 * M_PI * random.unit();
      at = {x + std::cos(angle), y + std::sin(angle), 4 * random.unit()};
    }
    values[i] = static_cast<float>(std::cos(tilt) * at[0] - std::sin(tilt) * at[2]);
    values[points + i] = static_cast<float>(at[1]);
    values[2 * points + i] = static_cast<float>(std::sin(tilt) * at[0] + std::cos(tilt) * at[2]);
  }
  return values;
}

}  // namespace

TEST_CASE("a floor alone is no match if what stands on it differs") {
  using registration::MatchQuality;
  for (const double tilt : {0.0, 0.4}) {
    const std::vector<float> source = sampled_hall(1, 1, 0, tilt);
    const auto judge = [&](std::uint64_t layout, double west, double shift) {
      const std::vector<float> target = sampled_hall(2, layout, west, tilt);
      const std::array<double, 12> pose{1, 0, 0, 0, 0, 1, 0, shift, 0, 0, 1, 0};
      return registration::judge_match({source.data(), 1, 3, 2000}, {target.data(), 1, 3, 2000}, pose, 1);
    };
    CHECK(judge(1, 0, 0) == MatchQuality::firm);
    CHECK(judge(1, 16, 0) >= MatchQuality::partial);
    CHECK(judge(1, 0, 4) < MatchQuality::partial);
    CHECK(judge(7, 0, 0) < MatchQuality::partial);
  }
}

TEST_CASE("surfaces match where they overlap, and not where they only cross") {
  using registration::MatchQuality;
  constexpr int points = 2000;
  const std::vector<float> source = sampled_ground(1, points, 0, 0);
  const auto judge = [&](double west, double phase) {
    const std::vector<float> target = sampled_ground(2, points, west, phase);
    const std::array<double, 12> identity{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
    return registration::judge_match({source.data(), 1, 3, points}, {target.data(), 1, 3, points}, identity,
                                     100);
  };
  CHECK(judge(0, 0) == MatchQuality::firm);
  CHECK(judge(14, 0) == MatchQuality::partial);
  CHECK(judge(0, 2) == MatchQuality::none);
  CHECK(judge(50, 0) == MatchQuality::none);
}

TEST_CASE("a pose that is off by less than max_distance is mended, and a right one is kept") {
  constexpr int points = 1000;
  const std::vector<float> source = sampled_ground(1, points, 0, 0);
  const std::vector<float> resampled = sampled_ground(2, 20 * points, 0, 0);
  const registration::Clouds from{source.data(), 1, 3, points};
  const registration::Clouds to{resampled.data(), 1, 3, 20 * points};
  const auto shifted = [](double x) { return std::array<double, 12>{1, 0, 0, x, 0, 1, 0, 0, 0, 0, 1, 0}; };
  CHECK(!registration::find_better_pose(from, to, shifted(0), 1));
  const auto better = registration::find_better_pose(from, to, shifted(0.6), 1);
  REQUIRE(better);
  CHECK(std::hypot(better->pose[3], better->pose[7], better->pose[11]) < 0.06);
}

TEST_CASE("a right pose is not moved to where two patterns of sampling meet") {
  constexpr int side = 30;
  constexpr int points = side * side;
  // Jittered grids on the same ground, a third of their spacing apart.
  const auto grid = [](std::uint64_t seed, double start) {
    Random random(seed);
    std::vector<float> values(std::size_t{3} * points);
    for (int i = 0; i < points; ++i) {
      const int row = i / side;
      const double x = start + i % side + 0.3 * random.unit();
      const double y = row + 0.3 * random.unit();
      values[i] = static_cast<float>(x);
      values[points + i] = static_cast<float>(y);
      values[2 * points + i] = static_cast<float>(std::sin(x / 4) * std::cos(y / 5));
    }
    return values;
  };
  const std::vector<float> source = grid(1, 0);
  const std::vector<float> target = grid(2, 0.33);
  const std::array<double, 12> identity{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
  CHECK(!registration::find_better_pose({source.data(), 1, 3, points}, {target.data(), 1, 3, points},
                                        identity, 1));
}

TEST_CASE("points that only one scan shows do not pull the written pose aside") {
  const Sandbox sandbox;
  const std::string shared = scattered_scan(1, 0);
  // Each of these lies 0.5 beside a point of the target.
  const std::string beside = scattered_scan(1, 0.5);
  sandbox.write("source.xyz", shared + beside.substr(0, beside.find('\n', beside.size() / 4) + 1));
  sandbox.write("target.xyz", shared);
  const Result result = sandbox.tune({"run", "--plugin", "registration", "--backend", "cpu", "--input",
                                      "source.xyz", "--set", "target=target.xyz", "--output", "pose.txt"});
  CHECK_CONTAINS(result.err, "ICP went on with nearer matches");
  CHECK_CONTAINS(result.err, "does not prove it right");
  const PoseMatrix pose = parse_pose(sandbox.read("pose.txt"));
  CHECK(std::hypot(pose[3], pose[7], pose[11]) < 1e-4);
}

TEST_CASE("an alignment finds a far shift, and one without a match fails and leaves no pose") {
  const Sandbox sandbox;
  sandbox.write("source.xyz", scattered_scan(1, 0));
  sandbox.write("shifted.xyz", scattered_scan(1, 5'400'000));
  sandbox.write("other.xyz", scattered_scan(2, 0));
  const Words job{"run",     "--plugin",   "registration", "--backend", "cpu",
                  "--input", "source.xyz", "--output",     "pose.txt"};
  REQUIRE(sandbox.tune(job + as_settings("target=shifted.xyz")).status == 0);
  const PoseMatrix pose = parse_pose(sandbox.read("pose.txt"));
  CHECK(std::hypot(pose[3], pose[7] - 5'400'000, pose[11]) < 1e-4);

  // Every point has a match within that distance.
  const std::string earlier = sandbox.read("pose.txt");
  const Result lost = sandbox.tune(job + as_settings("target=other.xyz max_distance=50"));
  CHECK(lost.status == 1);
  CHECK_CONTAINS(lost.err, "found no match");
  CHECK(!exists(sandbox.path("pose.txt")));

  sandbox.write("pose.txt", "my notes\n");
  CHECK(sandbox.tune(job + as_settings("target=other.xyz")).status == 1);
  CHECK(sandbox.read("pose.txt.outdated") == earlier);
  CHECK(sandbox.read("pose.txt.outdated-2") == "my notes\n");

  sandbox.write("source.xyz", "x[mm] y[mm] z[mm]\n" + scattered_scan(1, 0));
  sandbox.write("metres.xyz", "x[m] y[m] z[m]\n" + scattered_scan(1, 0));
  CHECK_CONTAINS(sandbox.refusal(job + as_settings("target=metres.xyz")), "it is in mm, but");
}

TEST_CASE("every CPU configuration of registration passes on ties and awkward sizes") {
  pass_awkward_clouds({"--backend", "cpu", "--param", "queries_per_task=64"});
}

TEST_CASE("every CUDA configuration of registration passes on ties and awkward sizes", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "there is no GPU");
  pass_awkward_clouds({"--backend", "cuda", "--param", "block=32,256"});
}

TEST_CASE("registration's kernels are clean under compute-sanitizer", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "there is no GPU");
  for (const auto& [variant, settings] : {std::pair("variant=matrix", "op=knn channels=5"),
                                          {"variant=fused", "op=edges channels=67"},
                                          {"variant=index", "op=knn"},
                                          {"variant=index", "op=icp iterations=2"}}) {
    require_sanitized(Words{"--plugin", "registration", "--backend", "cuda", "--param", variant} +
                      as_settings("clouds=2 points=333") + as_settings(settings));
  }
}

TEST_CASE("the CPU aligns the LiDAR pair") {
  align_the_lidar_pair("cpu");
}

TEST_CASE("CUDA aligns the LiDAR pair", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "there is no GPU");
  align_the_lidar_pair("cuda");
}

TEST_CASE("the check of registration names each planted fault") {
  const Words plugin{"--plugin", test_plugin("broken_registration")};
  const Report report = Sandbox().report(
      plugin +
      Words{"--trials", "6", "--param", "fault=none,tf32,drops_a_point,repeats,unsorted,reversed_edges"} +
      as_settings("op=edges clouds=2 points=300"));
  CHECK(report.trial("fault", "none").status == Status::ok);
  CHECK_CONTAINS(report.trial("fault", "tf32").reason, "away, but another only");
  CHECK_CONTAINS(report.trial("fault", "drops_a_point").reason, "away, but another only");
  CHECK_CONTAINS(report.trial("fault", "repeats").reason, "is listed twice");
  CHECK_CONTAINS(report.trial("fault", "unsorted").reason, "cloud 0, point 7, neighbour 2");
  CHECK_CONTAINS(report.trial("fault", "reversed_edges").reason, "edges of cloud");

  const Report icp = Sandbox().report(plugin + Words{"--param", "fault=none,stale_matches"} +
                                      as_settings("op=icp clouds=1 points=300 iterations=5"));
  CHECK_CONTAINS(icp.trial("fault", "stale_matches").reason, "the pose of cloud 0 is off");
}

TEST_CASE("where targets tie, any choice among them passes and a wrong pose does not") {
  const Sandbox sandbox;
  const Report report = sandbox.report(
      Words{"--plugin", test_plugin("broken_registration"), "--trials", "6", "--param",
            "fault=none,first_of_ties,last_pose_shifted,last_pose_reset,last_pose_scaled,path_garbled"} +
      write_tied_scans(sandbox));
  CHECK(report.trial("fault", "none").status == Status::ok);
  const Trial& other = report.trial("fault", "first_of_ties");
  REQUIRE(other.status == Status::ok);
  CHECK(std::max(other.metrics.at("pose_error"), report.trial("fault", "none").metrics.at("pose_error")) >
        0.01);
  for (const char* fault : {"last_pose_shifted", "last_pose_reset"})
    CHECK_CONTAINS(report.trial("fault", fault).reason, "after iteration 8, and no choice");
  CHECK_CONTAINS(report.trial("fault", "last_pose_scaled").reason, "no rigid motion");
  CHECK_CONTAINS(report.trial("fault", "path_garbled").reason, "after iteration 1,");
}

TEST_CASE("scans of different sizes in map coordinates are aligned to a millimetre") {
  const Sandbox sandbox;
  const std::array origin{500'000.0, 5'400'000.0, 300.0};
  std::string source;
  std::string target;
  for (int i = 1; i <= 900; ++i) {
    const std::array at{10 * std::sin(1.7 * i), 10 * std::sin(i * i), 3 * std::cos(0.37 * i)};
    if (i % 3 != 0)
      source += fmt::format("{} {} {}\n0 0 0\n", origin[0] + at[0], origin[1] + at[1], origin[2] + at[2]);
    target +=
        fmt::format("{} {} {}\n", origin[0] + 0.1 + std::cos(0.01) * at[0] - std::sin(0.01) * at[1],
                    origin[1] + std::sin(0.01) * at[0] + std::cos(0.01) * at[1], origin[2] + at[2] - 0.05);
  }
  sandbox.write("source.xyz", source);
  sandbox.write("target.xyz", target);
  const Words job{"run", "--plugin", "registration", "--input", "source.xyz", "--output", "pose.txt"};
  REQUIRE(sandbox.tune(job + as_settings("target=target.xyz")).status == 0);
  const PoseMatrix pose = parse_pose(sandbox.read("pose.txt"));
  const std::array shift{0.1, 0.0, -0.05};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double* row = &pose.at(4 * axis);
    CHECK(std::abs(row[0] * origin[0] + row[1] * origin[1] + row[2] * origin[2] + row[3] - origin.at(axis) -
                   shift.at(axis)) < 1e-3);
  }
  CHECK(std::abs(pose[4] - std::sin(0.01)) < 1e-6);

  CHECK_CONTAINS(sandbox.refusal(job), "--set target=TARGET");
  const Result lost = sandbox.tune(job + as_settings("target=target.xyz max_distance=0.0001"));
  CHECK(lost.status == 1);
  CHECK_CONTAINS(lost.err, "no points of the scans are within 0.0001");
  sandbox.write("bad.xyz", "1 2 3\n4 five 6\n");
  CHECK_CONTAINS(sandbox.refusal(job + as_settings("target=bad.xyz")), "bad.xyz:2: y is 'five'");
}

}  // namespace tune::test
