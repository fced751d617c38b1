// Asks the runner for compute-sanitizer's verdict, and puts it into words.
#include "tuner/engine/sanitizing.hpp"

#include <fmt/core.h>

#include "base/lists.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "results/records/backends.hpp"

namespace tune {

bool Sanitizing::passes(const Configuration& config) {
  const Specification& specification = context_.specification();
  if (specification.sanitize <= Sanitize::not_asked_for || !backend_traits(config.backend).has_sanitizer)
    return true;
  const SanitizerJob job{
      .config = config,
      .at_full_size = specification.sanitize == Sanitize::full_size,
      .fingerprint = specification.fingerprint,
      // Configurations of one kernel tend to share a fault.
      .first_tool = verdict_.finding_tool,
      .on_tool = [&](const std::string& tool) {
        context_.observer().on_activity("running the winner under compute-sanitizer's " + tool);
      }};
  verdict_ = context_.budget().uncounted([&] { return context_.runner().sanitize(job); });
  if (verdict_.finding.empty()) {
    passed_[config] = verdict_;
    return true;
  }
  context_.record_late_failure({.config = config, .status = Status::wrong, .reason = verdict_.finding},
                               "under compute-sanitizer's " + verdict_.finding_tool);
  return false;
}

void Sanitizing::describe(const Configuration& winner, Summary& summary) const {
  summary.sanitizer_tools.clear();
  summary.sanitized = false;
  const Sanitize asked = context_.specification().sanitize;
  if (!backend_traits(winner.backend).has_sanitizer) {
    if (asked == Sanitize::full_size)
      append_new(summary.notes, {"--sanitize did nothing: the winner runs on the CPU"});
    return;
  }
  const SanitizerVerdict verdict = passed_.contains(winner) ? passed_.at(winner) : SanitizerVerdict{};
  std::vector<std::string> clauses = verdict.gaps;
  if (asked == Sanitize::never) clauses.emplace_back("--sanitize=false was given");
  if (asked == Sanitize::not_asked_for)
    clauses.emplace_back("this plugin's code is run under it only with --sanitize");
  summary.sanitizer_tools = verdict.clean_tools;
  summary.sanitized = clauses.empty();
  if (!verdict.clean_tools.empty())
    clauses.insert(clauses.begin(),
                   fmt::format("clean under {} {}", join(verdict.clean_tools, ", "), verdict.scope));
  if (verdict.is_cached) clauses.emplace_back("an earlier run of the same code found that");
  summary.promises.push_back(
      {.name = "sanitizer", .established = summary.sanitized, .detail = Secrets().mask(join(clauses, "; "))});
}

}  // namespace tune
