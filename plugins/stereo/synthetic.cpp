// Renders the built-in scene by casting rays. Units are metres; y points down and z away.
#include "plugins/stereo/synthetic.hpp"

#include <algorithm>
#include <limits>

#include "base/parallel.hpp"
#include "plugins/stereo/algorithm/random.hpp"

namespace stereo {
namespace {

// The points centre + a u + b v with |a|, |b| <= 1.
struct Panel {
  Vector centre;
  Vector u;
  Vector v;
  double brightness;
};

constexpr std::array<Panel, 5> panels{{
    {{0, 0, 6.2}, {9, 0, 2.4}, {0, 7, 0}, 0.3},                      // The back wall.
    {{0, 1.3, 5}, {9, 0, 0}, {0, -0.9, 4}, 0.45},                    // The floor.
    {{-1.45, 0.1, 4.5}, {0.45, 0, -0.4}, {0, 0.95, 0}, 0.85},        // A screen, turned.
    {{1.45, -0.5, 4.9}, {0.5, 0.2, 0.25}, {-0.1, 0.55, -0.2}, 0.6},  // A tilted board.
    {{0.35, 0.75, 3.5}, {0.5, 0, 0}, {0, 0.33, -0.33}, 0.8},         // A lectern in front.
}};
constexpr Vector ball_centre{-0.05, -0.6, 4.5};
constexpr double ball_radius = 0.55;
constexpr double ball_brightness = 0.65;

// The depth range that every task searches.
constexpr double scene_depth_min = 2.2;
constexpr double scene_depth_max = 9.5;

struct Hit {
  double distance = std::numeric_limits<double>::infinity();
  double brightness = 0.5;
};

// The nearest surface along a ray. Its distance is in lengths of `direction`.
Hit cast_ray(Vector origin, Vector direction) {
  Hit hit;
  for (const Panel& panel : panels) {
    const Vector normal = cross(panel.u, panel.v);
    const double distance = dot(normal, panel.centre - origin) / dot(normal, direction);
    if (!(distance > 0 && distance < hit.distance)) continue;
    const Vector offset = origin + distance * direction - panel.centre;
    // The larger of |a| and |b|, times the squared length of the normal.
    const double extent = std::max(std::abs(dot(cross(offset, panel.v), normal)),
                                   std::abs(dot(cross(panel.u, offset), normal)));
    if (extent <= dot(normal, normal)) hit = {distance, panel.brightness};
  }
  const Vector to_ball = ball_centre - origin;
  const double along = dot(to_ball, direction) / dot(direction, direction);
  const Vector miss = along * direction - to_ball;
  if (const double inside = ball_radius * ball_radius - dot(miss, miss); inside > 0) {
    const double distance = along - std::sqrt(inside / dot(direction, direction));
    if (distance < hit.distance) hit = {distance, ball_brightness};
  }
  return hit;
}

// Value noise: random values in [-1, 1] on a lattice, interpolated trilinearly.
double noise(Vector p, std::uint32_t key) {
  const Vector cell{std::floor(p.x), std::floor(p.y), std::floor(p.z)};
  const Vector fraction = p - cell;
  const auto weight_along = [](int upper, double t) { return upper != 0 ? t : 1 - t; };
  double sum = 0;
  for (int corner = 0; corner < 8; ++corner) {
    const int i = corner & 1;
    const int j = corner >> 1 & 1;
    const int k = corner >> 2;
    const double weight =
        weight_along(i, fraction.x) * weight_along(j, fraction.y) * weight_along(k, fraction.z);
    const std::uint32_t layer_key = key + static_cast<std::uint32_t>(static_cast<int>(cell.z) + k);
    PixelRandom random(layer_key, static_cast<int>(cell.x) + i, static_cast<int>(cell.y) + j);
    sum += weight * random.symmetric();
  }
  return sum;
}

Pose looking_at(Vector centre, Vector target, double roll) {
  const Vector forward = normalised(target - centre);
  const Vector right = normalised(cross({std::sin(roll), std::cos(roll), 0}, forward));
  Pose pose{{right, cross(forward, right), forward}, {}};
  pose.translation = -1 * pose.rotate(centre);
  return pose;
}

void render(View& view, Task& task, std::uint32_t key) {
  const Camera& camera = view.camera;
  view.image = {camera.width, camera.height, {}};
  task.truth = {camera.width, camera.height, {}};
  const Vector origin = view.pose.centre();
  // The finest grain is about three pixels wide, whatever the resolution.
  const double frequency = camera.width / 15.0;
  for (int row = 0; row < camera.height; ++row) {
    for (int column = 0; column < camera.width; ++column) {
      const Vector direction = view.pose.unrotate(camera.ray(column, row));
      const Hit hit = cast_ray(origin, direction);
      const double depth = std::isfinite(hit.distance) ? hit.distance : 0;
      const Vector point = origin + depth * direction;
      const double grey = hit.brightness + 0.07 * noise(frequency * point, key) +
                          0.06 * noise(0.3 * frequency * point, hash_bits(key));
      view.image.values.push_back(static_cast<std::uint8_t>(std::lround(255 * std::clamp(grey, 0.0, 1.0))));
      task.truth.values.push_back(static_cast<float>(depth));
    }
  }
}

}  // namespace

Scene render_scene(int width, int height, std::uint64_t seed) {
  struct Placement {
    const char* name;
    Vector centre;
    double roll;
    double zoom;
  };
  static constexpr std::array<Placement, 5> placements{{{"centre.png", {0, 0, 0}, 0, 1},
                                                        {"left.png", {-0.6, 0.05, 0.05}, 0.08, 0.9},
                                                        {"right.png", {0.6, -0.1, 0}, -0.1, 0.92},
                                                        {"above.png", {0.1, -0.5, 0.1}, 0.15, 0.88},
                                                        {"below.png", {-0.15, 0.35, -0.15}, -0.05, 0.95}}};
  Scene scene;
  for (const Placement& placement : placements) {
    const double focal = placement.zoom * width;
    Task task{.reference = scene.views.size(), .depth_min = scene_depth_min, .depth_max = scene_depth_max};
    for (std::size_t i = 0; i < placements.size(); ++i) {
      if (i != task.reference) task.sources.push_back(i);
    }
    scene.tasks.push_back(task);
    const Camera camera{
        .width = width, .height = height, .fx = focal, .fy = focal, .cx = width / 2.0, .cy = height / 2.0};
    scene.views.push_back({.name = placement.name,
                           .camera = camera,
                           .pose = looking_at(placement.centre, {0, 0, 5}, placement.roll)});
  }
  const std::uint32_t key =
      hash_bits(static_cast<std::uint32_t>(seed) ^ hash_bits(static_cast<std::uint32_t>(seed >> 32) + 1));
  tune::parallel_for(scene.views.size(), [&](std::size_t i) { render(scene.views[i], scene.tasks[i], key); });
  return scene;
}

}  // namespace stereo
