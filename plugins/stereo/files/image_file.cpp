// Decodes JPEG and PNG files to grey, and shrinks images.
#include "plugins/stereo/files/image_file.hpp"

#include <png.h>
#include <cstdio>  // jpeglib.h needs it first.

#include <jerror.h>
#include <jpeglib.h>

#include <algorithm>
#include <csetjmp>
#include <memory>

namespace stereo {
namespace {

// `pixels_per_byte` is the most that the format can compress.
void require_size(const File& file, const Camera& camera, std::size_t width, std::size_t height,
                  std::size_t pixels_per_byte) {
  if (std::cmp_not_equal(width, camera.width) || std::cmp_not_equal(height, camera.height)) {
    refuse(file.name,
           "it is {}x{}, but its camera in the sparse model is {}x{}; use the images that "
           "`colmap image_undistorter` wrote with this model",
           width, height, camera.width, camera.height);
  }
  if (width * height / pixels_per_byte > file.bytes.size())
    refuse(file.name, "it is too short for {}x{} pixels", width, height);
}

// libjpeg reports errors by a call that must not return, and C frames cannot be unwound.
class JpegReader {
 public:
  JpegReader() {
    info.err = jpeg_std_error(&errors_);
    errors_.error_exit = give_up;
    errors_.emit_message = [](j_common_ptr common, int level) {
      // Other warnings mean missing data, which libjpeg would paint grey.
      const int code = common->err->msg_code;
      if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM &&
          code != JWRN_NOT_SEQUENTIAL) {
        give_up(common);
      }
    };
    info.client_data = this;
  }
  JpegReader(const JpegReader&) = delete;
  JpegReader& operator=(const JpegReader&) = delete;
  ~JpegReader() { jpeg_destroy_decompress(&info); }

  // `calls` must hold nothing that needs destroying.
  template <class Calls>
  void attempt(const File& file, const Calls& calls) {
    if (setjmp(escape_) != 0) refuse(file.name, "it is a damaged or unsupported JPEG: {}", message_.data());
    calls();
  }

  jpeg_decompress_struct info{};

 private:
  [[noreturn]] static void give_up(j_common_ptr common) {
    auto* self = static_cast<JpegReader*>(common->client_data);
    common->err->format_message(common, self->message_.data());
    std::longjmp(self->escape_, 1);
  }

  jpeg_error_mgr errors_{};
  std::jmp_buf escape_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

GreyImage decode_jpeg(const File& file, const Camera& camera) {
  JpegReader reader;
  jpeg_decompress_struct& info = reader.info;
  reader.attempt(file, [&] {
    jpeg_create_decompress(&info);
    jpeg_mem_src(&info, reinterpret_cast<const unsigned char*>(file.bytes.data()), file.bytes.size());
    jpeg_read_header(&info, TRUE);
  });
  require_size(file, camera, info.image_width, info.image_height, 1024);
  GreyImage image{camera.width, camera.height, std::vector<std::uint8_t>(camera.pixels())};
  reader.attempt(file, [&] {
    info.out_color_space = JCS_GRAYSCALE;
    jpeg_start_decompress(&info);
    while (info.output_scanline < info.output_height) {
      JSAMPROW row = &image.values[std::size_t{info.output_scanline} * info.output_width];
      jpeg_read_scanlines(&info, &row, 1);
    }
  });
  return image;
}

GreyImage decode_png(const File& file, const Camera& camera) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  const std::unique_ptr<png_image, decltype(&png_image_free)> owner(&png, png_image_free);
  const auto require = [&](int succeeded) {
    if (succeeded == 0) refuse(file.name, "it is a damaged PNG: {}", static_cast<const char*>(png.message));
  };
  require(png_image_begin_read_from_memory(&png, file.bytes.data(), file.bytes.size()));
  require_size(file, camera, png.width, png.height, 8256);
  png.format = PNG_FORMAT_RGBA;
  png.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
  // Left untouched until rows arrive, so that a truncated file costs no memory.
  const auto colour =
      std::make_unique_for_overwrite<std::uint8_t[]>(4 * camera.pixels());  // NOLINT(*-c-arrays)
  require(png_image_finish_read(&png, nullptr, colour.get(), 0, nullptr));
  GreyImage image{camera.width, camera.height, std::vector<std::uint8_t>(camera.pixels())};
  for (std::size_t i = 0; i < image.values.size(); ++i) {
    // The luma that JPEG stores.
    image.values[i] = static_cast<std::uint8_t>(
        (299 * colour[4 * i] + 587 * colour[4 * i + 1] + 114 * colour[4 * i + 2] + 500) / 1000);
  }
  return image;
}

// Shrinks the rows to `width` and transposes, so that doing it twice shrinks both ways.
template <class T>
Raster<float> shrink_rows(const Raster<T>& from, int width) {
  Raster<float> to{from.height, width, std::vector<float>(static_cast<std::size_t>(from.height) * width)};
  const double scale = static_cast<double>(from.width) / width;
  for (int row = 0; row < from.height; ++row) {
    for (int column = 0; column < width; ++column) {
      const double start = column * scale;
      double sum = 0;
      for (int i = static_cast<int>(start); i < start + scale && i < from.width; ++i) {
        sum += from.at(i, row) * (std::min(i + 1.0, start + scale) - std::max<double>(i, start));
      }
      to.values[static_cast<std::size_t>(column) * from.height + row] = static_cast<float>(sum / scale);
    }
  }
  return to;
}

}  // namespace

GreyImage decode_image(const File& file, const Camera& camera) {
  if (file.bytes.starts_with("\xFF\xD8")) return decode_jpeg(file, camera);
  if (file.bytes.starts_with("\x89PNG")) return decode_png(file, camera);
  refuse(file.name, "it is neither a JPEG nor a PNG file");
}

GreyImage shrink(const GreyImage& image, int width, int height) {
  const Raster<float> means = shrink_rows(shrink_rows(image, width), height);
  GreyImage result{width, height, std::vector<std::uint8_t>(means.values.size())};
  std::ranges::transform(means.values, result.values.begin(),
                         [](float mean) { return static_cast<std::uint8_t>(std::lround(mean)); });
  return result;
}

}  // namespace stereo
