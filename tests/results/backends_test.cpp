// The traits of backends.
#include "results/records/backends.hpp"

#include "tests/support/catch.hpp"

namespace tune::test {

TEST_CASE("a backend's launches run in exactly one place and an unknown backend's in none") {
  const auto places = [](const BackendTraits& backend) {
    return int{backend.has_device} + int{backend.runs_on_cpu} + int{backend.runs_outside_worker};
  };
  for (const BackendTraits& backend : all_backends()) {
    CHECK(places(backend) == 1);
    CHECK(&backend_traits(backend.name) == &backend);
  }
  for (const char* name : {"", "hip"}) {
    CHECK(places(backend_traits(name)) == 0);
    CHECK(backend_traits(name).name.empty());
  }
  CHECK(std::string(cpu_backend().name) == "cpu");
  CHECK(std::string(gpu_backend().name) == "cuda");
}

}  // namespace tune::test
