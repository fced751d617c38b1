// Reads the two formats that pack a Gaussian into 16 or 32 bytes.
#include <algorithm>
#include <array>
#include <numbers>

#include "base/text.hpp"
#include "plugins/splat/files/dialects.hpp"

namespace splat {
namespace {

using common::refuse;

constexpr std::size_t gaussians_per_chunk = 256;
constexpr std::size_t splat_record_bytes = 32;

// `bits` bits of `word` from `shift` up, as a fraction from 0 to 1.
double fraction_in(std::uint32_t word, int shift, int bits) {
  const std::uint32_t full = (1U << bits) - 1;
  return static_cast<double>((word >> shift) & full) / full;
}

std::array<double, 3> three_fractions_in(std::uint32_t word) {
  return {fraction_in(word, 21, 11), fraction_in(word, 11, 10), fraction_in(word, 0, 11)};
}

// The top two bits say which component is the largest. It is left out, and the others have ten bits each.
void unpack_rotation(std::uint32_t word, std::span<double> quaternion) {
  const std::size_t largest = word >> 30;
  double squares = 0;
  int shift = 30;
  for (std::size_t part = 0; part < 4; ++part) {
    if (part == largest) continue;
    shift -= 10;
    quaternion[part] = (fraction_in(word, shift, 10) - 0.5) * std::numbers::sqrt2;
    squares += quaternion[part] * quaternion[part];
  }
  quaternion[largest] = std::sqrt(std::max(0.0, 1 - squares));
}

// A byte is one of 256 steps from -4 to 4.
double unpack_harmonic(double byte) {
  if (byte == 0) return -4;
  if (byte == 255) return 4;
  return (byte + 0.5) / 32 - 4;
}

// Of x, y, z, the three scales, red, green and blue: the least and the greatest.
using ChunkRanges = std::array<double, 18>;

std::vector<ChunkRanges> read_chunks(const common::Ply& ply, const std::string& name) {
  const common::Ply::Element* chunks = ply.find("chunk");
  const std::size_t needed = (ply.vertices().count + gaussians_per_chunk - 1) / gaussians_per_chunk;
  if (chunks == nullptr || chunks->count != needed)
    refuse(name, "it is a compressed PLY, but has not one chunk for every {} Gaussians", gaussians_per_chunk);
  std::vector<std::string> quantities = tune::split("x y z scale_x scale_y scale_z", ' ');
  // Early files have no ranges of colour.
  if (chunks->has("min_r")) quantities.insert(quantities.end(), {"r", "g", "b"});
  std::vector<std::string> properties;
  for (const std::string& quantity : quantities)
    properties.insert(properties.end(), {"min_" + quantity, "max_" + quantity});
  std::vector<ChunkRanges> ranges;
  ply.read(*chunks, properties, [&](std::span<const double> values) {
    ChunkRanges& own = ranges.emplace_back();
    for (std::size_t i = 1; i < own.size(); i += 2) own.at(i) = 1;
    std::ranges::copy(values, own.begin());
  });
  return ranges;
}

// Position, rotation, scale, and colour with opacity.
void unpack_gaussian(const std::array<std::uint32_t, 4>& words, const ChunkRanges& ranges,
                     std::span<double> numbers) {
  const auto within = [&](std::size_t quantity, double fraction) {
    return std::lerp(ranges.at(2 * quantity), ranges.at(2 * quantity + 1), fraction);
  };
  for (int axis = 0; axis < 3; ++axis) {
    numbers[position_offset + axis] = within(axis, three_fractions_in(words[0]).at(axis));
    numbers[scale_offset + axis] = within(3 + axis, three_fractions_in(words[2]).at(axis));
    numbers[colour_offset + axis] =
        coefficient_for(within(6 + axis, fraction_in(words[3], 24 - 8 * axis, 8)));
  }
  unpack_rotation(words[1], numbers.subspan(rotation_offset, 4));
  numbers[opacity_offset] = logit(fraction_in(words[3], 0, 8));
}

std::vector<std::array<std::uint32_t, 4>> read_packed_words(const common::Ply& ply, const std::string& name) {
  std::vector<std::array<std::uint32_t, 4>> packed;
  ply.read(ply.vertices(), {"packed_position", "packed_rotation", "packed_scale", "packed_color"},
           [&](std::span<const double> values) {
             std::ranges::transform(values, packed.emplace_back().begin(), [&](double value) {
               if (!(value >= 0 && value <= UINT32_MAX))
                 refuse(name, "it is a compressed PLY, but vertex {} holds {} for 32 bits", packed.size(),
                        value);
               return static_cast<std::uint32_t>(value);
             });
           });
  return packed;
}

}  // namespace

ModelFile read_compressed_ply(const common::Ply& ply, const std::string& name, int most_coefficients) {
  const std::size_t gaussians = ply.vertices().count;
  const common::Ply::Element* harmonics = ply.find("sh");
  if (harmonics != nullptr && harmonics->count != gaussians)
    refuse(name, "it is a compressed PLY with harmonics for {} of its {} Gaussians", harmonics->count,
           gaussians);
  ModelBuilder builder(name, gaussians, harmonics != nullptr ? stored_coefficients(*harmonics, name) : 1,
                       most_coefficients);
  const std::vector<ChunkRanges> chunks = read_chunks(ply, name);
  const std::vector<std::array<std::uint32_t, 4>> packed = read_packed_words(ply, name);

  std::vector<double> numbers(builder.parameters());
  std::size_t next = 0;
  const auto add_next = [&](std::span<const double> harmonic_bytes) {
    unpack_gaussian(packed[next], chunks[next / gaussians_per_chunk], numbers);
    std::ranges::transform(harmonic_bytes, numbers.begin() + higher_harmonics_offset, unpack_harmonic);
    builder.add(numbers);
    ++next;
  };
  if (harmonics != nullptr) ply.read(*harmonics, builder.harmonics_names(), add_next);
  while (next < gaussians) add_next({});
  return builder.finish();
}

// A record has the position and the scales as floats, and then a byte for each of red, green, blue, opacity
// and the quaternion's components.
ModelFile read_splat_records(const common::File& file) {
  if (file.bytes.size() % splat_record_bytes != 0)
    refuse(file.name, "it is cut short or no .splat model, which has {} bytes for each Gaussian",
           splat_record_bytes);
  const std::size_t gaussians = file.bytes.size() / splat_record_bytes;
  ModelBuilder builder(file.name, gaussians, 1, 1);
  std::vector<double> numbers(builder.parameters());
  for (std::size_t gaussian = 0; gaussian < gaussians; ++gaussian) {
    const char* record = &file.bytes[gaussian * splat_record_bytes];
    const auto real = [&](int index) {
      return tune::element_type_of<float>().load(record + index * sizeof(float));
    };
    const auto byte = [&](int index) {
      return static_cast<unsigned char>(record[6 * sizeof(float) + index]);
    };
    // The format has no signature, so this is how other bytes are told from it.
    const bool is_blank = std::count(record, record + splat_record_bytes, 0) == splat_record_bytes;
    if (real(3) < 0 || real(4) < 0 || real(5) < 0 || (is_blank && gaussian == 0))
      refuse(file.name, "it is no .splat model: Gaussian {} is blank or has a negative scale", gaussian + 1);
    for (int part = 0; part < 4; ++part) numbers[rotation_offset + part] = byte(4 + part) / 128.0 - 1;
    for (int axis = 0; axis < 3; ++axis) {
      numbers[position_offset + axis] = real(axis);
      numbers[scale_offset + axis] = std::log(real(3 + axis));
      numbers[colour_offset + axis] = coefficient_for(byte(axis) / 255.0);
    }
    numbers[opacity_offset] = logit(byte(3) / 255.0);
    builder.add(numbers);
  }
  return builder.finish();
}

}  // namespace splat
