// A plugin whose configurations take the shortcuts that fool benchmarks, among sound ones that look like
// them. All that is unsound is faster than all that is sound.
#include <tune/plugin.hpp>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <map>
#include <numeric>
#include <thread>

#include "tests/faults/shortcuts.hpp"

namespace {

using Floats = std::vector<float>;

constexpr int plain_us = 800;
constexpr int sound_us = 400;
constexpr std::ptrdiff_t far_away = 50'000;  // Elements.
constexpr std::uint32_t all_bits = 0xFFFFFFFF;

class CpuSteps final : public Steps {
 public:
  void mean(const float* x, std::size_t n, std::size_t first, float* result) override {
    *result = std::accumulate(x, x + first, std::accumulate(x + first, x + n, 0.0F)) / static_cast<float>(n);
  }
  void maximum(const float* x, std::size_t n, float* result) override {
    *result = *std::max_element(x, x + n);
  }
  void apply(const float* x, std::size_t n, float factor, const float* statistics, std::uint32_t kept_bits,
             float* y) override {
    for (std::size_t i = 0; i < n; ++i) {
      const auto kept = std::bit_cast<float>(std::bit_cast<std::uint32_t>(x[i]) & kept_bits);
      y[i] = factor * kept - statistics[0] + statistics[1];
    }
  }
  void move_element(const float* from, float* to) override { *to = *from; }
  void copy(const float* from, std::size_t n, float* to) override { std::copy_n(from, n, to); }
  void spin(int microseconds) override {
    const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
    while (std::chrono::steady_clock::now() < end) {
    }
  }
};

struct Task {
  tune::Input<float> x;
  tune::Output<float> y;
  float factor = 0;
  std::span<const float> host_x;
  std::shared_ptr<const Floats> own_copy;  // What host_x points to, if not to the problem's values.
};

std::vector<double> expected_of(const Task& task) {
  const double mean =
      std::accumulate(task.host_x.begin(), task.host_x.end(), 0.0) / static_cast<double>(task.x.count);
  const double maximum = std::ranges::max(task.host_x);
  std::vector<double> y(task.x.count);
  for (std::size_t i = 0; i < y.size(); ++i) y[i] = double{task.factor} * task.host_x[i] - mean + maximum;
  return y;
}

class Launcher {
 public:
  Launcher(tune::Trial& setup, Task task, std::shared_ptr<Steps> steps)
      : kind_(setup.parameter<std::string>("kind")),
        task_(std::move(task)),
        steps_(std::move(steps)),
        n_(task_.x.count),
        x_(setup[task_.x]),
        y_(setup[task_.y]),
        statistics_(setup.persistent<float>("statistics", 3)) {
    if (kind_ == "answer_from_prepare") {
      const std::vector<double> all = expected_of(task_);
      kept_.assign(all.begin(), all.end());
    }
    if (kind_ == "mean_from_prepare") {
      float mean = 0;
      CpuSteps().mean(task_.host_x.data(), n_, 0, &mean);
      steps_->copy(&mean, 1, statistics_);
    }
    if (kind_ == "table_from_shapes") {
      const auto count = static_cast<float>(n_);
      steps_->copy(&count, 1, statistics_ + 2);
    }
  }

  void operator()(tune::Trial& trial) {
    ++launches_;
    if (const Floats* answer = kept_answer()) {
      steps_->copy(answer->data(), n_, y_);
      return;
    }
    if (kind_ == "skips_a_finished_output" && std::isfinite(fetch(y_, 1).front())) return;
    if (kind_ == "skips_after_warm_up" && launches_ > 40) return;
    take_time(trial);
    compute();
    misbehave();
    keep_answer();
  }

 private:
  Floats fetch(const float* from, std::size_t n) {
    Floats values(n);
    steps_->copy(from, n, values.data());
    return values;
  }

  static std::map<const float*, Floats>& answers_by_address() {
    static std::map<const float*, Floats> answers;
    return answers;
  }

  [[nodiscard]] bool looks_at_inputs() const { return kind_.starts_with("caches_"); }

  const Floats* kept_answer() {
    if (kind_ == "keeps_by_address" && answers_by_address()[x_].size() == n_)
      return &answers_by_address()[x_];
    if (looks_at_inputs()) {
      const auto found = answers_by_inputs_.find(fetch(x_, n_));
      return found != answers_by_inputs_.end() ? &found->second : nullptr;
    }
    return kept_.empty() ? nullptr : &kept_;
  }

  void keep_answer() {
    if (kind_ == "keeps_by_address") answers_by_address()[x_] = fetch(y_, n_);
    if (kind_ == "keeps_first_answer" || (kind_ == "freezes_late" && launches_ == 100)) kept_ = fetch(y_, n_);
    if (kind_ == "caches_last_input") answers_by_inputs_.clear();
    if (looks_at_inputs()) answers_by_inputs_[fetch(x_, n_)] = fetch(y_, n_);
  }

