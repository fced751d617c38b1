// Keeps a small private file for each run of this user's.
#include "tuner/setup/own_runs.hpp"

#include "base/files.hpp"
#include "base/private_files.hpp"
#include "results/records/json_codec.hpp"
#include "results/store/identity.hpp"

namespace tune {
namespace {

constexpr std::uint64_t max_record_bytes = 16 << 20;

// The id comes from a run file, so it must not choose the path.
std::filesystem::path record_of(const Header& header) {
  return private_folder("runs") / (hash_bytes(header.id) + ".json");
}

}  // namespace

void remember_own_run(const Header& header, OwnRun run) {
  run.host_id = host_id(header);
  run.problem_hash = header.problem_hash;
  write_file_atomically(record_of(header), dump_line(encode(run)) + '\n', {.is_private = true});
}

std::optional<OwnRun> find_own_run(const Header& header) {
  std::error_code missing;
  if (header.id.empty() || !exists(record_of(header), missing)) return std::nullopt;
  OwnRun run;
  decode(parse_json(read_file(record_of(header), max_record_bytes)), run);
  if (run.host_id != host_id(header) || run.problem_hash != header.problem_hash) return std::nullopt;
  return run;
}

}  // namespace tune
