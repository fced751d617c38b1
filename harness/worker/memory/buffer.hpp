// One buffer between guard bands, with the copies that let the gate restore and inspect it.
#pragma once

#include "harness/worker/backends/backend.hpp"

namespace tune {

struct BufferSpec {
  std::string name;
  tune_element element = TUNE_U8;
  tune_access access = TUNE_IN;
  tune_place place = TUNE_DEVICE;
  std::size_t count = 0;
  std::size_t image_width = 0;
  const void* initial = nullptr;
  std::string streamed_if;

  [[nodiscard]] bool is_read() const { return access == TUNE_IN || access == TUNE_IN_OUT; }
  [[nodiscard]] bool is_result() const { return access == TUNE_OUT || access == TUNE_IN_OUT; }
  // Whether one Buffer can serve both.
  [[nodiscard]] bool has_layout_of(const BufferSpec& other) const;
  [[nodiscard]] std::size_t element_bytes() const;
  [[nodiscard]] std::size_t pitch_bytes() const;
  // With an image's padding, without guards.
  [[nodiscard]] std::size_t bytes() const;
  // What it adds to a configuration's peak on `backend`.
  [[nodiscard]] std::size_t peak_bytes(const Backend& backend) const;
};

class Buffer {
 public:
  Buffer(BufferSpec spec, Backend& backend, bool guards, bool with_transfers);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  [[nodiscard]] const BufferSpec& spec() const { return spec_; }
  [[nodiscard]] const tune_view& view() const { return view_; }
  [[nodiscard]] Bytes data() const { return {block_.get() + guard_bytes_, spec_.bytes()}; }

  // Takes the initial values of another instance, which the next restore() puts in place. `spec` has this
  // buffer's layout.
  void change_values(const BufferSpec& spec);

  void poison();
  void restore();
  // The timed copies of --with-transfers; they do nothing without it.
  void upload();
  void download();

  // Keeps a result as it is at this point of the stream.
  void snapshot();
  // The snapshot, on the host.
  Bytes fetch();

  // Throws Failure if a guard band or an input was written, or a result changed since its snapshot.
  void inspect();

 private:
  void keep_initial_values();
  void inspect_guard(Bytes guard);
  // The element at `offset` from `base`, as text.
  std::string element_at(const std::byte* base, std::size_t offset);
  [[nodiscard]] std::string element_name(std::size_t offset) const;

  BufferSpec spec_;
  Memory& memory_;
  std::size_t guard_bytes_;
  std::uint32_t guard_word_;
  std::size_t counted_bytes_;
  bool transfers_;
  Allocation block_;
  Allocation pristine_{nullptr, nullptr};
  Allocation snapshot_{nullptr, nullptr};
  Allocation host_input_{nullptr, nullptr};
  Allocation host_result_{nullptr, nullptr};
  std::shared_ptr<std::uint64_t> texture_;
  tune_view view_{};
};

}  // namespace tune
