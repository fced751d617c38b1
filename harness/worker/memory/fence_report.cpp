// Names the buffer beside which a stray access has hit an unmapped page.
#include "harness/worker/memory/fence_report.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <vector>

#include "base/files.hpp"

namespace tune {
namespace {

std::vector<const FenceLabel*>& fence_labels() {
  static std::vector<const FenceLabel*> labels;
  return labels;
}

void on_segmentation_fault(int signal, siginfo_t* information, void* /*context*/) {
  for (const FenceLabel* label : fence_labels()) {
    if (label->report(information->si_addr)) break;
  }
  std::raise(signal);
}

}  // namespace

FenceLabel::FenceLabel(std::string name, ConstBytes data, std::size_t element_bytes)
    : name_(std::move(name)), data_(data), element_bytes_(element_bytes) {
  fence_labels().push_back(this);
}

FenceLabel::~FenceLabel() {
  std::erase(fence_labels(), this);
}

bool FenceLabel::report(const void* address) const {
  constexpr auto reach = static_cast<std::intptr_t>(fence_bytes);
  const auto size = static_cast<std::intptr_t>(data_.size());
  const std::intptr_t offset =
      reinterpret_cast<std::intptr_t>(address) - reinterpret_cast<std::intptr_t>(data_.data());
  if (offset < -reach || offset >= size + reach) return false;
  const auto each = static_cast<std::intptr_t>(element_bytes_);
  fmt::memory_buffer line;  // On the stack.
  fmt::format_to(fmt::appender(line), "\n{:.100}[{}]: a read or write {} of the {} elements\n", name_,
                 offset / each, offset < 0 ? "before the start" : "past the end", size / each);
  write_all(STDERR_FILENO, {line.data(), line.size()});
  return true;
}

void report_fence_faults() {
  struct sigaction action{};
  action.sa_sigaction = on_segmentation_fault;
  action.sa_flags = SA_SIGINFO | SA_RESETHAND;
  sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace tune
