// A plugin that misbehaves on purpose: one faulty configuration of each kind, among good ones.
#include <tune/kokkos.hpp>
#include <tune/plugin.hpp>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

#include "tests/faults/faults.hpp"

void misbehave_on_host(const std::string& kind, tune::Trial& trial) {
  if (kind == "segfault") {
    std::signal(SIGSEGV, SIG_DFL);  // A sanitizer's handler would turn it into an exit.
    std::raise(SIGSEGV);
  }
  if (kind == "abort") {
    std::puts("assertion failed: tile < tiles");
    std::abort();
  }
  if (kind == "exit") std::_Exit(0);
  if (kind == "exception") throw std::out_of_range("no such tile");
  if (kind == "too_much_scratch") trial.scratch<char>("large", large_bytes);
  for (const std::string line(1000, 'x'); kind == "floods";) std::puts(line.c_str());
}

Deviation deviation_of(const std::string& kind, tune::Trial& trial, const Buffers& buffers, int launch,
                       bool unusual_seed) {
  const auto n = static_cast<std::ptrdiff_t>(buffers.y.count);
  Deviation deviation{.end = n};
  if (kind == "good_slow") deviation.wait_us = 3 * good_wait_us;
  if (kind == "winner") deviation.wait_us = good_wait_us;
  if (kind == "writes_nothing" || kind == "rejected_launch" || (kind == "first_launch_only" && launch > 1))
    deviation.end = 0;
  if (kind == "writes_half") deviation.end = n / 2;
  if (kind == "awkward_only") deviation.end = n / 256 * 256;
  if (kind == "nan" || (kind == "every_fifth" && launch % 5 == 0) ||
      (kind == "second_seed_only" && unusual_seed))
    deviation.wrong_index = 7;
  if (kind == "nan") deviation.error = std::nanf("");
  if (kind == "wrong_tail") deviation.wrong_index = n - 1;
  if (kind == "past_end") deviation.stray = trial[buffers.y] + n;
  if (kind == "before_start") deviation.stray = trial[buffers.y] - 1;
  if (kind == "past_scratch") deviation.stray = trial.scratch<float>("partial", 3) + 3;
  if (kind == "overwrites_input") deviation.stray = const_cast<float*>(trial[buffers.x]) + 5;
  if (kind == "needs_zeroed_output") deviation.addend = trial[buffers.y];
  if (kind == "needs_zeroed_scratch") deviation.addend = trial.scratch<float>("sums", buffers.y.count);
  return deviation;
}

namespace {

void compute(const float* x, float* y, const Deviation& deviation) {
  for (std::ptrdiff_t i = 0; i < deviation.end; ++i) {
    y[i] = 2 * x[i] + 1 + (deviation.addend != nullptr ? deviation.addend[i] : 0) +
           (i == deviation.wrong_index ? deviation.error : 0);
  }
  if (deviation.stray != nullptr) *deviation.stray = 42;
  const auto until = std::chrono::steady_clock::now() + std::chrono::microseconds(deviation.wait_us);
  while (std::chrono::steady_clock::now() < until) {
  }
}

void misbehave_on_cpu(const std::string& kind) {
  [[maybe_unused]] static void* volatile kept = nullptr;
  if (kind == "rejected_launch") throw tune::Invalid("the tile does not fit");
  if (kind == "illegal_address") {
    std::signal(SIGBUS, SIG_DFL);
    std::raise(SIGBUS);
  }
  while (kind == "hang") std::this_thread::sleep_for(std::chrono::seconds(1));
  if (kind == "leak") kept = std::malloc(leak_bytes);
  if (kind == "too_much_of_its_own")
    kept =
        Kokkos::View<char*, Kokkos::HostSpace>(Kokkos::ViewAllocateWithoutInitializing("large"), large_bytes)
            .data();
}

void add_cpu_faults(tune::Problem& problem, Buffers buffers, bool unusual_seed) {
  problem.variant("cpu", "faults")
      .parameter("kind", kinds({}))
      .start([](tune::ConfiguredStage&) { tune::start_kokkos(1); })
      .prepare([=](tune::Trial& setup) -> tune::Launch {
        const auto kind = setup.parameter<std::string>("kind");
        const float* x = setup[buffers.x];
        if (kind == "works_in_prepare")
          x = std::copy_n(x, buffers.x.count, setup.persistent<float>("early", buffers.x.count)) -
              buffers.x.count;
        return [=, launch = 0](tune::Trial& trial) mutable {
          misbehave_on_host(kind, trial);
          misbehave_on_cpu(kind);
          ++*trial[buffers.count];
          const Deviation deviation = deviation_of(kind, trial, buffers, ++launch, unusual_seed);
          if (kind != "unjoined") {
            compute(x, trial[buffers.y], deviation);
            return;
          }
          std::thread([=, y = trial[buffers.y]] {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
            compute(x, y, deviation);
          }).detach();
        };
      });
}

void describe(tune::Settings& settings) {
  settings.add("n", 65536, "Elements", 1024, 1e9);
  settings.add("blind_check", false, "Use a check that accepts anything");
  settings.add("stray_read", false, "Add a cuda configuration that only compute-sanitizer can catch");
}

void open(tune::Problem& problem) {
  const auto n = problem.setting<std::size_t>("n") - (problem.awkward() ? 13 : 0);
  const Buffers buffers{problem.input("x", problem.uniform(n, -1.0F, 1.0F)), problem.output<float>("y", n),
                        problem.in_out("count", std::vector<std::int32_t>{10})};
  if (problem.setting<bool>("blind_check")) {
    problem.check([] { return std::vector<int>(); }, [](tune::Outputs&, std::span<const int>) {});
  } else {
    problem.expect(buffers.y, [x = problem.values(buffers.x)](std::size_t i) { return 2.0 * x[i] + 1; },
                   {.absolute = 1e-6});
    problem.expect(buffers.count, [](std::size_t) { return 11; });
  }
#ifdef TUNE_WITH_CUDA
  add_cuda_faults(problem, buffers, problem.seed() != 0);
#endif
  add_cpu_faults(problem, buffers, problem.seed() != 0);
}

}  // namespace

TUNE_PLUGIN(.name = "faults", .summary = "misbehaves on purpose", .describe = describe, .open = open)
