// Makes a backend from its name.
#include <map>

#include "base/error.hpp"
#include "harness/worker/backends/backend.hpp"
#include "results/records/backends.hpp"

namespace tune {
namespace {

std::map<std::string_view, BackendFactory>& backend_factories() {
  static std::map<std::string_view, BackendFactory> factories;
  return factories;
}

}  // namespace

bool register_backend(std::string_view name, BackendFactory factory) noexcept {
  return backend_factories().emplace(name, factory).second;
}

std::unique_ptr<Backend> make_backend(std::string_view name, int device) {
  // The worker's part in such a launch is to wait, on the CPU.
  if (backend_traits(name).runs_outside_worker) name = cpu_backend().name;
  const auto found = backend_factories().find(name);
  if (found == backend_factories().end()) throw InputError("this build has no {} backend", name);
  return found->second(device);
}

}  // namespace tune
