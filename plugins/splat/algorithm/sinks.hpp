// Where a Gaussian's gradient goes: into an array, or straight into a step of Adam.
//
// A sink is called with the gradient of `Count` consecutive parameters of one Gaussian, from `first` on.
#pragma once

#include "plugins/splat/scene.hpp"

// NOLINTBEGIN(*-avoid-c-arrays): device code cannot call std::array's members.
namespace splat {

struct StoreGradient {
  Model model;
  float* gradients;

  template <int Count>
  TUNE_HOST_DEVICE void operator()(int gaussian, int first, const float (&gradient)[Count]) const {
    for (int i = 0; i < Count; ++i) gradients[model.index_of(first + i, gaussian)] = gradient[i];
  }
};

// Kingma and Ba, "Adam", ICLR 2015. Taking the step at once saves the memory of the gradients.
struct Adam {
  Model model;
  float* values;
  float* momenta;
  float* variances;
  bool first_step;       // The moments are not initialised yet, and count as 0.
  float momentum_scale;  // The two bias corrections.
  float variance_scale;

  Adam(const Model& shape, float* trained, float* moments, int step)
      : model(shape),
        values(trained),
        momenta(moments),
        variances(moments + shape.size()),
        first_step(step == 0),
        momentum_scale(static_cast<float>(1 / (1 - std::pow(momentum_decay, step + 1)))),
        variance_scale(static_cast<float>(1 / (1 - std::pow(variance_decay, step + 1)))) {}

  // All loads come first, so that none waits for a store.
  template <int Count>
  TUNE_HOST_DEVICE void operator()(int gaussian, int first, const float (&gradient)[Count]) const {
    struct State {
      float value;
      float momentum;
      float variance;
    };
    State old[Count];
    for (int i = 0; i < Count; ++i) {
      const std::size_t index = model.index_of(first + i, gaussian);
      old[i].value = values[index];
      old[i].momentum = first_step ? 0 : momenta[index];
      old[i].variance = first_step ? 0 : variances[index];
    }
    constexpr auto momentum_gain = static_cast<float>(1 - momentum_decay);
    constexpr auto variance_gain = static_cast<float>(1 - variance_decay);
    for (int i = 0; i < Count; ++i) {
      const std::size_t index = model.index_of(first + i, gaussian);
      const float momentum = old[i].momentum + momentum_gain * (gradient[i] - old[i].momentum);
      const float variance = old[i].variance + variance_gain * (gradient[i] * gradient[i] - old[i].variance);
      momenta[index] = momentum;
      variances[index] = variance;
      const float step = learning_rate(first + i) * momentum_scale * momentum /
                         (sqrtf(variance * variance_scale) + adam_epsilon);
      values[index] = old[i].value - step;
    }
  }
};

}  // namespace splat
// NOLINTEND(*-avoid-c-arrays)
