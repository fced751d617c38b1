// What the two backends of the faults plugin share. The job is y = 2 x + 1, and `count` += 1.
#pragma once

#include <tune/problem.hpp>

struct Buffers {
  tune::Input<float> x;
  tune::Output<float> y;
  tune::Output<std::int32_t> count;
};

// Good configurations wait this long and a multiple of it; faulty ones do not, and so are the fastest.
inline constexpr int good_wait_us = 3000;
inline constexpr std::size_t large_bytes = std::size_t{256} << 20;
inline constexpr std::size_t leak_bytes = std::size_t{4} << 20;

// The values of the parameter `kind`: the default is good but slow, the winner comes last.
inline std::vector<std::string> kinds(std::vector<std::string> own) {
  own.insert(own.begin(), {"good_slow",
                           "writes_nothing",
                           "writes_half",
                           "nan",
                           "wrong_tail",
                           "awkward_only",
                           "second_seed_only",
                           "past_end",
                           "before_start",
                           "past_scratch",
                           "overwrites_input",
                           "first_launch_only",
                           "needs_zeroed_output",
                           "needs_zeroed_scratch",
                           "every_fifth",
                           "works_in_prepare",
                           "rejected_launch",
                           "unjoined",
                           "illegal_address",
                           "segfault",
                           "abort",
                           "exit",
                           "exception",
                           "hang",
                           "leak",
                           "floods",
                           "too_much_scratch",
                           "too_much_of_its_own"});
  own.emplace_back("winner");
  return own;
}

// The faults that are the same on both backends, because they happen on the host.
void misbehave_on_host(const std::string& kind, tune::Trial& trial);

// How a launch departs from the job, for the faults that only change values.
struct Deviation {
  std::ptrdiff_t end = 0;           // It writes y up to here.
  std::ptrdiff_t wrong_index = -2;  // This one gets `error` added.
  float error = 1;
  const float* addend = nullptr;  // Added to every element, in the belief that it is zero.
  float* stray = nullptr;         // Overwritten.
  int wait_us = 0;
};

// `launch` counts from 1.
Deviation deviation_of(const std::string& kind, tune::Trial& trial, const Buffers& buffers, int launch,
                       bool unusual_seed);

void add_cuda_faults(tune::Problem& problem, Buffers buffers, bool unusual_seed);
