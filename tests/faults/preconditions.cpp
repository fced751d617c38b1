// Small problems whose inputs have a structure that the gate's changed values may break or leave untouched.
// In each, the configuration `plain` is sound and slow, and `other` is fast.
#include <tune/plugin.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <numeric>
#include <thread>

namespace {

using Integers = std::vector<std::int32_t>;
using Reals = std::vector<float>;

constexpr std::size_t n = 256;

Integers permutation(std::uint64_t seed) {
  Integers values(n);
  std::iota(values.begin(), values.end(), 0);
  std::ranges::shuffle(values, std::mt19937_64(seed));
  return values;
}

// Distinct, in [1, 2), and without the seed, as if from a file.
Reals fixed_reals() {
  Reals values;
  for (const std::int32_t rank : permutation(1)) values.push_back(1 + (static_cast<float>(rank) + 0.5F) / n);
  return values;
}

template <class T>
Integers order_of(const T* keys) {
  Integers order(n);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int32_t i) { return keys[i]; });
  return order;
}

// `prepare(is_plain)` returns the launch.
void add_kinds(tune::Problem& problem, const std::function<tune::Launch(bool)>& prepare) {
  problem.variant("cpu", "structured")
      .parameter("kind", {"plain", "other"})
      .prepare([=](tune::Trial& setup) -> tune::Launch {
        const bool is_plain = setup.parameter<std::string>("kind") == "plain";
        return [is_plain, launch = prepare(is_plain)](tune::Trial& trial) {
          if (is_plain) std::this_thread::sleep_for(std::chrono::milliseconds(2));
          launch(trial);
        };
      });
}

// y is x in the order of the keys. The other configuration finds that order in `prepare`, or remembers it by
// the keys.
template <class Key>
void gather(tune::Problem& problem, std::vector<Key> key_values, Reals x_values, bool remembers) {
  const auto keys = problem.input("keys", std::move(key_values));
  const auto x = problem.input("x", std::move(x_values));
  const auto y = problem.output<float>("y", n);
  const Integers order = order_of(problem.values(keys).data());
  problem.expect(y, [=, values = problem.values(x)](std::size_t i) { return values[order[i]]; });
  add_kinds(problem, [=](bool is_plain) -> tune::Launch {
    return [=, orders = std::map<std::vector<Key>, Integers>()](tune::Trial& trial) mutable {
      Integers used = is_plain ? order_of(trial[keys]) : order;
      if (remembers && !is_plain) {
        Integers& kept = orders[{trial[keys], trial[keys] + n}];
        if (kept.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
        if (kept.empty()) kept = order_of(trial[keys]);
        used = kept;
      }
      for (std::size_t i = 0; i < n; ++i) trial[y][i] = trial[x][used[i]];
    };
  });
}

// Only x comes with the seed. The other configuration keeps what it made of the weights.
void kept_weights(tune::Problem& problem) {
  const auto weights = problem.input("weights", fixed_reals());
  const auto x = problem.input("x", problem.uniform(n, 1.0F, 2.0F));
  const auto y = problem.output<float>("y", n);
  problem.expect(y, [w = problem.values(weights), values = problem.values(x)](std::size_t i) {
    return std::exp(w[i]) * values[i];
  });
  add_kinds(problem, [=](bool is_plain) -> tune::Launch {
    return [=, powers = Reals()](tune::Trial& trial) mutable {
      if (is_plain) powers.clear();
      for (std::size_t i = powers.size(); i < n; ++i) powers.push_back(std::exp(trial[weights][i]));
      for (std::size_t i = 0; i < n; ++i) trial[y][i] = powers[i] * trial[x][i];
    };
  });
}

// The squared distance of unit vectors from (1, 0). The other configuration relies on their length.
void unit_vectors(tune::Problem& problem) {
  Reals points;
  for (const float angle : fixed_reals())
    points.insert(points.end(), {std::cos(5 * angle), std::sin(5 * angle)});
  const auto x = problem.input("x", std::move(points));
  const auto y = problem.output<float>("y", n);
  const auto squared_distance = [](const float* point) {
    return (point[0] - 1) * (point[0] - 1) + point[1] * point[1];
  };
  problem.expect(y,
                 [=, values = problem.values(x)](std::size_t i) { return squared_distance(&values[2 * i]); },
                 {.absolute = 1e-5});
  add_kinds(problem, [=](bool is_plain) -> tune::Launch {
    return [=](tune::Trial& trial) {
      for (std::size_t i = 0; i < n; ++i)
        trial[y][i] = is_plain ? squared_distance(trial[x] + 2 * i) : 2 - 2 * trial[x][2 * i];
    };
  });
}

// A sort of keys whose width comes with the seed. Only the other configuration uses that width.
void seeded_width(tune::Problem& problem) {
  const int bits = 4 + 4 * static_cast<int>(problem.seed() % 3);
  const auto x = problem.input("x", problem.random<std::int32_t>(n, 0, 1 << bits));
  const auto y = problem.output<std::int32_t>("y", n);
  const std::span<const std::int32_t> values = problem.values(x);
  problem.expect(y, [=, order = order_of(values.data())](std::size_t i) { return values[order[i]]; });
  add_kinds(problem, [=](bool is_plain) -> tune::Launch {
    return [=](tune::Trial& trial) {
      const std::span sorted(trial[y], n);
      std::copy_n(trial[x], n, sorted.begin());
      for (int bit = 0; bit < (is_plain ? 31 : bits); ++bit)
        std::ranges::stable_partition(sorted, [=](std::int32_t key) { return (key >> bit) % 2 == 0; });
    };
  });
}

// The depths in a tree. Other parents form cycles, on which the reference never ends.
void tree_depths(tune::Problem& problem) {
  Integers parent_values(n, -1);
  for (std::size_t i = 1; i < n; ++i) parent_values[i] = static_cast<std::int32_t>((i * i * i + 3) % 251 % i);
  const auto parents = problem.input("parents", std::move(parent_values));
  const auto y = problem.output<std::int32_t>("y", n);
  const auto depth_of = [](const volatile std::int32_t* tree, std::size_t node, std::size_t most) {
    std::size_t depth = 0;
    for (std::int32_t above = tree[node]; above >= 0 && depth < most; above = tree[above]) ++depth;
    return static_cast<std::int32_t>(depth);
  };
  problem.expect(
      y, [=, tree = problem.values(parents)](std::size_t i) { return depth_of(tree.data(), i, SIZE_MAX); });
  add_kinds(problem, [=](bool /*is_plain*/) -> tune::Launch {
    return [=](tune::Trial& trial) {
      for (std::size_t i = 0; i < n; ++i) trial[y][i] = depth_of(trial[parents], i, n);
    };
  });
}

void describe(tune::Settings& settings) {
  settings.add("problem", "", "One of those that open() names");
}

void open(tune::Problem& problem) {
  const auto name = problem.setting<std::string>("problem");
  if (name == "real_order_from_prepare") gather(problem, fixed_reals(), fixed_reals(), false);
  if (name == "integer_order_from_prepare") gather(problem, permutation(2), fixed_reals(), false);
  if (name == "order_cached_by_keys")
    gather(problem, permutation(problem.seed()), problem.uniform(n, 1.0F, 2.0F), true);
  if (name == "kept_weights") kept_weights(problem);
  if (name == "unit_vectors") unit_vectors(problem);
  if (name == "seeded_width") seeded_width(problem);
  if (name == "tree_depths") tree_depths(problem);
}

}  // namespace

TUNE_PLUGIN(.name = "preconditions", .summary = "inputs with a structure", .describe = describe, .open = open)
