// Tells the format of a trained model.
#include "plugins/splat/model_file.hpp"

#include "plugins/common/format_names.hpp"
#include "plugins/splat/files/dialects.hpp"

namespace splat {
namespace {

constexpr std::uintmax_t max_model_bytes = std::uintmax_t{8} << 30;

[[noreturn]] void refuse_model_format(const common::File& file) {
  const std::string extension = common::extension_of(file);
  std::string format(common::foreign_format(file));
  for (const char* known : {".spz", ".sog", ".ksplat", ".lcc"}) {
    if (extension == known) format = "a " + extension + " model";
  }
  if (!format.empty()) format = ", but " + format;
  common::refuse(file.name, "it is not a PLY file{}; convert the model to the standard PLY", format);
}

// Some trainers say in the header how the model is meant to be seen.
void note_comments(const common::Ply& ply, const std::string& name, ModelFile& model) {
  for (const std::string& comment : ply.comments()) {
    if (comment == "splatrendermode: mip")
      model.notes.push_back(name +
                            ": it was trained with antialiasing, so small Gaussians are drawn too opaque");
    if (comment == "vertical axis: z")
      model.notes.push_back(name + ": its vertical axis is z, which is upright with up=0,0,1");
  }
}

}  // namespace

ModelFile parse_model(const common::File& file, int most_coefficients) {
  if (!common::is_ply(file.bytes)) {
    if (common::extension_of(file) != ".splat") refuse_model_format(file);
    return read_splat_records(file);
  }
  const common::Ply ply(file);
  const auto read = ply.vertices().has("packed_position") ? read_compressed_ply : read_plain_ply;
  ModelFile model = read(ply, file.name, most_coefficients);
  note_comments(ply, file.name, model);
  return model;
}

ModelFile read_model(const std::filesystem::path& path, int most_coefficients) {
  return parse_model(common::load_file(path, max_model_bytes), most_coefficients);
}

}  // namespace splat
