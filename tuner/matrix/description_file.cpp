// Writes and reads a cell's description as JSON.
#include "tuner/matrix/description_file.hpp"

#include "base/files.hpp"
#include "results/records/json_codec.hpp"

namespace tune {

std::string description_text(const CellDescription& description) {
  return dump_line(encode(description));
}

void read_description(const std::filesystem::path& path, Options& options) {
  constexpr std::uint64_t max_bytes = 16 << 20;
  CellDescription description;
  decode(parse_json(read_file(path, max_bytes)), description);
  options.config_file = description.config_file;
  options.matrix_file = description.matrix_file;
  options.matrix_problem = description.matrix_problem;
  for (const auto& [name, text] : description.settings)
    options.settings.push_back(
        {.name = name, .values = {text}, .origin = description.config_file, .json = text, .has_types = true});
}

}  // namespace tune
