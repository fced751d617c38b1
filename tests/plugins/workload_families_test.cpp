// The built-in workloads on their families of values and their awkward sizes.
#include "tests/support/catch.hpp"
#include "tests/support/instances.hpp"

namespace tune::test {
namespace {

void pass_every_instance(const char* plugin, const Values& settings, std::size_t families,
                         int awkward_sizes) {
  InstanceWorker worker(find_plugin(plugin), settings);
  const Declaration declaration = worker.open();
  REQUIRE(declaration.families.size() == families);
  REQUIRE(declaration.awkward_sizes == awkward_sizes);
  std::vector<Instance> instances;
  for (int family = 1; std::cmp_less_equal(family, families); ++family)
    instances.push_back({.family = family});
  for (int size = 1; size <= awkward_sizes; ++size) instances.push_back({.awkward = size});
  for (const Instance& instance : instances) {
    INFO(plugin << ", family " << instance.family << ", awkward size " << instance.awkward);
    REQUIRE(worker.prepare(instance).empty());
    for (const VariantInfo& variant : declaration.variants) {
      if (variant.backend != "cpu") continue;
      Configuration config{.backend = variant.backend, .variant = variant.name};
      for (const Parameter& parameter : variant.parameters)
        config.parameters[parameter.name] = parameter.values.front();
      const std::string failure = worker.failure_of(config, instance);
      INFO(variant.name << ": " << failure);
      CHECK(failure.empty());
    }
  }
}

}  // namespace

TEST_CASE("families: every CPU variant of the built-in workloads passes on all of theirs") {
  pass_every_instance("vector", {{"n", 3000}}, 7, 3);
  pass_every_instance("cholesky", {{"n", 24}, {"batch", 20}}, 3, 2);
  pass_every_instance("registration", {{"op", "edges"}, {"clouds", 2}, {"points", 300}}, 3, 2);
  pass_every_instance("som", {{"rows", 6}, {"columns", 7}, {"samples", 700}, {"epochs", 3}}, 2, 2);
}

}  // namespace tune::test
