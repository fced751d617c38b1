// Declares the buffers, the work and the check.
#include "plugins/splat/workload.hpp"

#include <algorithm>

#include "plugins/splat/check.hpp"
#include "plugins/splat/reference/training.hpp"
#include "plugins/splat/synthetic.hpp"

namespace splat {
namespace {

void declare_picture(tune::Problem& problem, Workload& workload, std::vector<float> values) {
  workload.model = problem.input("model", std::move(values));
  workload.image = problem.output<float>("image", workload.picture_size());
  std::span<const float> image_gradient;
  if (workload.op == Op::gradient) {
    workload.image_gradient =
        problem.input("image gradient", problem.uniform(workload.picture_size(), -1.0F, 1.0F));
    workload.gradients = problem.output<float>("gradients", workload.shape.size());
    image_gradient = problem.values(workload.image_gradient);
  }
  const Model model = workload.model_at(problem.values(workload.model).data());
  const Camera camera = workload.cameras.front();
  problem.check([=] { return expected_picture(model, camera, image_gradient); },
                [=](tune::Outputs& outputs, std::span<const float> expected) {
                  double used = check_image(outputs, camera, outputs[workload.image], expected);
                  if (workload.op == Op::gradient) {
                    const Model gradients = workload.model_at(outputs[workload.gradients].data());
                    used = std::max(used, check_gradients(outputs, gradients, camera, expected));
                  }
                  outputs.metric("limit_used", used);
                });
}

void declare_training(tune::Problem& problem, Workload& workload, std::vector<float> values) {
  workload.trained = problem.in_out("model", std::move(values));
  workload.photos = problem.streamable_input("photos", generate_photos(workload.cameras), "streamed");
  workload.records = problem.output<double>("records", workload.cameras.size() * record_size);
  const Training training{workload.model_at(problem.initial_values(workload.trained).data()),
                          workload.cameras, problem.values(workload.photos)};
  problem.check([=] { return expected_training(training); },
                [=](tune::Outputs& outputs, std::span<const double> expected) {
                  const Model trained = workload.model_at(outputs[workload.trained].data());
                  outputs.metric("limit_used", check_training(outputs, training, trained,
                                                              outputs[workload.records], expected));
                });
}

}  // namespace

Workload declare_workload(tune::Problem& problem, const Task& task, std::vector<float> model) {
  Workload workload(task);
  // The arithmetic depends on the picture, so only bytes are stated.
  const auto model_bytes = static_cast<double>(task.shape.size() * sizeof(float));
  const auto picture_values = static_cast<double>(task.picture_size());
  double bytes = 0;
  if (task.op == Op::train) {
    declare_training(problem, workload, std::move(model));
    // Adam reads and writes the model and its two moments, and a photo has a byte for each value.
    bytes = 6 * model_bytes + picture_values;
  } else {
    declare_picture(problem, workload, std::move(model));
    bytes = model_bytes + sizeof(float) * picture_values;
    if (task.op == Op::gradient) bytes *= 2;  // Each has a gradient.
  }
  problem.work(0, bytes * static_cast<double>(task.cameras.size()));
  return workload;
}

}  // namespace splat
