// Picks among the defaults that the client has worked out from the constraints.
#include "harness/worker/abi/defaults.hpp"

#include "base/error.hpp"
#include "results/records/backends.hpp"

namespace tune {
namespace {

Configuration with_first_values(const VariantInfo& variant) {
  Configuration config{.backend = variant.backend, .variant = variant.name};
  for (const Parameter& parameter : variant.parameters)
    config.parameters[parameter.name] = parameter.values.front();
  return config;
}

std::optional<Configuration> first_default(const Host& host, std::int32_t wanted) {
  const std::vector<VariantInfo>& variants = host.instance->declaration.variants;
  std::vector<Configuration> defaults = host.problem.defaults;
  std::ranges::transform(variants, std::back_inserter(defaults), with_first_values);
  for (const Configuration& config : defaults) {
    const auto variant = std::ranges::find_if(variants, [&](const VariantInfo& one) {
      return one.backend == config.backend && one.name == config.variant;
    });
    if (variant == variants.end()) continue;
    const bool is_wanted = wanted < 0 ? !variant->reference_only : variant - variants.begin() == wanted;
    const bool lacks_device = backend_traits(config.backend).has_device && host.problem.device_uuid.empty();
    if (is_wanted && !lacks_device) return config;
  }
  return std::nullopt;
}

}  // namespace

Configuration default_configuration(const Host& host, std::int32_t wanted) {
  std::optional<Configuration> config = first_default(host, wanted);
  if (!config) throw InputError("the variant that gives the plugin's reference cannot run here");
  if (wanted >= 0 && host.instance->declaration.variants[static_cast<std::size_t>(wanted)].reference_only)
    config->parameters.merge(first_default(host, -1).value_or(Configuration{}).parameters);
  return *config;
}

}  // namespace tune
