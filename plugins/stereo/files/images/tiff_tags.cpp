// The two tags of a TIFF's first image that GraphicsMagick mishandles.
#include <optional>

#include "plugins/stereo/files/images/decoders.hpp"

namespace stereo {
namespace {

// A directory is a count and entries. Each has a tag and a type of 2 bytes, and a count and a value of a
// word.
class TiffDirectory {
 public:
  explicit TiffDirectory(std::string_view tiff)
      : tiff_(tiff), is_big_endian_(tiff.starts_with('M')), word_bytes_(number_at(2, 2) == '+' ? 8 : 4) {}

  // The offset of the lowest byte of the tag's first value.
  [[nodiscard]] std::optional<std::size_t> find_value(std::uint64_t tag) const {
    constexpr std::uint64_t long_type = 4;
    const std::optional<std::size_t> entry = find_entry(tag);
    if (!entry) return std::nullopt;
    const std::size_t value_bytes = number_at(*entry + 2, 2) == long_type ? 4 : 2;
    const std::uint64_t values = number_at(*entry + 4, word_bytes_);
    std::uint64_t offset = *entry + 4 + word_bytes_;
    // Values that do not fit into the entry lie where it points.
    if (values > word_bytes_ / value_bytes) offset = number_at(offset, word_bytes_);
    if (offset > tiff_.size() - value_bytes) return std::nullopt;
    return is_big_endian_ ? offset + value_bytes - 1 : offset;
  }

 private:
  // 0 past the end.
  [[nodiscard]] std::uint64_t number_at(std::uint64_t offset, std::size_t bytes) const {
    if (offset > tiff_.size() || bytes > tiff_.size() - offset) return 0;
    std::uint64_t number = 0;
    for (std::size_t i = 0; i < bytes; ++i)
      number = number << 8 | static_cast<std::uint8_t>(tiff_[offset + (is_big_endian_ ? i : bytes - 1 - i)]);
    return number;
  }

  [[nodiscard]] std::optional<std::size_t> find_entry(std::uint64_t tag) const {
    const std::size_t count_bytes = word_bytes_ == 8 ? 8 : 2;
    const std::size_t entry_bytes = 4 + 2 * word_bytes_;
    const std::uint64_t directory = number_at(word_bytes_, word_bytes_);
    const std::uint64_t entries = number_at(directory, count_bytes);
    for (std::uint64_t i = 0; i < entries; ++i) {
      const std::uint64_t entry = directory + count_bytes + i * entry_bytes;
      if (entry + entry_bytes > tiff_.size()) break;
      if (number_at(entry, 2) == tag) return entry;
    }
    return std::nullopt;
  }

  std::string_view tiff_;
  bool is_big_endian_;
  std::size_t word_bytes_;  // 8 in a BigTIFF.
};

}  // namespace

bool tiff_has_16_bits(std::string_view tiff) {
  constexpr std::uint64_t bits_per_sample_tag = 258;
  const std::optional<std::size_t> bits = TiffDirectory(tiff).find_value(bits_per_sample_tag);
  return bits && tiff[*bits] == 16;
}

std::string without_tiff_orientation(std::string tiff) {
  constexpr std::uint64_t orientation_tag = 274;
  if (const std::optional<std::size_t> orientation = TiffDirectory(tiff).find_value(orientation_tag))
    tiff[*orientation] = 1;
  return tiff;
}

}  // namespace stereo
