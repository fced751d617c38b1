// All the buffers of a problem on one backend.
#include "harness/worker/memory/storage.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/units.hpp"
#include "harness/worker/gate/failure.hpp"
#include "harness/worker/memory/meter.hpp"

namespace tune {

Storage::Storage(Backend& backend, const std::vector<BufferSpec>& declared, const ProblemSpec& problem,
                 std::optional<std::uint64_t> max_bytes)
    : backend_(backend),
      guards_(problem.guards),
      max_bytes_(max_bytes),
      free_bytes_(backend.free_bytes()),
      declared_count_(declared.size()) {
  std::uint64_t need = 0;
  for (const BufferSpec& spec : declared) need += spec.peak_bytes(backend);
  require_room(need);
  for (const BufferSpec& spec : declared) {
    buffers_.push_back(std::make_unique<Buffer>(spec, backend, guards_, problem.method.with_transfers));
  }
}

bool Storage::has_layout_of(const std::vector<BufferSpec>& declared) const {
  return std::ranges::equal(
      declared, std::span(buffers_).first(declared_count_),
      [](const BufferSpec& spec, const auto& held) { return spec.has_layout_of(held->spec()); });
}

void Storage::assign_values(ValueSet set, const std::vector<BufferSpec>& declared) {
  for (std::size_t id = 0; id < declared_count_; ++id) buffers_[id]->assign_values(set, declared[id]);
}

void Storage::select_values(ValueSet set) {
  for (std::size_t id = 0; id < declared_count_; ++id) buffers_[id]->select_values(set);
}

std::uint64_t Storage::spare_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& buffer : buffers_) bytes += buffer->spare_bytes();
  return bytes;
}

Buffer& Storage::allocate(const BufferSpec& spec) {
  const auto first_allocated = buffers_.begin() + static_cast<std::ptrdiff_t>(declared_count_);
  const auto has_name = [&](const auto& buffer) { return buffer->spec().name == spec.name; };
  const auto earlier = std::find_if(first_allocated, buffers_.end(), has_name);
  if (earlier != buffers_.end()) {
    const BufferSpec& held = (*earlier)->spec();
    const bool fits = spec.image_width == 0 ? held.bytes() >= spec.bytes() : held.bytes() == spec.bytes();
    if (fits && held.image_width == spec.image_width && held.place == spec.place) return **earlier;
    buffers_.erase(earlier);
  }
  require_room(static_cast<std::uint64_t>(meter::owned()) + spec.peak_bytes(backend_));
  return *buffers_.emplace_back(std::make_unique<Buffer>(spec, backend_, guards_, false));
}

void Storage::require_room(std::uint64_t bytes) const {
  if (bytes <= limit()) return;
  const char* bound = max_bytes_ ? "--max-memory is" : "the backend has free only";
  Failure failure(Status::out_of_memory, fmt::format("needs at least {}, but {} {}", format_bytes(bytes),
                                                     bound, format_bytes(limit())));
  failure.need_bytes = bytes;
  throw failure;  // NOLINT(misc-throw-by-value-catch-by-reference): it needs the field set first.
}

}  // namespace tune
