// The sizes that follow from what a plugin has said of a buffer.
#include "harness/worker/memory/buffer_spec.hpp"

#include "harness/worker/gate/elements.hpp"

namespace tune {
namespace {

constexpr std::size_t pitch_alignment = 128;

}  // namespace

bool BufferSpec::has_layout_of(const BufferSpec& other) const {
  return element == other.element && access == other.access && place == other.place && count == other.count &&
         image_width == other.image_width;
}

std::size_t BufferSpec::element_bytes() const {
  return element_type_of(element).bytes;
}

std::size_t BufferSpec::pitch_bytes() const {
  const std::size_t row_bytes = image_width * element_bytes();
  return (row_bytes + pitch_alignment - 1) / pitch_alignment * pitch_alignment;
}

std::size_t BufferSpec::bytes() const {
  if (image_width == 0) return count * element_bytes();
  return count / image_width * pitch_bytes();
}

std::size_t BufferSpec::peak_bytes(const Backend& backend) const {
  if ((backend.is_device() && place != TUNE_DEVICE) || (flags & TUNE_COLLECTED) != 0) return 0;
  return bytes();
}

ConstBytes BufferSpec::initial_values() const {
  if (!is_read()) return {};
  return {static_cast<const std::byte*>(initial), count * element_bytes()};
}

}  // namespace tune
