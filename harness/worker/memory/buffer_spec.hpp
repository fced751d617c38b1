// What a plugin has said of one buffer.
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
  std::size_t record_bytes = 0;  // Of a struct that travels as bytes.
  const void* initial = nullptr;
  // What `initial` points to, where the harness has made the values.
  std::shared_ptr<const std::byte> changed_values;
  std::string streamed_if;
  std::uint32_t flags = 0;  // tune_buffer_flags.

  [[nodiscard]] bool is_read() const { return access == TUNE_IN || access == TUNE_IN_OUT; }
  [[nodiscard]] bool is_result() const {
    return access == TUNE_OUT || (access == TUNE_IN_OUT && (flags & TUNE_WORKSPACE) == 0);
  }
  // Whether one Buffer can serve both.
  [[nodiscard]] bool has_layout_of(const BufferSpec& other) const;
  [[nodiscard]] std::size_t element_bytes() const;
  [[nodiscard]] std::size_t pitch_bytes() const;
  // With an image's padding, without guards.
  [[nodiscard]] std::size_t bytes() const;
  // What it adds to a configuration's peak on `backend`.
  [[nodiscard]] std::size_t peak_bytes(const Backend& backend) const;
  // Without an image's padding. Empty unless the buffer is read.
  [[nodiscard]] ConstBytes initial_values() const;
};

}  // namespace tune
