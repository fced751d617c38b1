// Counts the memory that the current configuration holds on its backend. It is global because the
// allocation hooks that feed it are.
#pragma once

#include <cstdint>

namespace tune::meter {

enum class Source : std::uint8_t { none, heap, device };

// While one lives, allocations from `source` count as the plugin's, on every thread.
class Watch {
 public:
  explicit Watch(Source source);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

 private:
  Source before_;
};

// While one lives, this thread's allocations are the harness's.
class Pause {
 public:
  Pause();
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause();
};

bool watching(Source source);

// "Owned" memory comes through the SDK; "foreign" memory the plugin took itself. Negative frees.
void add_owned(std::int64_t bytes);
void add_foreign(std::int64_t bytes);
std::int64_t owned();
std::int64_t foreign();

// Forgets foreign memory and the peak.
void restart();
// Since restart(). Foreign memory under 64 KiB is left out, so that a closure's few bytes do not make
// equal configurations differ.
std::uint64_t peak();

}  // namespace tune::meter
