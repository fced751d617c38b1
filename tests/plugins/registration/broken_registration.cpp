// A plain search, sound and with faults that the registration plugin's check must catch.
#include <tune/plugin.hpp>

#include <algorithm>

#include "plugins/registration/launch.hpp"
#include "plugins/registration/settings.hpp"

namespace registration {
namespace {

// Keeps 11 bits, as TF32 does.
double coarse(float value) {
  const float spread = value * 8193;
  return spread - (spread - value);
}

double distance(const Search& search, int cloud, int query, int target, bool tf32) {
  double sum = 0;
  for (int channel = 0; channel < search.queries.channels; ++channel) {
    const float a = search.queries.row(cloud, channel)[query];
    const float b = search.targets.row(cloud, channel)[target];
    sum += double{a} * a + double{b} * b - 2 * (tf32 ? coarse(a) * coarse(b) : double{a} * b);
  }
  return sum;
}

void search_plainly(tune::Trial& trial, const Search& search) {
  const auto fault = trial.parameter<std::string>("fault");
  if (fault == "stale_matches" && search.warm_start) return;
  const int targets = search.targets.points - (fault == "drops_a_point" ? 1 : 0);
  // Of equally near targets it takes the last, or else the first. Both are sound.
  const int order = fault == "first_of_ties" ? 1 : -1;
  std::vector<std::pair<double, int>> all(targets);
  for (int row = 0; row < search.queries.count * search.queries.points; ++row) {
    const int cloud = row / search.queries.points;
    const int query = row % search.queries.points;
    for (int target = 0; target < targets; ++target)
      all[target] = {distance(search, cloud, query, target, fault == "tf32"), order * target};
    std::ranges::partial_sort(all, all.begin() + search.k);
    for (int rank = 0; rank < search.k; ++rank) search.result(cloud, query)[rank] = order * all[rank].second;
  }
  if (fault == "repeats") search.result(0, 7)[3] = search.result(0, 7)[2];
  if (fault == "unsorted") std::swap(search.result(0, 7)[3], search.result(0, 7)[2]);
}

void gather_plainly(const tune::Trial& trial, const Search& search, float* edges) {
  const Clouds& clouds = search.queries;
  const float sign = trial.parameter<std::string>("fault") == "reversed_edges" ? -1 : 1;
  for (int plane = 0; plane < 2 * clouds.count * clouds.channels; ++plane) {
    const int cloud = plane / (2 * clouds.channels);
    const float* values = clouds.row(cloud, plane % clouds.channels);
    for (int edge = 0; edge < clouds.points * search.k; ++edge) {
      const float own = values[edge / search.k];
      *edges++ =
          plane / clouds.channels % 2 == 1 ? own : sign * (values[search.result(cloud, 0)[edge]] - own);
    }
  }
}

void move_plainly(const tune::Trial& trial, const Alignment& alignment, bool start) {
  const auto fault = trial.parameter<std::string>("fault");
  for (int cloud = 0; cloud < alignment.sources.count; ++cloud) {
    double* pose = alignment.poses + cloud * pose_size;
    MatchSums matches;
    for (int i = 0; !start && i < alignment.sources.points; ++i) alignment.add_match(cloud, i, matches);
    start ? set_identity(pose) : fit_pose(matches, pose);
    const bool is_last = alignment.path == nullptr;
    if (fault == "last_pose_shifted" && is_last) pose[3] += 0.01;
    if (fault == "last_pose_reset" && is_last) set_identity(pose);
    for (int i = 0; i < pose_size; ++i) {
      if (fault == "last_pose_scaled" && is_last) pose[i] *= 1.04;
      alignment.record(cloud, i, fault == "path_garbled" && !start && i == 3 ? 1e300 : pose[i]);
    }
    for (int i = 0; i < alignment.sources.points; ++i) alignment.move(cloud, i, pose);
  }
}

void open(tune::Problem& problem) {
  const Workload workload = load_workload(problem);
  problem.variant("cpu", "plain")
      .parameter("fault", {"none", "tf32", "drops_a_point", "repeats", "unsorted", "reversed_edges",
                           "stale_matches", "last_pose_shifted", "last_pose_reset", "last_pose_scaled",
                           "path_garbled", "first_of_ties"})
      .prepare([=](tune::Trial& setup) {
        return make_launch(setup, workload, 1, search_plainly, {gather_plainly, move_plainly});
      });
}

}  // namespace
}  // namespace registration

TUNE_PLUGIN(.name = "broken_registration", .summary = "registration with planted faults",
            .describe = registration::describe, .open = registration::open)
