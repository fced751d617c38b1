// Keeps the state in the workspace as CBOR, which unlike JSON text carries paths that are not UTF-8.
#include "plugins/command/run_state.hpp"

#include <nlohmann/json.hpp>

namespace command {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BuildRecord, failures, failure, in_tree, has_other_steps, other_variables,
                                   made_private_products)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CommaEvidence, grouping, decimal)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunState, source_digest, source_hashes, builds, last_build,
                                   last_steps_hash, last_variable_hashes, products, has_private_build,
                                   builds_take_turns, unprobed, read, written, created, leftovers, foreign,
                                   created_folders, fruitless_probes, tests, tests_take_turns, has_launched,
                                   benchmarks, commas, metric_units, check_is_tested, check_has_refused,
                                   unchecked_outputs, stdout_is_unchecked, varying_lines, undeclared_outputs,
                                   has_other_evidence, default_values)

RunState RunState::load(const std::filesystem::path& workspace) {
  if (!exists(workspace / "state")) return {};
  return nlohmann::json::from_cbor(tune::read_file(workspace / "state", UINT64_MAX));
}

void RunState::save(const std::filesystem::path& workspace) const {
  std::string bytes;
  nlohmann::json::to_cbor(nlohmann::json(*this), bytes);
  tune::write_file_atomically(workspace / "state", bytes);
}

}  // namespace command
