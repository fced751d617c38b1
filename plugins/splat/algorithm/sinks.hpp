// Where a Gaussian's gradient goes.
#pragma once

#include "plugins/splat/scene.hpp"

// NOLINTBEGIN(*-avoid-c-arrays): device code cannot call std::array's members.
namespace splat {

struct Store {
  Model model;
  float* gradients;

  template <int Count>
  TUNE_HOST_DEVICE void operator()(int gaussian, int first, const float (&gradient)[Count]) const {
    for (int i = 0; i < Count; ++i) gradients[model.place(first + i, gaussian)] = gradient[i];
  }
};

// Kingma and Ba, "Adam", ICLR 2015. Taking the step at once saves the memory of the gradients.
struct Adam {
  Model model;
  float* values;
  float* momenta;
  float* variances;
  bool fresh;  // The moments hold nothing yet.
  float momentum_scale;
  float variance_scale;

  Adam(const Model& shape, float* changed, float* moments, int step)
      : model(shape),
        values(changed),
        momenta(moments),
        variances(moments + shape.size()),
        fresh(step == 0),
        momentum_scale(static_cast<float>(1 / (1 - std::pow(momentum_decay, step + 1)))),
        variance_scale(static_cast<float>(1 / (1 - std::pow(variance_decay, step + 1)))) {}

  // All loads come first, so that none waits for a store.
  template <int Count>
  TUNE_HOST_DEVICE void operator()(int gaussian, int first, const float (&gradient)[Count]) const {
    float old[Count][3];
    for (int i = 0; i < Count; ++i) {
      const std::size_t at = model.place(first + i, gaussian);
      old[i][0] = values[at];
      old[i][1] = fresh ? 0 : momenta[at];
      old[i][2] = fresh ? 0 : variances[at];
    }
    for (int i = 0; i < Count; ++i) {
      const std::size_t at = model.place(first + i, gaussian);
      const float momentum = old[i][1] + static_cast<float>(1 - momentum_decay) * (gradient[i] - old[i][1]);
      const float variance =
          old[i][2] + static_cast<float>(1 - variance_decay) * (gradient[i] * gradient[i] - old[i][2]);
      momenta[at] = momentum;
      variances[at] = variance;
      values[at] = old[i][0] - learning_rate(first + i) * momentum_scale * momentum /
                                   (sqrtf(variance * variance_scale) + adam_epsilon);
    }
  }
};

}  // namespace splat
// NOLINTEND(*-avoid-c-arrays)
