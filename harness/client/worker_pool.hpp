// The workers of one problem: started when a configuration needs one, replaced when it cannot be trusted.
#pragma once

#include <list>
#include <set>

#include "base/scratch_folder.hpp"
#include "harness/client/other_references.hpp"
#include "harness/client/runner.hpp"
#include "harness/client/worker_source.hpp"

namespace tune {

class WorkerPool final : public Runner {
 public:
  // Opens the problem. Throws InputError if it is bad.
  WorkerPool(ProblemSpec problem, WorkerEvents events, Ledger ledger = Ledger());

  // With the variants that are only for the reference.
  [[nodiscard]] const std::vector<VariantInfo>& all_variants() const { return all_variants_; }
  // What a reference gets from run_default. Give them before the first reference is computed.
  void set_defaults(std::vector<Configuration> defaults) { problem_.defaults = std::move(defaults); }

  // Takes in the parameters that the plugin has found while it computed the reference.
  void open_again();

  // Replaces the workers if that is a change.
  void set_program_gpus(const ProgramGpus& gpus);

  // What the plugin has said of the default instance, each once.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  [[nodiscard]] const std::vector<std::string>& gate_steps() const { return gate_steps_; }
  [[nodiscard]] const std::vector<Answer>& answers() const { return answers_; }

  [[nodiscard]] const Declaration& declaration() const override { return declaration_; }
  void compute_reference(const Deadline::Limit& launch, const Instance& instance) override;
  void compute_references_ahead(const Deadline::Limit& launch,
                                const std::vector<Instance>& instances) override;
  void stop_computing_ahead() override { other_references_.stop(); }
  [[nodiscard]] ReferenceState reference_state(const Instance& instance) const override;
  [[nodiscard]] BufferCounts buffer_counts(const Instance& instance) const override {
    return other_references_.buffer_counts(instance);
  }
  Ledger& ledger() override { return ledger_; }
  Reply run(const Request& request, const Deadline& deadline) override;
  SanitizerVerdict sanitize(const SanitizerJob& job) override;
  void retire() override;
  void retire_worker_of(const Configuration& config) override;
  void toggle_transfers() override;
  [[nodiscard]] bool builds_ahead() const override { return builds_ahead_; }
  std::unique_ptr<Builder> start_builder(int workers, const Deadline& deadline) override;
  std::optional<Ceilings> measure_cpu_ceilings() override;
  [[nodiscard]] Configuration worker_key(const Configuration& config) const override;
  [[nodiscard]] RunnerCosts costs(const std::string& backend) const override;

 private:
  struct Entry : ReadyWorker {
    Configuration key;
    std::uint64_t number = 0;      // 0 until it serves a request.
    std::size_t passed_known = 0;  // How many of passed_outputs_ it has heard of.
  };

  [[nodiscard]] Deadline other_reference_deadline(const Deadline::Limit& launch) const;
  Reply open_another(Entry& entry, const Instance& instance, const Deadline& deadline);
  Reply bring_worker_to_front(const Request& request, const Deadline& deadline);
  Reply call_with_passed_outputs(Entry& entry, Request request, const Deadline& deadline);
  void make_room(const std::string& backend);
  void take_declaration();
  void survey(const Deadline::Limit& launch);
  void keep_notes(const Reply& reply);

  ScratchFolder workspace_;
  ProblemSpec problem_;
  WorkerEvents events_;
  Ledger ledger_;
  Descriptor references_ = make_reference_file();
  WorkerSource source_;
  OtherReferences other_references_{references_, events_};
  Declaration declaration_;
  std::vector<VariantInfo> all_variants_;
  std::vector<std::string> notes_;
  std::vector<std::string> gate_steps_;
  std::vector<Answer> answers_;
  std::vector<PassedOutputs> passed_outputs_;
  std::list<Entry> workers_;  // The most recently used first.
  std::map<std::string, double> start_cost_s_;
  std::optional<double> reference_cost_s_;  // Null until the default instance has one.
  bool reference_uses_device_ = false;
  bool builds_ahead_ = true;
  std::uint64_t numbered_workers_ = 0;
};

}  // namespace tune
