// Answers Kokkos's requests from the file of choices, and times kernels and contexts.
#include "plugins/kokkos/tool/session.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <utility>

#include "plugins/kokkos/tool/machine.hpp"

namespace kokkos_tool {
namespace {

// A program may put its time step into its labels.
constexpr std::size_t max_timed_labels = 4096;
// Sizes nearer than this count as one, which bounds their number.
constexpr double size_step = 0.005;
constexpr const char* further_labels = "(further labels)";

template <class Duration>
double seconds_of(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

}  // namespace

Session::Session() : process_(getpid()), machine_(this_machine()) {
  if (const char* folder = std::getenv(report_variable)) report_folder_ = folder;
  const char* path = std::getenv(choices_variable);
  if (path == nullptr || *path == 0) {
    if (!is_timing())
      std::fprintf(stderr, "libtruetune-kokkos: %s is not set, so Kokkos keeps its own choices\n",
                   choices_variable);
    return;
  }
  try {
    unsorted_choices_ = read_choices(path);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "libtruetune-kokkos: cannot use %s, so Kokkos keeps its own choices: %s\n", path,
                 error.what());
  }
}

std::vector<Session::Launch>& Session::launches() {
  // It is never destroyed, since the destructors of static Views may still launch kernels.
  static thread_local auto* stack = new std::vector<Launch>();
  return *stack;
}

void Session::declare_metadata(std::string_view key, const char* value) {
  if (key == "Kokkos Version") report_.kokkos = machine_.kokkos = value;
  if (key == "Default Device") report_.default_space = value;
}

// Kokkos's own scratch memory depends on the choices, and on which kernels have run.
void Session::allocate(std::string_view label, const void* address, std::uint64_t bytes) {
  const bool is_of_kokkos = label.starts_with("Kokkos::") || label == "[unlabeled]";
  if (!is_of_kokkos && views_.emplace(address, bytes).second) view_bytes_ += bytes;
}

void Session::deallocate(const void* address) {
  if (const auto view = views_.extract(address)) view_bytes_ -= view.mapped();
}

void Session::sort_choices() {
  for (ReadyChoice& choice : std::exchange(unsorted_choices_, {})) {
    if (choice.machine != machine_) continue;
    Entry& entry = (choice.kind == kind::variable ? requests_ : kernels_)[choice.label];
    entry.timing.label = choice.label;
    entry.choices.push_back(std::move(choice));
  }
}

Session::Entry& Session::entry_for(Entries& entries, std::string_view label) {
  if (const auto found = entries.find(label); found != entries.end()) return found->second;
  Entry& entry = entries[std::string(label)];
  entry.timing.label = label;
  return entry;
}

void Session::count_launch(Timing& timing, std::uint64_t view_bytes) {
  ++timing.launches;
  if (!timing.has_size(view_bytes, size_step)) timing.view_bytes.insert(view_bytes);
}

void Session::choose_policy(Launch& launch, const Subject& subject) {
  launch.choice =
      subject.space == launch.space ? choice_for(launch.entry->choices, subject, launch.view_bytes) : nullptr;
  switch_.set(launch.choice != nullptr);
}

void Session::note_enclosed_choice() {
  for (const auto& [context, open] : open_requests_) open.timing->encloses_choices = true;
}

void Session::begin_kernel(const char* label, std::uint32_t device_id, bool is_reduction) {
  if (!unsorted_choices_.empty()) sort_choices();
  Launch& launch = launches().emplace_back(Launch{.space = space_name(device_id), .view_bytes = view_bytes_});
  if (const auto known = kernels_.find(std::string_view(label)); known != kernels_.end()) {
    launch.entry = &known->second;
  } else if (is_timing()) {
    launch.entry = &entry_for(kernels_, kernels_.size() < max_timed_labels ? label : further_labels);
  }
  if (launch.entry == nullptr || launch.entry->timing.kind.empty()) {
    switch_.set(true);
  } else {
    choose_policy(launch, launch.entry->timing);
  }
  if (!is_timing()) return;
  launch.entry->timing.is_reduction |= is_reduction;
  launch.start = Clock::now();
}

void Session::end_kernel() {
  if (launches().empty()) return;
  const Launch& launch = launches().back();
  if (launch.entry != nullptr) {
    Timing& timing = launch.entry->timing;
    if (is_timing()) {
      const double seconds = seconds_of(Clock::now() - launch.start);
      timing.seconds += seconds;
      timing.least_seconds = timing.launches == 0 ? seconds : std::min(timing.least_seconds, seconds);
    }
    count_launch(timing, launch.view_bytes);
    const Subject& declared = launch.declared;
    if (!declared.kind.empty() && timing.kind.empty()) {
      timing.kind = declared.kind;
      timing.rank = declared.rank;
      timing.space = declared.space;
    } else if (!declared.kind.empty() &&
               std::tie(timing.kind, timing.rank) != std::tie(declared.kind, declared.rank)) {
      timing.kind = kind::several;
    }
    if (timing.space.empty()) timing.space = launch.space;
    if (!timing.kind.empty()) note_enclosed_choice();
  }
  launches().pop_back();
}

void Session::declare_input(const char* name, std::size_t id) {
  report_.has_tuning = true;
  if (!std::string_view(name).starts_with("kokkos.")) input_names_[id] = name;
}

// Kokkos names them LABEL_tile_size_0 and so on, or LABEL_vector_length and LABEL_team_size. It looks at the
// switch only after the last.
bool Session::declare_policy_variable(std::string_view name) {
  if (launches().empty()) return false;
  Launch& launch = launches().back();
  Subject& declared = launch.declared;
  std::string_view label = name;
  if (const std::size_t at = name.rfind("_tile_size_");
      at != std::string_view::npos && at + 12 == name.size()) {
    label = name.substr(0, at);
    declared.kind = kind::tile;
    ++declared.rank;
  } else if (name.ends_with("_vector_length")) {
    label.remove_suffix(std::string_view("_vector_length").size());
    declared.kind = kind::team;
  } else if (name.ends_with("_team_size")) {
    label.remove_suffix(std::string_view("_team_size").size());
  } else {
    return false;
  }
  declared.space = launch.space;
  launch.entry = &entry_for(kernels_, label);
  const std::string& known = launch.entry->timing.kind;
  choose_policy(launch, known == kind::several ? launch.entry->timing : declared);
  return true;
}

void Session::declare_output(std::string_view name, std::size_t id, const Kokkos_Tools_VariableInfo& info) {
  if (declare_policy_variable(name)) return;
  variables_[id] = {.name = std::string(name), .candidates = candidates_of(info)};
  switch_.set(true);
}

// Kokkos looks at the switch once more after a kernel's end, so it can be turned back only now.
void Session::begin_context(std::size_t context) {
  report_.open_contexts = std::max<std::uint64_t>(report_.open_contexts, context);
  if (launches().empty()) switch_.set(true);
}

// "threshold [rows=1000]": the inputs that a program gives tell its problems apart.
std::string Session::label_of_request(Inputs inputs, Values outputs) const {
  std::string label;
  for (const Kokkos_Tools_VariableValue& output : outputs) {
    if (!label.empty()) label += variable_separator;
    label += variables_.at(output.type_id).name;
  }
  std::vector<std::string> features;
  for (const Kokkos_Tools_VariableValue& input : inputs) {
    const auto name = input_names_.find(input.type_id);
    if (name != input_names_.end())
      features.push_back(name->second + "=" + value_text(input.value, input.metadata->type));
  }
  std::ranges::sort(features);
  for (const std::string& feature : features) label += (&feature == features.data() ? " [" : " ") + feature;
  return features.empty() ? label : label + "]";
}

void Session::answer_variables(std::size_t context, Inputs inputs, Values outputs) {
  if (!unsorted_choices_.empty()) sort_choices();
  const std::string label = label_of_request(inputs, outputs);
  if (!requests_.contains(label) && (!is_timing() || requests_.size() >= max_timed_labels)) return;
  Entry& entry = entry_for(requests_, label);
  Timing& timing = entry.timing;
  timing.kind = kind::variable;
  if (const ReadyChoice* choice = choice_for(entry.choices, timing, view_bytes_)) {
    std::vector<VariableValue> values;
    std::string_view rest = choice->value;
    for (const Kokkos_Tools_VariableValue& output : outputs) {
      const std::string_view text = outputs.size() > 1 ? rest.substr(0, rest.find(variable_separator)) : rest;
      rest.remove_prefix(std::min(text.size() + 1, rest.size()));
      const std::vector<Candidate>& candidates = variables_.at(output.type_id).candidates;
      const auto found = std::ranges::find(candidates, text, &Candidate::text);
      if (found != candidates.end()) values.push_back(found->value);
    }
    // A program that has changed its candidates keeps its own values.
    if (values.size() == outputs.size()) {
      for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].value = values[i];
      ++timing.answers;
    }
  }
  if (!is_timing()) return;
  for (std::size_t i = timing.candidates.size(); i < outputs.size(); ++i) {
    std::vector<std::string>& texts = timing.candidates.emplace_back();
    for (const Candidate& candidate : variables_.at(outputs[i].type_id).candidates)
      texts.push_back(candidate.text);
  }
  count_launch(timing, view_bytes_);
  // Two requests in one context share its time.
  timing.encloses_choices |= open_requests_.contains(context);
  note_enclosed_choice();
  open_requests_.try_emplace(context, OpenRequest{.timing = &timing, .start = Clock::now()});
}

