// Spreads the searches and the other steps over Kokkos's threads.
#include "plugins/registration/cpu/variants.hpp"

#include <tune/kokkos.hpp>

#include <algorithm>

#include "plugins/common/tasks.hpp"
#include "plugins/registration/cpu/lanes.hpp"
#include "plugins/registration/kd_tree.hpp"
#include "plugins/registration/launch.hpp"

namespace registration {
namespace {

// Points in one task.
constexpr int fit_points = 4096;
constexpr int gather_points = 512;
constexpr int nanoflann_points = 256;

// Calls `body(cloud, first, end)` for chunks of every cloud.
template <class Body>
void for_each_chunk(const Clouds& clouds, int chunk_size, const Body& body) {
  const std::size_t chunks = common::ceil_div(clouds.points, chunk_size);
  common::for_each_task(chunks * clouds.count, [&](std::size_t task, std::size_t /*thread*/) {
    const int first = static_cast<int>(task % chunks) * chunk_size;
    body(static_cast<int>(task / chunks), first, std::min(clouds.points, first + chunk_size));
  });
}

void gather_edges(const tune::Trial& /*trial*/, const Search& search, float* edges) {
  const Clouds& clouds = search.queries;
  const std::size_t k = search.k;
  const std::size_t edge_count = clouds.points * k;
  for_each_chunk(clouds, gather_points, [&](int cloud, int first, int end) {
    for (int channel = 0; channel < clouds.channels; ++channel) {
      const float* values = clouds.row(cloud, channel);
      float* differences =
          edges + (2 * static_cast<std::size_t>(cloud) * clouds.channels + channel) * edge_count;
      for (int point = first; point < end; ++point) {
        const std::int32_t* neighbours = search.result(cloud, point);
        const float centre = values[point];
        for (std::size_t rank = 0; rank < k; ++rank)
          differences[point * k + rank] = values[neighbours[rank]] - centre;
        std::fill_n(differences + clouds.channels * edge_count + point * k, k, centre);
      }
    }
  });
}

// The chunks' sums are added in order, so that the thread count changes no result.
void fit_poses(const Alignment& alignment, MatchSums* partial_sums) {
  const Search& search = alignment.search;
  const std::size_t chunks = common::ceil_div(search.queries.points, fit_points);
  for_each_chunk(search.queries, fit_points, [&](int cloud, int first, int end) {
    MatchSums matches;
    for (int i = first; i < end; ++i) alignment.add_match(cloud, i, matches);
    partial_sums[cloud * chunks + first / fit_points] = matches;
  });
  for (int cloud = 0; cloud < search.queries.count; ++cloud) {
    MatchSums all;
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
      for (int i = 0; i < MatchSums::size; ++i) all[i] += partial_sums[cloud * chunks + chunk][i];
    }
    fit_pose(all, alignment.poses + cloud * pose_size);
  }
}

tune::Launch cpu_launch(tune::Trial& setup, const Workload& workload, const Searcher& searcher) {
  auto* partial_sums = setup.scratch<MatchSums>(
      "sums", static_cast<std::size_t>(workload.clouds) * common::ceil_div(workload.points, fit_points));
  const auto move_sources = [=](const tune::Trial& /*trial*/, const Alignment& alignment, bool start) {
    if (start) {
      for (int cloud = 0; cloud < alignment.sources.count; ++cloud)
        set_identity(alignment.poses + cloud * pose_size);
    } else {
      fit_poses(alignment, partial_sums);
    }
    for (int cloud = 0; cloud < alignment.sources.count; ++cloud) {
      for (int i = 0; i < pose_size; ++i) alignment.record(cloud, i, alignment.poses[cloud * pose_size + i]);
    }
    for_each_chunk(alignment.sources, fit_points, [&](int cloud, int first, int end) {
      for (int i = first; i < end; ++i) alignment.move(cloud, i, alignment.poses + cloud * pose_size);
    });
  };
  return make_launch(setup, workload, workload.clouds, searcher,
                     {.gather_edges = gather_edges, .move_sources = move_sources});
}

// A task builds one cloud's index. It sorts words that hold a point's Hilbert key above its index.
void build_index(const Clouds& clouds, const Index& index, std::uint64_t* all_keys) {
  common::for_each_long_task(clouds.count, [&](std::size_t task) {
    const auto cloud = static_cast<int>(task);
    Box bounds;
    for (int i = 0; i < clouds.points; ++i) {
      const Point point = point_of(clouds, cloud, i);
      bounds.include({point, point});
    }
    const std::span keys(all_keys + task * clouds.points, clouds.points);
    const int bits = hilbert_bits(clouds.points);
    for (int i = 0; i < clouds.points; ++i)
      keys[i] = std::uint64_t{hilbert_key(point_of(clouds, cloud, i), bounds, bits)} << 32 | i;
    std::ranges::sort(keys);
    Point* points = index.points_of(cloud);
    Box* boxes = index.boxes_of(cloud);
    std::fill(points + clouds.points, points + index.leaves * index.leaf_size, padding_point());
    std::fill_n(boxes, index.leaves + index.branches(), Box());
    for (int i = 0; i < clouds.points; ++i) {
      points[i] = point_of(clouds, cloud, static_cast<int>(keys[i] & INT32_MAX));
      boxes[i / index.leaf_size].include({points[i], points[i]});
    }
    for (int leaf = 0; leaf < index.leaves; ++leaf)
      boxes[index.leaves + leaf / leaves_per_branch].include(boxes[leaf]);
  });
}

tune::Launch prepare_index(tune::Trial& setup, const Workload& workload) {
  const int leaf = setup.parameter("leaf");
  const int per_task = setup.parameter("queries_per_task");
  const Index targets = make_index(setup, "target", workload.clouds, workload.target_points, leaf);
  Index queries = targets;
  if (workload.op == Op::icp) queries = make_index(setup, "source", workload.clouds, workload.points, leaf);
  auto* keys = setup.scratch<std::uint64_t>(
      "keys", static_cast<std::size_t>(workload.clouds) * std::max(workload.points, workload.target_points));
  return cpu_launch(setup, workload, [=](tune::Trial& trial, const Search& search) {
    trial.step("index");
    if (!search.warm_start) {
      build_index(search.targets, targets, keys);
      if (!search.is_self_search()) build_index(search.queries, queries, keys);
    }
    trial.step("search");
    for_each_chunk(search.queries, per_task, [&](int cloud, int first, int end) {
      search_index(search, queries, targets, cloud, first, end);
    });
  });
}

tune::Launch prepare_tiled(tune::Trial& setup, const Workload& workload) {
  const int tile = setup.parameter("tile");
  const int per_task = setup.parameter("queries_per_task");
  return cpu_launch(setup, workload, [=](tune::Trial& trial, const Search& search) {
    trial.step("search");
    for_each_chunk(search.queries, per_task,
                   [&](int cloud, int first, int end) { search_all(search, cloud, first, end, tile); });
  });
}

tune::Launch prepare_nanoflann(tune::Trial& setup, const Workload& workload) {
  const auto leaf = setup.parameter<std::size_t>("leaf");
  return cpu_launch(setup, workload, [=](tune::Trial& trial, const Search& search) {
    trial.step("index");
    std::vector<std::optional<KdTree<float>>> trees(search.targets.count);
    common::for_each_long_task(trees.size(), [&](std::size_t cloud) {
      trees[cloud].emplace(search.targets, static_cast<int>(cloud), leaf);
    });
    trial.step("search");
    for_each_chunk(search.queries, nanoflann_points, [&](int cloud, int first, int end) {
      std::array<float, max_neighbours> distances{};
      for (int i = first; i < end; ++i) {
        const Point query = point_of(search.queries, cloud, i);
        trees[cloud]->find({query.x, query.y, query.z}, search.k,
                           reinterpret_cast<std::uint32_t*>(search.result(cloud, i)), distances.data());
      }
    });
  });
}

}  // namespace

void add_cpu_variants(tune::Problem& problem, const Workload& workload) {
  const auto with = [&](auto prepare) {
    return [=](tune::Trial& setup) { return prepare(setup, workload); };
  };
  // ICP's reference uses nanoflann, so no ICP variant may.
  if (workload.channels == 3 && workload.op != Op::icp)
    tune::kokkos_variant(problem, "nanoflann")
        .parameter("leaf", {10, 20, 40})
        .prepare(with(prepare_nanoflann));
  if (workload.channels == 3) {
    tune::kokkos_variant(problem, "index")
        .parameter("leaf", {16, 8, 32})
        .parameter("queries_per_task", {256, 64, 1024})
        .prepare(with(prepare_index));
  }
  tune::kokkos_variant(problem, "tiled")
      .parameter("tile", {8, 4})
      .parameter("queries_per_task", {256, 64, 1024})
      .prepare(with(prepare_tiled));
}

}  // namespace registration
