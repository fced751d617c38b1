// Encodes images in the formats and styles that a workspace may hold.
#include "tests/plugins/stereo/image_writer.hpp"

#include <magick/api.h>

#include <algorithm>
#include <stdexcept>

namespace stereo::test {

std::string encode_image(const GreyImage& image, const ImageStyle& style) {
  InitializeMagickEx(nullptr, MAGICK_OPT_NO_SIGNAL_HANDER, nullptr);
  SetMagickResourceLimit(ThreadsResource, 1);
  ExceptionInfo exception{};
  GetExceptionInfo(&exception);
  const bool is_cmyk = style.colours == Colours::cmyk;
  std::vector<std::uint8_t> samples;
  for (const std::uint8_t value : image.values) {
    const auto black = static_cast<std::uint8_t>(255 - value);
    const auto alpha = static_cast<std::uint8_t>(style.colours == Colours::alpha ? 255 - value / 2 : 255);
    if (is_cmyk) {
      samples.insert(samples.end(), {0, 0, 0, black});
    } else {
      samples.insert(samples.end(), {value, value, value, alpha});
    }
  }
  Image* pixels = ConstituteImage(image.width, image.height, is_cmyk ? "CMYK" : "RGBA", CharPixel,
                                  samples.data(), &exception);
  pixels->matte = style.colours == Colours::alpha ? MagickTrue : MagickFalse;
  pixels->depth = style.bits;
  if (style.format == "TIFF") pixels->orientation = static_cast<OrientationType>(style.orientation);
  std::ranges::fill(pixels->magick, 0);
  style.format.copy(std::data(pixels->magick), MaxTextExtent - 1);

  ImageInfo* options = CloneImageInfo(nullptr);
  constexpr std::array types{GrayscaleType, TrueColorType, TrueColorMatteType, PaletteType,
                             ColorSeparationType};
  options->type = types.at(static_cast<std::size_t>(style.colours));
  SetImageType(pixels, options->type);
  options->quality = 98;
  options->interlace = style.interlaced ? PlaneInterlace : NoInterlace;
  if (style.compressed) options->compression = style.format == "TIFF" ? LZWCompression : RLECompression;
  if (!style.options.empty()) AddDefinitions(options, style.options.c_str(), &exception);

  std::size_t size = 0;
  void* data = ImageToBlob(options, pixels, &size, &exception);
  if (data == nullptr) throw std::runtime_error("cannot encode a " + style.format + ": " + exception.reason);
  std::string bytes(static_cast<const char*>(data), size);
  MagickFree(data);
  DestroyImageInfo(options);
  DestroyImage(pixels);
  DestroyExceptionInfo(&exception);
  return bytes;
}

}  // namespace stereo::test
