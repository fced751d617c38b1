// Interrupts a launch's threads on their CPU time, and looks at the instruction that each was at.
#include <sys/time.h>
#include <ucontext.h>

#include <array>
#include <atomic>
#include <bit>
#include <csignal>
#include <ctime>

#include "base/stopwatch.hpp"
#include "harness/worker/backends/cpu/instruction.hpp"
#include "harness/worker/profile/profiler.hpp"

namespace tune {
namespace {

constexpr int wanted_samples = 400;
constexpr double sampling_s = 1.5;

std::atomic<bool> launch_is_running = false;
std::array<std::atomic<int>, 4> samples_by_arithmetic{};

void take_sample(int /*signal*/, siginfo_t* /*details*/, [[maybe_unused]] void* context) {
  if (!launch_is_running) return;
  Arithmetic kind = Arithmetic::none;
#ifdef __x86_64__
  const greg_t address = static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP];
  kind = arithmetic_at(std::bit_cast<const std::uint8_t*>(address));
#endif
  ++samples_by_arithmetic[static_cast<std::size_t>(kind)];
}

// The handler stays, since a signal may still be on its way.
struct SamplingTimer {
  SamplingTimer() {
    struct sigaction action{};
    action.sa_sigaction = take_sample;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(SIGPROF, &action, nullptr);
    const itimerval every{{0, 1000}, {0, 1000}};
    setitimer(ITIMER_PROF, &every, nullptr);
  }
  SamplingTimer(const SamplingTimer&) = delete;
  SamplingTimer& operator=(const SamplingTimer&) = delete;
  ~SamplingTimer() {
    const itimerval never{};
    setitimer(ITIMER_PROF, &never, nullptr);
  }
};

}  // namespace

CpuProfile profile_cpu(const WatchedLaunch& launch) {
  CpuProfile profile;
  const auto collect = [&](Arithmetic kind) {
    const int count = samples_by_arithmetic.at(static_cast<std::size_t>(kind)).exchange(0);
    profile.samples += count;
    return count;
  };
  const Stopwatch watch;
  std::clock_t ticks = 0;
  double launching_s = 0;
  do {
    const SamplingTimer timer;
    // Short launches get a sample only now and then, so the timer runs on between them.
    const Stopwatch round;
    while (round.seconds() < 0.1) {
      launch([&](const std::function<void()>& work) {
        const Stopwatch one;
        ticks -= std::clock();
        launch_is_running = true;
        work();
        launch_is_running = false;
        ticks += std::clock();
        launching_s += one.seconds();
      });
    }
    collect(Arithmetic::none);
    profile.scalar += collect(Arithmetic::scalar);
    profile.narrow += collect(Arithmetic::narrow);
    profile.wide += collect(Arithmetic::wide);
  } while (profile.samples < wanted_samples && watch.seconds() < sampling_s);
  profile.busy_cores = static_cast<double>(ticks) / CLOCKS_PER_SEC / launching_s;
#ifdef __x86_64__
  profile.has_wide = __builtin_cpu_supports("avx");
#endif
  return profile;
}

}  // namespace tune
