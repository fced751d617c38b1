// All the buffers of a problem on one backend, kept under the memory limit.
#pragma once

#include "harness/protocol/messages.hpp"
#include "harness/worker/memory/buffer.hpp"

namespace tune {

class Storage {
 public:
  // Without `max_bytes`, the limit is what the backend has free. Throws Failure if the declared buffers alone
  // do not fit.
  Storage(Backend& backend, const std::vector<BufferSpec>& declared, const ProblemSpec& problem,
          std::optional<std::uint64_t> max_bytes);

  [[nodiscard]] Backend& backend() const { return backend_; }
  [[nodiscard]] Buffer& declared(std::size_t id) const { return *buffers_.at(id); }

  // Whether the declared buffers can serve for these as they are.
  [[nodiscard]] bool has_layout_of(const std::vector<BufferSpec>& declared) const;
  // Gives a set the initial values of these, which have that layout. No address changes.
  void assign_values(ValueSet set, const std::vector<BufferSpec>& declared);
  void select_values(ValueSet set);
  // The copies that buffers have made since they were set up, which are no configuration's.
  [[nodiscard]] std::uint64_t spare_bytes() const;

  // Memory of the current configuration.
  Buffer& allocate(const BufferSpec& spec);
  void release_allocations() { buffers_.resize(declared_count_); }

  void set_limit(std::optional<std::uint64_t> max_bytes) { max_bytes_ = max_bytes; }
  [[nodiscard]] std::uint64_t limit() const { return max_bytes_.value_or(free_bytes_); }
  // Throws Failure if a configuration that needs `bytes` is past the limit.
  void require_room(std::uint64_t bytes) const;

  template <class Body>
  void for_each(Body body) const {
    for (const auto& buffer : buffers_) body(*buffer, buffer->spec());
  }

 private:
  Backend& backend_;
  bool guards_;
  std::optional<std::uint64_t> max_bytes_;
  std::uint64_t free_bytes_;  // Before there was any buffer.
  std::size_t declared_count_;
  std::vector<std::unique_ptr<Buffer>> buffers_;  // The declared ones first.
};

}  // namespace tune
