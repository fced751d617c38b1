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
  const Rendering rendering = render(model, camera, [&](std::size_t index, double /*value*/) {
    return trial[workload.image_gradient][index];
  });
  std::ranges::copy(rendering.image, trial[workload.image]);
  float* gradients = trial[workload.gradients];
  std::fill_n(gradients, workload.gradients.count, 0.0F);
  std::ranges::copy(rendering.gradients, gradients);
  if (fault == "one_gradient_lost") gradients[model.index_of(0, nearest)] = 0;
  for (int gaussian = 0; fault == "gradients_too_long" && gaussian < model.gaussians; ++gaussian)
    gradients[model.index_of(opacity_offset, gaussian)] *= 1.01F;
}

void learn(const Workload& workload, tune::Trial& trial, const std::string& fault) {
  std::vector<std::uint8_t> photos(trial[workload.photos], trial[workload.photos] + workload.photos.count);
  if (fault == "stale_photo") std::copy_n(photos.begin(), 3000, photos.end() - 3000);
  Training training{workload.model_at(trial[workload.trained]), workload.cameras, photos};
  if (fault == "stale_camera") training.cameras.back() = training.cameras.front();
  const Trained trained = train(training);
  const std::size_t changed =
      fault == "frozen_harmonics" ? training.start.index_of(colour_offset + 3, 0) : trained.values.size();
  std::copy_n(trained.values.begin(), changed, trial[workload.trained]);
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
  const std::vector<const char*> of_training{"none", "stale_photo", "stale_camera", "frozen_harmonics"};
  const std::vector<const char*> of_pictures{"none",    "drops_a_gaussian",  "lower_degree",
                                             "shifted", "one_gradient_lost", "gradients_too_long"};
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
