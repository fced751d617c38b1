// Reads and writes the record of a program's written files.
#include "plugins/command/written_files.hpp"

#include <nlohmann/json.hpp>

#include "base/private_files.hpp"

namespace command {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WrittenFile, by_build, is_used, first_hash, last_stamp)

WrittenFiles::WrittenFiles(const std::filesystem::path& folder, const std::string& name)
    : record_(tune::private_folder("programs") / tune::hash_bytes((folder / name).string())) {
  if (!exists(record_)) return;
  try {
    files_ = nlohmann::json::from_cbor(tune::read_file(record_, UINT64_MAX));
  } catch (const nlohmann::json::exception&) {
    files_.clear();  // The next build makes the record anew.
  }
}

void WrittenFiles::save() const {
  std::string bytes;
  nlohmann::json::to_cbor(nlohmann::json(files_), bytes);
  tune::write_file_atomically(record_, bytes, {.is_private = true});
}

}  // namespace command
