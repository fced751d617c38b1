// Parses cameras.txt, images.txt and points3D.txt.
#include "plugins/stereo/files/model.hpp"

namespace stereo {
namespace {

void parse_text_cameras(const File& file, ModelBuilder& builder) {
  Lines line(file);
  while (line.next()) {
    const std::int64_t id = line.integer("camera id");
    std::vector<double> parameters(ModelBuilder::parameter_count(line.place(), line.word("camera model")));
    const std::int64_t width = line.integer("width");
    const std::int64_t height = line.integer("height");
    for (double& parameter : parameters) parameter = line.number("camera parameter");
    if (!line.rest().empty())
      refuse(line.place(), "the camera has more than its model's {} parameters", parameters.size());
    builder.add_camera(line.place(), id, width, height, parameters);
  }
}

// An image's line is followed by one of features, which may be empty and which people who write poses by
// hand leave out. Features are triples of numbers; an image's line has ten words or ends in a name.
bool lists_features(std::string_view line) {
  return line.find_first_not_of("0123456789+-.eE \t") == std::string_view::npos &&
         split_list(line, " \t").size() % 3 == 0;
}

void parse_text_images(const File& file, ModelBuilder& builder) {
  bool after_image = false;
  Lines line(file);
  while (line.next()) {
    if (after_image && lists_features(line.rest())) {
      after_image = false;
      continue;
    }
    const std::int64_t id = line.integer("image id");
    std::array<double, 7> pose{};
    for (double& value : pose) value = line.number("pose");
    const std::int64_t camera = line.integer("camera id");
    if (line.rest().empty()) refuse(line.place(), "the line ends before the image's name");
    builder.add_image(line.place(), id, pose, camera, std::string(line.rest()));
    after_image = true;
  }
}

void parse_text_points(const File& file, ModelBuilder& builder) {
  std::vector<std::int64_t> images;
  Lines line(file);
  while (line.next()) {
    line.integer("point id");
    const Vector position{line.number("x"), line.number("y"), line.number("z")};
    for (const char* unused : {"red", "green", "blue", "error"}) line.word(unused);
    images.clear();
    while (!line.rest().empty()) {
      images.push_back(line.integer("image id"));
      line.integer("feature index");
    }
    if (const std::string problem = builder.add_point(position, images); !problem.empty())
      refuse(line.place(), "{}", problem);
  }
}

}  // namespace

Model parse_text_model(const ModelFiles& files) {
  ModelBuilder builder;
  parse_text_cameras(files.cameras, builder);
  parse_text_images(files.images, builder);
  parse_text_points(files.points, builder);
  return std::move(builder).finish(files.images.name);
}

}  // namespace stereo
