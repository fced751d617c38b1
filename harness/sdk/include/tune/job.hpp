// The `job` stage, for `tune run`: does the work once, part by part, and writes files.
#pragma once

#include <tune/problem.hpp>

#include <string_view>

namespace tune {

class Job : public ConfiguredStage {
 public:
  Job(tune_host* host, const char* output) : ConfiguredStage(host), output_(output) {}

  [[nodiscard]] const std::filesystem::path& output() const { return output_; }

  // Starts a part, and frees the one before. Declare its buffers and variants as `open` does.
  Problem& begin_part() {
    host()->begin_part(host());
    part_ = std::make_unique<Problem>(host());
    return *part_;
  }

  // Launches the part once, behind every step of the gate that needs no reference.
  Outputs execute_part() {
    detail::require(host()->execute_part(host(), part_.get()));
    return Outputs{host()};
  }

  void progress(std::size_t done, std::size_t total) const { host()->progress(host(), done, total); }

  // Names a file before the work starts. This ends the job if write_file would refuse it: it is an input, or
  // it lies in the output folder and Truetune did not write it. `may_replace` lifts the second rule.
  void claim_output(const std::filesystem::path& path, bool may_replace = false) const {
    detail::require(host()->claim_output(host(), path.c_str(), may_replace ? TUNE_MAY_REPLACE : 0));
  }

  // Creates the folders, and leaves the whole file or none. Several threads may call it at once.
  void write_file(const std::filesystem::path& path, std::string_view contents) const {
    detail::require(host()->write_file(host(), path.c_str(), contents.data(), contents.size()));
  }

 private:
  std::filesystem::path output_;
  std::unique_ptr<Problem> part_;
};

}  // namespace tune