void Session::request(std::size_t context, Inputs inputs, Values outputs) {
  const auto is_own = [&](const Kokkos_Tools_VariableValue& output) {
    return variables_.contains(output.type_id);
  };
  if (outputs.empty()) return;
  if (std::ranges::all_of(outputs, is_own)) {
    answer_variables(context, inputs, outputs);
    return;
  }
  if (launches().empty()) return;
  const ReadyChoice* choice = launches().back().choice;
  if (choice == nullptr || choice->fractions.size() != outputs.size()) {
    // Any answer, or none, would give this kernel a choice that nobody has checked.
    std::fputs(
        "libtruetune-kokkos: error: this Kokkos cannot be left to its own choices; run without "
        "KOKKOS_TUNE_INTERNALS\n",
        stderr);
    std::abort();
  }
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].value.double_value = choice->fractions[i];
  ++launches().back().entry->timing.answers;
}

void Session::end_context(std::size_t context) {
  if (open_requests_.empty()) return;
  if (const auto open = open_requests_.extract(context))
    open.mapped().timing->seconds += seconds_of(Clock::now() - open.mapped().start);
}

void Session::finish() {
  if (!is_timing() || std::exchange(process_, 0) != getpid()) return;
  while (!open_requests_.empty()) end_context(open_requests_.begin()->first);
  report_.seconds = seconds_of(Clock::now() - start_);
  for (const Entries* entries : {&kernels_, &requests_}) {
    for (const auto& [label, entry] : *entries) {
      if (entry.timing.launches > 0) report_.timings.emplace_back(entry.timing).machine = machine_;
    }
  }
  std::ofstream(report_folder_ + "/" + std::to_string(getpid()) + ".json")
      << nlohmann::json(report_).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace kokkos_tool
