// Finds out whether one configuration computes its outputs from its input buffers.
#include "tuner/engine/value_examination.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/engine/output_change.hpp"

namespace tune {
namespace {

// Values that make a launch so much slower would eat the finals' time. A first launch may load code.
constexpr double too_slow_factor = 10;
constexpr double first_launch_ms = 500;

class ValueExamination {
 public:
  ValueExamination(RunContext& context, ValueProbes& probes, const Configuration& config)
      : context_(context), probes_(probes), config_(config) {}

  ValueFindings examine() && {
    choose_other_values();
    if (!is_settled()) judge_by_second_seed();
    if (!is_settled()) judge_by_changed_reference();
    if (!is_settled()) judge_by_stand_in();
    if (!is_settled()) conclude_without_judge();
    return std::move(findings_);
  }

 private:
  [[nodiscard]] bool is_settled() const { return findings_.failure || findings_.established; }

  void convict(const std::string& reason) {
    if (findings_.failure) return;
    findings_.failure = {.config = config_,
                         .status = Status::wrong,
                         .reason = "when its input values were changed: " + reason};
  }

  void establish(const std::string& evidence) {
    findings_.established = true;
    findings_.detail = evidence;
  }

  // Null if it has none.
  const ValueResponse* response_to(const Instance& values, bool checked) {
    if (findings_.failure || !probes_.can_take(config_, values)) return nullptr;
    if (checked && !probes_.has_reference(values)) return nullptr;
    const ValueProbes::Probe& probe = probes_.probe(config_, values, checked);
    if (probe.failure) {
      findings_.failure = probe.failure;
      findings_.failure->reason = "after a launch on other input values: " + probe.failure->reason;
    }
    if (!probe.response) return nullptr;
    has_ever_changed_ = has_ever_changed_ || has_changed(*probe.response);
    return &*probe.response;
  }

  void choose_other_values() {
    const double own_ms = context_.trials().find(config_)->time_ms.value_or(0);
    for (const Instance& values : {second_seed, scrambled_values, shrunk_values}) {
      const bool checked = values == second_seed;
      const ValueResponse* response = response_to(values, checked);
      if (response == nullptr || (checked && response->refusal)) continue;
      if (probes_.probe(config_, values, checked).other_ms > too_slow_factor * own_ms + first_launch_ms) {
        probes_.rule_out(config_, values);
        continue;
      }
      findings_.other_values = values;
      findings_.outputs_move = has_moved(*response);
      if (findings_.outputs_move) findings_.other_outputs = OtherOutputs::different;
      return;
    }
  }

  bool a_witness_passes(const Instance& values) {
    return std::ranges::any_of(probes_.witnesses_for(config_), [&](const Configuration& witness) {
      const std::optional<ValueResponse>& response = probes_.probe(witness, values, true).response;
      return response && !response->refusal &&
             (values == second_seed ? has_changed(*response) : has_moved(*response));
    });
  }

  void judge_by_second_seed() {
    const ValueResponse* response = response_to(second_seed, true);
    if (response == nullptr) return;
    if (!response->refusal) {
      if (!has_changed(*response)) return;
      establish("it passed on a second seed's values, put into the same buffers");
      if (findings_.other_values == second_seed) findings_.other_outputs = OtherOutputs::checked;
    } else if (a_witness_passes(second_seed)) {
      convict(*response->refusal);
    } else {
      seed_refusal_ = response->refusal;
    }
  }

  // Scrambled values may be no valid input for this configuration. Then it fails them however it was
  // prepared.
  bool passes_when_prepared_for(const Instance& values) {
    context_.runner().retire();
    const Request request{.action = Action::verify, .instance = values, .config = config_, .launches = 1};
    const bool passes = context_.runner().run(request, context_.deadline()).trial.status == Status::ok;
    context_.runner().retire();
    return passes;
  }

  void judge_by_changed_reference() {
    for (const Instance& values : {shrunk_values, scrambled_values}) {
      const ValueResponse* response = response_to(values, true);
      if (response == nullptr) continue;
      if (!response->refusal) {
        if (!has_moved(*response)) continue;
        establish("it passed on changed values, put into the same buffers");
      } else if (!has_changed(*response)) {
        convict(*response->refusal);
      } else if (!a_witness_passes(values)) {
        probes_.distrust_references();
      } else if (values == shrunk_values || passes_when_prepared_for(values)) {
        convict(*response->refusal);
      }
      return;
    }
  }

  void judge_by_stand_in() {
    for (const Instance& values : {shrunk_values, scrambled_values}) {
      if (const ValueResponse* response = response_to(values, false))
        compare_with_witnesses(*response, values);
      if (is_settled()) return;
    }
  }

  void compare_with_witnesses(const ValueResponse& response, const Instance& values) {
    std::optional<std::string> dissent;
    for (const Configuration& witness : probes_.witnesses_for(config_)) {
      const std::optional<ValueResponse>& theirs = probes_.probe(witness, values, false).response;
      if (!theirs || !has_moved(*theirs)) continue;
      if (!has_changed(response)) {
        convict(
            fmt::format("its outputs stayed as they were, while those of {} changed", to_string(witness)));
        return;
      }
      const Agreement agreement = agreement_of(response, *theirs);
      if (agreement.agrees) {
        establish(fmt::format("on changed values, put into the same buffers, it agreed with {}",
                              to_string(witness)));
        return;
      }
      if (agreement.differing_output && !dissent && probes_.stands_in_for(witness, config_)) {
        dissent = fmt::format("{} is far from that of {}, unlike on the problem's own values",
                              *agreement.differing_output, to_string(witness));
      }
    }
    if (dissent && values == shrunk_values) convict(*dissent);
  }

  void conclude_without_judge() {
    if (seed_refusal_ && !has_ever_changed_) convict(*seed_refusal_);
    if (!findings_.other_values) {
      findings_.detail = "no other input values could be made that it runs on";
    } else if (!has_ever_changed_) {
      findings_.detail =
          "its outputs did not change with its input values, and nothing showed whether they should";
    } else {
      findings_.detail =
          "it keeps nothing from a launch on other values, but neither a reference nor another configuration "
          "could "
          "confirm its outputs for them, so work done before the launch would go unseen";
    }
  }

  RunContext& context_;
  ValueProbes& probes_;
  const Configuration& config_;
  ValueFindings findings_;
  std::optional<std::string> seed_refusal_;  // That no other configuration has backed.
  bool has_ever_changed_ = false;
};

}  // namespace

ValueFindings examine_values(RunContext& context, ValueProbes& probes, const Configuration& config) {
  return ValueExamination(context, probes, config).examine();
}

}  // namespace tune
