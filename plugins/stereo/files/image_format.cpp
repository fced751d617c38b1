// Tells an image file's format, and refuses by name those that are not read.
#include "plugins/stereo/files/image_format.hpp"

#include <algorithm>
#include <array>

namespace stereo {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view format;
  std::string_view bytes;
  std::size_t offset = 0;
};

// The library decodes these by itself in each of its builds. For others it may start a program.
constexpr auto read_formats = std::to_array<Signature>({{"JPEG", "\xFF\xD8"},
                                                        {"PNG", "\x89PNG"},
                                                        {"TIFF", "II*\0"sv},
                                                        {"TIFF", "MM\0*"sv},
                                                        {"TIFF", "II+\0"sv},
                                                        {"TIFF", "MM\0+"sv},
                                                        {"WEBP", "WEBPVP8", 8},
                                                        {"BMP", "BM"},
                                                        {"GIF", "GIF8"},
                                                        {"PNM", "P2"},
                                                        {"PNM", "P3"},
                                                        {"PNM", "P5"},
                                                        {"PNM", "P6"}});

constexpr auto other_formats = std::to_array<Signature>({{"JPEG 2000", "jP  \r\n", 4},
                                                         {"JPEG 2000", "\xFF\x4F\xFF\x51"},
                                                         {"JPEG XL", "JXL \r\n", 4},
                                                         {"JPEG XL", "\xFF\x0A"},
                                                         {"JPEG XR", "II\xBC"},
                                                         {"AVIF", "ftypavi", 4},
                                                         {"HEIF", "ftyphei", 4},
                                                         {"HEIF", "ftypmif1", 4},
                                                         {"camera raw", "ftypcrx", 4},
                                                         {"camera raw", "FUJIFILM"},
                                                         {"OpenEXR", "v/1\x01"},
                                                         {"Radiance HDR", "#?R"},
                                                         {"Photoshop", "8BPS"},
                                                         {"DDS", "DDS "},
                                                         {"DPX", "SDPX"},
                                                         {"DPX", "XPDS"},
                                                         {"SGI", "\x01\xDA"},
                                                         {"PCX", "\x0A\x05\x01"},
                                                         {"PFM", "PF"},
                                                         {"PFM", "Pf"},
                                                         {"PBM", "P1"},
                                                         {"PBM", "P4"},
                                                         {"PAM", "P7"},
                                                         {"PDF", "%PDF"},
                                                         {"Git LFS pointer", "version https://git-lfs"}});

// These are TIFF files whose first image is a preview or the sensor's mosaic.
constexpr auto raw_extensions =
    std::to_array<std::string_view>({".arw", ".cr2", ".dng", ".nef", ".orf", ".pef", ".rw2", ".srw"});

bool has_signature(std::string_view bytes, const Signature& signature) {
  return bytes.size() >= signature.offset && bytes.substr(signature.offset).starts_with(signature.bytes);
}

[[noreturn]] void refuse_format(const File& file, std::string_view what) {
  refuse(file.name,
         "{}; stereo reads JPEG, PNG, TIFF, WebP, BMP, GIF, TGA, PGM and PPM. Convert it to one of those; it "
         "can keep its name",
         what);
}

// A GraphicsMagick with 8-bit samples would leave 4 grey levels of a 10-bit PGM, and 16 of a 12-bit one.
void require_full_range(const File& file) {
  const File start{.name = file.name, .bytes = file.bytes.substr(0, 4096)};
  std::vector<std::string_view> words;  // The signature, the width, the height and the largest value.
  Lines line(start);
  while (words.size() < 4 && line.next()) {
    while (!line.rest().empty() && !line.rest().starts_with('#')) words.push_back(line.word("header"));
  }
  if (words.size() < 4 || words[3] == "255" || words[3] == "65535") return;
  refuse_format(file, fmt::format("its largest value is {}, but a PGM or PPM must have 8 or 16 bits",
                                  words[3].substr(0, 10)));
}

}  // namespace

std::string image_format(const File& file) {
  if (file.bytes.empty()) refuse(file.name, "it is empty");
  const std::string extension = tune::lower_case(std::filesystem::path(file.name).extension().string());
  const bool is_raw = std::ranges::count(raw_extensions, extension) > 0;
  if (is_raw && (file.bytes.starts_with("II") || file.bytes.starts_with("MM")))
    refuse_format(file, "its format is camera raw");
  for (const Signature& signature : read_formats) {
    if (!has_signature(file.bytes, signature)) continue;
    if (signature.format == "PNM") require_full_range(file);
    return std::string(signature.format);
  }
  for (const Signature& signature : other_formats) {
    if (has_signature(file.bytes, signature))
      refuse_format(file, fmt::format("its format is {}", signature.format));
  }
  if (extension == ".tga") return "TGA";
  refuse_format(file, "it is no image of a known format");
}

}  // namespace stereo
