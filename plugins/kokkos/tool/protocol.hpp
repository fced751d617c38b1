// What the tool library reads and writes. It depends on no other part of Truetune.
#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace kokkos_tool {

// The file of choices to apply.
inline constexpr const char* choices_variable = "TUNE_KOKKOS_CHOICES";
// A folder. If it is set, kernels are fenced and timed, and each process leaves its Report there.
inline constexpr const char* report_variable = "TUNE_KOKKOS_REPORT";

inline constexpr int choices_format = 1;

// What Kokkos asks about. A label that is of several kinds cannot be answered, since the switch between our
// choice and Kokkos's own has to be made before Kokkos says which one it is launching.
namespace kind {
inline constexpr const char* none = "";
inline constexpr const char* tile = "tile";
inline constexpr const char* team = "team";
inline constexpr const char* variable = "variable";
inline constexpr const char* several = "several";
}  // namespace kind

// Between the values of variables that a program asks for together.
inline constexpr char variable_separator = '/';

struct Machine {
  std::string kokkos;  // Its version.
  std::string cpu;
  std::string gpu;  // Empty unless the program has a CUDA context.
  int threads = 0;

  bool operator==(const Machine&) const = default;
};

// A kernel, or a request for a program's own variables.
struct Subject {
  std::string label;
  std::string kind;
  int rank = 0;       // Of a tile.
  std::string space;  // The execution space of a kernel.
  // Kokkos does not tell a tool how long a loop is. What the program holds in Views at a launch stands for
  // that.
  std::set<std::uint64_t> view_bytes;
  Machine machine;

  // Whether it was launched with that size, give or take a share of it.
  [[nodiscard]] bool has_size(std::uint64_t bytes, double slack) const {
    const auto margin = static_cast<std::uint64_t>(slack * static_cast<double>(bytes));
    const auto next = view_bytes.lower_bound(bytes - margin);
    return next != view_bytes.end() && *next <= bytes + margin;
  }
};

struct Choice : Subject {
  std::string value;
};

struct Timing : Subject {
  std::uint64_t launches = 0;
  std::uint64_t answers = 0;  // The launches that took a choice of ours.
  double seconds = 0;
  double least_seconds = 0;  // Of one launch of a kernel.
  bool is_reduction = false;
  std::vector<std::vector<std::string>> candidates;  // Of each variable.
  bool encloses_choices = false;                     // Something else was asked within a variable's context.
};

struct Report {
  std::string kokkos;
  std::string default_space;
  bool has_tuning = false;          // Kokkos was built with Kokkos_ENABLE_TUNING.
  std::uint64_t open_contexts = 0;  // The most at once.
  double seconds = 0;               // From Kokkos's start to its end.
  std::vector<Timing> timings;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Machine, kokkos, cpu, gpu, threads)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Subject, label, kind, rank, space, view_bytes, machine)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Choice, label, kind, rank, space, view_bytes, machine, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, label, kind, rank, space, view_bytes, machine, launches, answers,
                                   seconds, least_seconds, is_reduction, candidates, encloses_choices)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, kokkos, default_space, has_tuning, open_contexts, seconds, timings)

}  // namespace kokkos_tool
