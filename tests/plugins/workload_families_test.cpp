// The built-in workloads on their families of values and their awkward sizes.
#include "tests/support/catch.hpp"
#include "tests/support/instances.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

void pass_every_instance(const std::string& backend, const char* plugin, const Values& settings,
                         std::size_t families, int awkward_sizes) {
  InstanceWorker worker(find_plugin(plugin), settings);
  if (backend == "cuda") worker.use_gpu();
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
      if (variant.backend != backend) continue;
      Configuration config{.backend = variant.backend, .variant = variant.name};
      for (const Parameter& parameter : variant.parameters)
        config.parameters[parameter.name] = parameter.values.front();
      const std::string failure = worker.failure_of(config, instance);
      INFO(variant.name << ": " << failure);
      CHECK(failure.empty());
    }
  }
}

void pass_every_workload(const std::string& backend) {
  pass_every_instance(backend, "vector", {{"n", 3000}}, 7, 3);
  pass_every_instance(backend, "cholesky", {{"n", 24}, {"batch", 20}}, 3, 2);
  pass_every_instance(backend, "registration", {{"op", "edges"}, {"clouds", 2}, {"points", 300}}, 3, 2);
  pass_every_instance(backend, "som", {{"rows", 6}, {"columns", 7}, {"samples", 700}, {"epochs", 3}}, 2, 2);
}

}  // namespace

TEST_CASE("families: every CPU variant of the built-in workloads passes on all of theirs") {
  pass_every_workload("cpu");
}

TEST_CASE("families: every CUDA variant of the built-in workloads passes on all of theirs", "[gpu]") {
  SKIP_UNLESS(has_gpu(), "there is no GPU");
  pass_every_workload("cuda");
}

}  // namespace tune::test
