// Keeps the state in the workspace as CBOR, which unlike JSON text carries paths that are not UTF-8.
#include "plugins/command/run_state.hpp"

#include <nlohmann/json.hpp>

namespace command {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(BuildRecord, failures, failure, in_tree)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CommaEvidence, grouping, decimal)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunState, source_digest, source_hashes, builds, last_build, products, read,
                                   written, created, leftovers, foreign, commas, check_is_tested,
                                   unchecked_outputs)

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
