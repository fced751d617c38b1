// What the library knows of one process: its choices, and in a search its times.
#pragma once

#include <chrono>
#include <map>
#include <span>
#include <unordered_map>

#include "plugins/kokkos/tool/choices.hpp"
#include "plugins/kokkos/tool/request_switch.hpp"
#include "plugins/kokkos/tool/variables.hpp"

namespace kokkos_tool {

// Each function serves the callback of its name. They must not run at once.
class Session {
 public:
  using Values = std::span<Kokkos_Tools_VariableValue>;
  using Inputs = std::span<const Kokkos_Tools_VariableValue>;

  Session();

  [[nodiscard]] bool is_timing() const { return !report_folder_.empty(); }
  RequestSwitch& request_switch() { return switch_; }

  void declare_metadata(std::string_view key, const char* value);
  void allocate(std::string_view label, const void* address, std::uint64_t bytes);
  void deallocate(const void* address);

  void begin_kernel(const char* label, std::uint32_t device_id, bool is_reduction);
  void end_kernel();

  void declare_input(const char* name, std::size_t id);
  void declare_output(std::string_view name, std::size_t id, const Kokkos_Tools_VariableInfo& info);
  void begin_context(std::size_t context);
  void request(std::size_t context, Inputs inputs, Values outputs);
  void end_context(std::size_t context);

  // Writes the report, once.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    Timing timing;
    std::vector<ReadyChoice> choices;
  };
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Entries = std::unordered_map<std::string, Entry, TextHash, std::equal_to<>>;

  struct Launch {
    Entry* entry = nullptr;
    const char* space = nullptr;
    std::uint64_t view_bytes = 0;
    const ReadyChoice* choice = nullptr;
    Subject declared;  // Kokkos declares a label's variables in its first launch.
    Clock::time_point start;
  };
  struct Variable {
    std::string name;
    std::vector<Candidate> candidates;
  };
  struct OpenRequest {
    Timing* timing;
    Clock::time_point start;
  };

  // The launches that this thread is in. A kernel on the host may launch another.
  static std::vector<Launch>& launches();

  void sort_choices();
  static Entry& entry_for(Entries& entries, std::string_view label);
  static void count_launch(Timing& timing, std::uint64_t view_bytes);
  void choose_policy(Launch& launch, const Subject& subject);
  bool declare_policy_variable(std::string_view name);
  [[nodiscard]] std::string label_of_request(Inputs inputs, Values outputs) const;
  void answer_variables(std::size_t context, Inputs inputs, Values outputs);
  void note_enclosed_choice();

  std::string report_folder_;
  int process_ = 0;
  Clock::time_point start_ = Clock::now();
  Machine machine_;
  Report report_;
  RequestSwitch switch_;
  std::vector<ReadyChoice> unsorted_choices_;  // Until Kokkos has said its version.
  Entries kernels_;
  Entries requests_;
  std::unordered_map<std::size_t, Variable> variables_;
  std::unordered_map<std::size_t, std::string> input_names_;
  std::map<std::size_t, OpenRequest> open_requests_;  // By context.
  std::unordered_map<const void*, std::uint64_t> views_;
  std::uint64_t view_bytes_ = 0;
};

}  // namespace kokkos_tool
