// Encodes images in the formats and styles that a workspace may hold.
#include "tests/plugins/stereo/image_writer.hpp"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfOutputFile.h>
#include <ImfStdIO.h>
#include <magick/api.h>
#include <openjpeg.h>

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace stereo::test {
namespace {

int deep_sample(std::uint8_t value, const ImageStyle& style) {
  return (value * style.white + 127) / 255;
}

std::string encode_openexr(const GreyImage& image, const ImageStyle& style) {
  std::vector<float> samples;
  samples.reserve(image.values.size());
  for (const std::uint8_t value : image.values)
    samples.push_back(static_cast<float>(deep_sample(value, style)) / 65535);
  Imf::Header header(image.width, image.height);
  header.compression() = style.compressed ? Imf::ZIP_COMPRESSION : Imf::NO_COMPRESSION;
  Imf::FrameBuffer buffer;
  for (const char channel : std::string_view(style.colours == Colours::grey ? "Y" : "RGBA")) {
    const std::string name(1, channel);
    header.channels().insert(name, Imf::Channel(Imf::FLOAT));
    buffer.insert(name, Imf::Slice::Make(Imf::FLOAT, samples.data(), header.dataWindow()));
  }
  Imf::StdOSStream stream;
  {
    Imf::OutputFile file(stream, header, 0);
    file.setFrameBuffer(buffer);
    file.writePixels(image.height);
  }
  return stream.str();
}

// Without loss.
std::string encode_jpeg2000(const GreyImage& image, const ImageStyle& style) {
  opj_image_cmptparm_t component{};
  component.dx = component.dy = 1;
  component.w = image.width;
  component.h = image.height;
  component.prec = style.bits;
  std::vector components(style.colours == Colours::grey ? 1 : 3, component);
  opj_image_t* pixels = opj_image_create(components.size(), components.data(),
                                         style.colours == Colours::grey ? OPJ_CLRSPC_GRAY : OPJ_CLRSPC_SRGB);
  pixels->x1 = image.width;
  pixels->y1 = image.height;
  for (std::size_t i = 0; i < components.size(); ++i) {
    std::ranges::transform(image.values, pixels->comps[i].data, [&](std::uint8_t value) {
      return style.bits == 8 ? value : deep_sample(value, style);
    });
  }
  opj_cparameters_t parameters;
  opj_set_default_encoder_parameters(&parameters);
  parameters.numresolution = 3;
  opj_codec_t* codec = opj_create_compress(style.format == "JP2" ? OPJ_CODEC_JP2 : OPJ_CODEC_J2K);
  opj_setup_encoder(codec, &parameters, pixels);

  // The encoder skips ahead, and comes back to write lengths.
  std::ostringstream bytes(std::string(4096 + 8 * image.values.size(), '\0'));
  opj_stream_t* stream = opj_stream_default_create(OPJ_FALSE);
  opj_stream_set_user_data(stream, &bytes, nullptr);
  opj_stream_set_write_function(stream, [](void* from, OPJ_SIZE_T count, void* to) {
    static_cast<std::ostringstream*>(to)->write(static_cast<char*>(from), count);
    return count;
  });
  opj_stream_set_skip_function(stream, [](OPJ_OFF_T count, void* to) {
    static_cast<std::ostringstream*>(to)->seekp(count, std::ios::cur);
    return count;
  });
  opj_stream_set_seek_function(stream, [](OPJ_OFF_T position, void* to) {
    static_cast<std::ostringstream*>(to)->seekp(position);
    return OPJ_TRUE;
  });
  const bool is_encoded = opj_start_compress(codec, pixels, stream) != 0 && opj_encode(codec, stream) != 0 &&
                          opj_end_compress(codec, stream) != 0;
  opj_stream_destroy(stream);
  opj_destroy_codec(codec);
  opj_image_destroy(pixels);
  if (!is_encoded) throw std::runtime_error("cannot encode a JPEG 2000");
  return bytes.str().substr(0, bytes.tellp());
}

}  // namespace

std::string encode_image(const GreyImage& image, const ImageStyle& style) {
  if (style.format == "EXR") return encode_openexr(image, style);
  if (style.format == "JP2" || style.format == "J2K") return encode_jpeg2000(image, style);
  InitializeMagickEx(nullptr, MAGICK_OPT_NO_SIGNAL_HANDER, nullptr);
  SetMagickResourceLimit(ThreadsResource, 1);
  ExceptionInfo exception{};
  GetExceptionInfo(&exception);
  const bool is_cmyk = style.colours == Colours::cmyk;
  std::vector<std::uint16_t> samples;
  for (const std::uint8_t grey : image.values) {
    const auto value = static_cast<std::uint16_t>(deep_sample(grey, style));
    const auto black = static_cast<std::uint16_t>(65535 - value);
    const auto alpha =
        static_cast<std::uint16_t>(style.colours == Colours::alpha ? 257 * (255 - grey / 2) : 65535);
    if (is_cmyk) {
      samples.insert(samples.end(), {0, 0, 0, black});
    } else {
      samples.insert(samples.end(), {value, value, value, alpha});
    }
  }
  Image* pixels = ConstituteImage(image.width, image.height, is_cmyk ? "CMYK" : "RGBA", ShortPixel,
                                  samples.data(), &exception);
  pixels->matte = style.colours == Colours::alpha ? MagickTrue : MagickFalse;
  pixels->depth = style.bits;
  if (style.format.ends_with("TIFF")) pixels->orientation = static_cast<OrientationType>(style.orientation);
  std::ranges::fill(pixels->magick, 0);
  style.format.copy(std::data(pixels->magick), MaxTextExtent - 1);

  ImageInfo* options = CloneImageInfo(nullptr);
  constexpr std::array types{GrayscaleType, TrueColorType,       TrueColorMatteType,
                             PaletteType,   ColorSeparationType, TrueColorType};
  options->type = types.at(static_cast<std::size_t>(style.colours));
  SetImageType(pixels, options->type);
  if (style.colours == Colours::ycbcr) {
    TransformColorspace(pixels, Rec601YCbCrColorspace);
    options->colorspace = Rec601YCbCrColorspace;
  }
  options->quality = 98;
  options->interlace = style.interlaced ? PlaneInterlace : NoInterlace;
  if (style.compressed) options->compression = style.format == "TIFF" ? LZWCompression : RLECompression;
  if (style.holds_jpeg) options->compression = JPEGCompression;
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