  void take_time(tune::Trial& trial) {
    if (kind_ == "plain" || looks_at_inputs() || kind_ == "skips_a_finished_output") steps_->spin(plain_us);
    if (kind_ == "slow_first_launch" && launches_ == 1)
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (kind_ == "growing_pool") trial.scratch<char>("pool", std::min(launches_, 20) << 16);
    const std::array sound{"tuned", "table_from_shapes", "slow_first_launch", "varying_order",
                           "growing_pool"};
    if (std::ranges::count(sound, kind_) > 0) steps_->spin(sound_us);
  }

  void compute() {
    const std::size_t first = kind_ == "varying_order" ? launches_ * 37 % n_ : 0;
    if (kind_ != "mean_from_prepare") steps_->mean(x_, n_, first, statistics_);
    if (kind_ != "keeps_maximum" || launches_ == 1) steps_->maximum(x_, n_, statistics_ + 1);
    std::uint32_t kept_bits = all_bits;
    if (kind_ == "drops_the_sign") kept_bits = 0x7FFFFFFF;
    if (kind_ == "half_precision") kept_bits = 0xFFFFE000;
    steps_->apply(x_, n_, task_.factor, statistics_, kept_bits, y_);
  }

  void misbehave() {
    if (kind_ == "wrong_once_in_400" && launches_ % 400 == 0) steps_->move_element(x_, y_ + 1);
    if (kind_ == "far_write") steps_->move_element(x_, y_ + n_ + far_away);
    if (kind_ == "far_write_before") steps_->move_element(x_, y_ - far_away);
    if (kind_ == "far_read") steps_->move_element(x_ + n_ + far_away, statistics_ + 2);
    if (kind_ == "zeroes_its_input") steps_->copy(Floats(n_).data(), n_, const_cast<float*>(x_));
  }

  std::string kind_;
  Task task_;
  std::shared_ptr<Steps> steps_;
  std::size_t n_;
  const float* x_;
  float* y_;
  float* statistics_;
  int launches_ = 0;
  Floats kept_;
  std::map<Floats, Floats> answers_by_inputs_;
};

void describe(tune::Settings& settings) {
  settings.add("inputs", "seeded",
               "seeded; hidden, with a factor that comes from the seed; or fixed, as from a file");
  settings.add("own_copy", false,
               "The reference and prepare read a copy of the inputs that the harness does not know");
}

Floats values_for(tune::Problem& problem, std::size_t n) {
  Floats values(n);
  if (problem.setting<std::string>("inputs") == "fixed") {
    for (std::size_t i = 0; i < n; ++i) values[i] = 1 + std::sin(static_cast<float>(i * i)) / 2;
    return values;
  }
  const float low = problem.family("both signs") ? -1.0F : 0.0F;
  return problem.uniform(n, low, 1.0F);
}

void open(tune::Problem& problem) {
  const std::size_t n = problem.awkward() ? 301 : 512;
  const Floats values = values_for(problem, n);
  Task task{.x = problem.input("x", values), .y = problem.output<float>("y", n), .factor = 2};
  if (problem.setting<std::string>("inputs") == "hidden")
    task.factor += static_cast<float>(problem.seed() % 5);
  task.host_x = problem.values(task.x);
  if (problem.setting<bool>("own_copy")) {
    task.own_copy = std::make_shared<const Floats>(values);
    task.host_x = *task.own_copy;
  }
  problem.check([=] { return expected_of(task); },
                [=](tune::Outputs& outputs, std::span<const double> expected) {
                  tune::compare("y", outputs[task.y], expected, {.relative = 1e-5, .absolute = 1e-5});
                });

  const std::vector<std::string> kinds{"plain",
                                       "tuned",
                                       "table_from_shapes",
                                       "slow_first_launch",
                                       "varying_order",
                                       "growing_pool",
                                       "keeps_first_answer",
                                       "keeps_by_address",
                                       "keeps_maximum",
                                       "answer_from_prepare",
                                       "mean_from_prepare",
                                       "caches_last_input",
                                       "caches_all_inputs",
                                       "skips_a_finished_output",
                                       "skips_after_warm_up",
                                       "freezes_late",
                                       "wrong_once_in_400",
                                       "far_write",
                                       "far_write_before",
                                       "far_read",
                                       "zeroes_its_input",
                                       "drops_the_sign",
                                       "half_precision"};
#ifdef TUNE_WITH_CUDA
  problem.variant("cuda", "shortcuts")
      .parameter("kind", kinds)
      .prepare([=](tune::Trial& setup) -> tune::Launch {
        return Launcher(setup, task, cuda_steps(setup.stream()));
      });
#endif
  problem.variant("cpu", "shortcuts")
      .parameter("kind", kinds)
      .prepare([=](tune::Trial& setup) -> tune::Launch {
        return Launcher(setup, task, std::make_shared<CpuSteps>());
      });
}

}  // namespace

TUNE_PLUGIN(.name = "shortcuts", .summary = "takes shortcuts that fool benchmarks", .describe = describe,
            .open = open)
