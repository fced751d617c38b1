// The settings, and the model and cameras that they describe.
#include "plugins/splat/settings.hpp"

#include "base/text.hpp"
#include "base/units.hpp"
#include "plugins/splat/cameras.hpp"
#include "plugins/splat/model_file.hpp"
#include "plugins/splat/synthetic.hpp"

namespace splat {
namespace {

constexpr int max_side = 16384;
constexpr double max_photo_bytes = 0x1p36;
constexpr double max_coordinate = 1e9;
constexpr double least_length = 1e-9;

// The awkward problem: odd sizes that no tile divides, and small enough that the reference follows all of a
// training.
constexpr int awkward_width = 203;
constexpr int awkward_height = 117;
constexpr int max_awkward_gaussians = 9000;
constexpr int max_awkward_views = 11;

Coordinates read_coordinates(const tune::Stage& stage, const char* name) {
  const auto text = stage.setting<std::string>(name);
  const std::vector<std::string> parts = tune::split_list(text, ", []()");
  Coordinates coordinates{};
  for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
    coordinates.at(axis) = NAN;
    if (parts.size() == coordinates.size())
      coordinates.at(axis) = tune::parse_any_number(parts[axis]).value_or(NAN);
    if (!(std::abs(coordinates.at(axis)) <= max_coordinate))
      common::refuse(name, "'{}' is not three numbers of at most 1e9, such as 0,-1,2.5", text);
  }
  return coordinates;
}

Viewpoint read_viewpoint(const tune::Stage& stage, bool generated) {
  Viewpoint viewpoint;
  if (!stage.setting<std::string>("camera").empty()) viewpoint.position = read_coordinates(stage, "camera");
  if (!stage.setting<std::string>("look_at").empty()) viewpoint.target = read_coordinates(stage, "look_at");
  viewpoint.up = read_coordinates(stage, "up");
  if (viewpoint.up == Coordinates{}) common::refuse("up", "0,0,0 is no direction");
  if (generated && !viewpoint.position) viewpoint.position = Coordinates{0, 0, 0};
  if (generated && !viewpoint.target) viewpoint.target = Coordinates{0, 0, 6};
  Camera& intrinsics = viewpoint.intrinsics;
  const auto given_or = [&]<class T>(const char* name, T fallback) {
    return stage.setting<T>(name) > 0 ? stage.setting<T>(name) : fallback;
  };
  intrinsics.width = given_or("width", generated ? 480 : 1920);
  intrinsics.height = given_or("height", common::ceil_div(9 * intrinsics.width, 16));
  intrinsics.focal = given_or("focal", 0.625F * static_cast<float>(intrinsics.width));
  intrinsics.near = stage.setting<float>("near");
  return viewpoint;
}

}  // namespace

void describe(tune::Settings& settings) {
  settings.input("A trained model as PLY or .splat, in place of a generated one");
  settings.add_not_inherited("op", "render",
                             "render, gradient, or train: a pass over the views with an L1 loss and Adam");
  settings.add("gaussians", 50'000, "In a generated model", 1, max_gaussians);
  settings.add("degree", 3, "Of the spherical harmonics; a file's higher ones are left out", 0, 3);
  settings.add("views", 4, "In training", 1, 100'000);
  // The defaults of 0 stand for "not given", so no range includes 0.
  settings.add("width", 0, "In pixels; by default 1920 for a file, else 480", 1, max_side);
  settings.add("height", 0, "By default 9/16 of the width", 1, max_side);
  settings.add("camera", "", "Its position, as X,Y,Z; by default one that frames the model");
  settings.add("look_at", "", "X,Y,Z; by default the model's middle");
  settings.add("up", "0,-1,0", "The direction that points up in the picture");
  settings.add("focal", 0.0, "In pixels; by default 5/8 of the width", least_length, 1e6);
  settings.add(
      "near", 0.0,
      "Nearer Gaussians are not drawn; by default 0.2, or a tenth of the way to look_at if that is less",
      least_length, max_coordinate);
}

Op read_op(const tune::Stage& stage) {
  return static_cast<Op>(common::choice(stage, "op", {"render", "gradient", "train"}));
}

Workload load_workload(tune::Problem& problem) {
  const auto input = problem.setting<std::filesystem::path>("input");
  const int orders = problem.setting<int>("degree") + 1;
  Task task{.op = read_op(problem),
            .shape = {.gaussians = problem.setting<int>("gaussians"), .coefficients = orders * orders}};
  Viewpoint viewpoint = read_viewpoint(problem, input.empty());
  Camera& intrinsics = viewpoint.intrinsics;
  int views = task.op == Op::train ? problem.setting<int>("views") : 1;
  if (3.0 * views * static_cast<double>(intrinsics.pixels()) > max_photo_bytes)
    common::refuse("views", "{} photos of {} x {} are past the limit of 64 GiB", views, intrinsics.width,
                   intrinsics.height);
  std::vector<float> values;
  if (input.empty()) {
    if (problem.awkward()) {
      task.shape.gaussians = std::min(task.shape.gaussians / 3, max_awkward_gaussians) | 1;
      intrinsics.focal *= float{awkward_width} / static_cast<float>(intrinsics.width);
      intrinsics.width = awkward_width;
      intrinsics.height = awkward_height;
      views = std::min(views, max_awkward_views);
    }
    values =
        generate_model(task.shape, static_cast<double>(intrinsics.height) / intrinsics.width, problem.seed());
  } else {
    ModelFile file = read_model(input, task.shape.coefficients);
    problem.input_file(input);
    for (const std::string& note : file.notes) problem.note(note);
    task.shape = file.shape;
    values = std::move(file.values);
  }
  task.cameras = place_cameras(viewpoint, task.model_at(values.data()), views);
  return declare_workload(problem, task, std::move(values));
}

}  // namespace splat
