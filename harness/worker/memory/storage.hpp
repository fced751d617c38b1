// All the buffers of a problem on one backend, kept under the memory limit.
#pragma once

#include "harness/protocol/messages.hpp"
#include "harness/worker/memory/buffer.hpp"

namespace tune {

class Storage {
 public:
  // Throws Failure if the declared buffers alone do not fit.
  Storage(Backend& backend, const std::vector<BufferSpec>& declared, const ProblemSpec& problem);

  [[nodiscard]] Backend& backend() const { return backend_; }
  [[nodiscard]] Buffer& declared(std::size_t id) const { return *buffers_.at(id); }
  [[nodiscard]] bool has_places_of(const std::vector<BufferSpec>& declared) const;

  // Memory of the current configuration.
  Buffer& allocate(const BufferSpec& spec);
  void release_allocations() { buffers_.resize(declared_count_); }

  // Throws Failure if a configuration that needs `bytes` is past the limit.
  void require_room(std::uint64_t bytes) const;

  template <class Body>
  void for_each(Body body) const {
    for (const auto& buffer : buffers_) body(*buffer, buffer->spec());
  }

 private:
  Backend& backend_;
  bool guards_;
  bool user_limit_;
  std::uint64_t limit_bytes_;
  std::size_t declared_count_;
  std::vector<std::unique_ptr<Buffer>> buffers_;  // The declared ones first.
};

}  // namespace tune
