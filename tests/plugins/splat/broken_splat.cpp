// The reference as a variant, sound and with faults that the splat plugin's check must catch.
#include <tune/plugin.hpp>

#include <algorithm>

#include "plugins/splat/reference/rendering.hpp"
#include "plugins/splat/reference/training.hpp"
#include "plugins/splat/settings.hpp"

namespace splat {
namespace {

void draw(const Workload& workload, tune::Trial& trial, const std::string& fault) {
  std::vector<float> values(trial[workload.model], trial[workload.model] + workload.model.count);
  Model model = workload.model_at(values.data());
  const auto depths = std::span(values).subspan(model.index_of(2, 0), model.gaussians);
  const auto nearest = static_cast<int>(std::ranges::min_element(depths) - depths.begin());
  if (fault == "drops_a_gaussian") depths[nearest] = -1;
  if (fault == "lower_degree") model.coefficients = 9;
  Camera camera = workload.cameras.front();
  if (fault == "shifted") camera.position[0] += 0.002F;
  const Rendering rendering = render(
      model, camera,
      [&](std::size_t index, double /*value*/) { return trial[workload.image_gradient][index]; }, 0,
      Hidden::counted);
  std::ranges::copy(rendering.image, trial[workload.image]);
  float* gradients = trial[workload.gradients];
  std::fill_n(gradients, workload.gradients.count, 0.0F);
  std::ranges::copy(rendering.gradients, gradients);
  if (fault == "one_gradient_lost") gradients[model.index_of(0, nearest)] = 0;
  for (int gaussian = 0; fault == "gradients_too_long" && gaussian < model.gaussians; ++gaussian)
    gradients[model.index_of(opacity_offset, gaussian)] *= 1.01F;
  // Those of the positions that are within their tolerances of 0.
  for (std::size_t i = 0; fault == "small_gradients_lost" && i < model.index_of(scale_offset, 0); ++i) {
    if (std::abs(gradients[i]) < rendering.gradient_tolerance[i]) gradients[i] = 0;
  }
}

void learn(const Workload& workload, tune::Trial& trial, const std::string& fault) {
  std::vector<std::uint8_t> photos(trial[workload.photos], trial[workload.photos] + workload.photos.count);
  if (fault == "stale_photo") std::copy_n(photos.begin(), 3000, photos.end() - 3000);
  Training training{workload.model_at(trial[workload.trained]), workload.cameras, photos};
  if (fault == "stale_camera") training.cameras.back() = training.cameras.front();
  const Trained trained = train(training, training.cameras.size());
  float* values = trial[workload.trained];
  for (std::size_t i = 0; i < trained.values.size(); ++i) {
    const auto parameter = static_cast<int>(i / workload.shape.gaussians);
    const Attribute attribute = attribute_of(parameter);
    float move = trained.values[i] - values[i];
    if (fault == "frozen_harmonics" && parameter >= higher_harmonics_offset) move = 0;
    if (fault == "frozen_positions" && attribute == position_attribute) move = 0;
    if (fault == "some_frozen_rotations" && attribute == rotation_attribute && i % 8 == 0) move = 0;
    if (fault == "slow_rotations" && attribute == rotation_attribute) move /= 2;
    if (fault == "reversed_positions" && attribute == position_attribute) move = -move;
    values[i] += move;
  }
  for (std::size_t view = 0; view < workload.cameras.size(); ++view) {
    double* record = trial[workload.records] + view * record_size;
    record[loss_offset] = trained.losses[view];
    record[checksum_offset] = 0;
    for (std::size_t i = 0; i < workload.picture_size(); ++i)
      record[checksum_offset] += checksum_term(i, training.photo(view)[i]);
  }
}

void open(tune::Problem& problem) {
  const Workload workload = load_workload(problem);
  const std::vector<const char*> of_training{"none",
                                             "stale_photo",
                                             "stale_camera",
                                             "frozen_harmonics",
                                             "frozen_positions",
                                             "some_frozen_rotations",
                                             "slow_rotations",
                                             "reversed_positions"};
  const std::vector<const char*> of_pictures{"none",
                                             "drops_a_gaussian",
                                             "lower_degree",
                                             "shifted",
                                             "one_gradient_lost",
                                             "gradients_too_long",
                                             "small_gradients_lost"};
  problem.variant("cpu", "plain")
      .parameter("fault", workload.op == Op::train ? of_training : of_pictures)
      .launch([=](tune::Trial& trial) {
        (workload.op == Op::train ? learn : draw)(workload, trial, trial.parameter<std::string>("fault"));
      });
}

}  // namespace
}  // namespace splat

TUNE_PLUGIN(.name = "broken_splat", .summary = "splat with planted faults", .describe = splat::describe,
            .open = splat::open)
