// The settings, and the model and cameras that they describe.
#include "plugins/splat/settings.hpp"

#include "plugins/splat/cameras.hpp"
#include "plugins/splat/model_file.hpp"
#include "plugins/splat/synthetic.hpp"

namespace splat {
namespace {

constexpr int max_side = 16384;
constexpr double max_photo_bytes = 0x1p36;

std::optional<Place> read_place(const tune::Stage& stage, const char* name) {
  const auto text = stage.setting<std::string>(name);
  if (text.empty()) return std::nullopt;
  const std::vector<std::string> parts = common::split_list(text, ", []()");
  Place place{};
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    place.at(axis) = parts.size() == place.size() ? common::parse_number(parts[axis]).value_or(NAN) : NAN;
    if (!(std::abs(place.at(axis)) <= 1e9))
      common::refuse(name, "'{}' is not three numbers of at most 1e9, such as 0,-1,2.5", text);
  }
  return place;
}

Viewpoint read_viewpoint(const tune::Stage& stage, bool generated) {
  Viewpoint viewpoint;
  viewpoint.position = read_place(stage, "camera");
  viewpoint.target = read_place(stage, "look_at");
  viewpoint.up = read_place(stage, "up").value_or(viewpoint.up);
  if (generated && !viewpoint.position) viewpoint.position = Place{0, 0, 0};
  if (generated && !viewpoint.target) viewpoint.target = Place{0, 0, 6};
  Camera& lens = viewpoint.lens;
  const auto given_or = [&]<class T>(const char* name, T fallback) {
    return stage.setting<T>(name) > 0 ? stage.setting<T>(name) : fallback;
  };
  lens.width = given_or("width", generated ? 480 : 1920);
  lens.height = given_or("height", common::ceil_div(9 * lens.width, 16));
  lens.focal = given_or("focal", 0.625F * static_cast<float>(lens.width));
  lens.near = stage.setting<float>("near");
  return viewpoint;
}

}  // namespace

void describe(tune::Settings& settings) {
  settings.input("A trained model as PLY, in place of a generated one");
  settings.add("op", "render", "render, gradient, or train: a pass over the views with an L1 loss and Adam");
  settings.add("gaussians", 50'000, "In a generated model", 1, max_gaussians);
  settings.add("degree", 3, "Of the spherical harmonics; a file's higher ones are left out", 0, 3);
  settings.add("views", 4, "In training", 1, 100'000);
  settings.add("width", 0, "In pixels; 0 is 1920 for a file, else 480", 0, max_side);
  settings.add("height", 0, "0 is 9/16 of the width", 0, max_side);
  settings.add("camera", "", "Its position, as X,Y,Z; by default one that frames the model");
  settings.add("look_at", "", "X,Y,Z; by default the model's middle");
  settings.add("up", "0,-1,0", "The direction that points up in the picture");
  settings.add("focal", 0.0, "In pixels; 0 is 5/8 of the width", 0, 1e6);
  settings.add("near", 0.0,
               "Nearer Gaussians are not drawn; 0 is 0.2, or a tenth of the way to look_at if that is less",
               0, 1e9);
}

Op read_op(const tune::Stage& stage) {
  return static_cast<Op>(common::choice(stage, "op", {"render", "gradient", "train"}));
}

Workload load_workload(tune::Problem& problem) {
  const auto input = problem.setting<std::filesystem::path>("input");
  const int orders = problem.setting<int>("degree") + 1;
  Task task{read_op(problem), {nullptr, problem.setting<int>("gaussians"), orders * orders}, {}};
  Viewpoint viewpoint = read_viewpoint(problem, input.empty());
  Camera& lens = viewpoint.lens;
  int views = task.op == Op::train ? problem.setting<int>("views") : 1;
  if (3.0 * views * static_cast<double>(lens.pixels()) > max_photo_bytes)
    common::refuse("views", "{} photos of {} x {} are past the limit of 64 GiB", views, lens.width,
                   lens.height);
  std::vector<float> values;
  if (input.empty()) {
    // Small enough that the reference follows all of a training.
    if (problem.awkward()) {
      task.shape.gaussians = std::min(task.shape.gaussians / 3, 9000) | 1;
      lens.focal *= 203.0F / static_cast<float>(lens.width);
      lens.width = 203;
      lens.height = 117;
      views = std::min(views, 11);
    }
    values = generate_model(task.shape, static_cast<double>(lens.height) / lens.width, problem.seed());
  } else {
    ModelFile file = read_model(input, task.shape.coefficients);
    problem.input_file(input);
    if (file.skipped > 0)
      problem.note(fmt::format("{}: {} Gaussians are skipped as not finite or without a rotation",
                               input.string(), file.skipped));
    task.shape = file.shape;
    values = std::move(file.values);
  }
  task.cameras = place_cameras(viewpoint, task.model_at(values.data()), views);
  return declare_workload(problem, task, std::move(values));
}

}  // namespace splat
