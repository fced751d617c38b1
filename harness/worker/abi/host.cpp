// Turns what a stage says about its own failure into an exception.
#include "harness/worker/abi/host.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/worker/gate/failure.hpp"

namespace tune {

std::span<const std::string_view> names_of(Stage /*tag*/) {
  static constexpr std::array<std::string_view, 9> names{"describe", "open",   "reference", "build", "start",
                                                         "prepare",  "launch", "check",     "job"};
  return names;
}

Host::Host(const tune_plugin& loaded) : plugin(loaded), table(make_host_table()) {
  table.context = this;
}

void Host::complain(std::int32_t status, const std::string& reason) {
  if (complaint) return;
  const std::string text = shorten(reason, 2000);
  if (status == TUNE_BAD_INPUT) {
    complaint = std::make_exception_ptr(InputError("{}", text));
  } else if (status == TUNE_WRONG) {
    complaint = std::make_exception_ptr(Failure(Status::wrong, text));
  } else if (status == TUNE_INVALID) {
    complaint = std::make_exception_ptr(Failure(Status::invalid, text));
  } else if (status == TUNE_OUT_OF_MEMORY) {
    complaint = std::make_exception_ptr(Failure(Status::out_of_memory, text));
  } else {
    complaint = std::make_exception_ptr(
        Failure::spoiling(Status::crashed, fmt::format("{}, in {}", text, name_of(stage))));
  }
}

void Host::raise(Stage failed, std::int32_t status) {
  complain(status, fmt::format("{} returned status {} and gave no reason", name_of(failed), status));
  std::rethrow_exception(std::exchange(complaint, nullptr));
}

}  // namespace tune
