// Decodes image files to grey with GraphicsMagick, and shrinks images.
#include "plugins/stereo/files/image_file.hpp"

#include <magick/api.h>
#include <omp.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <span>

#include "plugins/stereo/files/image_format.hpp"
#include "plugins/stereo/files/model.hpp"

namespace stereo {
namespace {

using MagickImage = std::unique_ptr<Image, decltype(&DestroyImageList)>;

// Reading the header of a progressive JPEG decodes it, so the library needs limits of its own. They hold for
// all threads, and so only rise. Up to `least_pixel_limit`, a photo of the wrong size is refused with that
// size.
void prepare_library(const Camera& camera) {
  constexpr std::size_t least_pixel_limit = 32'000'000;
  static std::mutex mutex;
  static std::size_t pixel_limit = 0;
  const std::scoped_lock lock(mutex);
  if (pixel_limit == 0) {
    InitializeMagickEx(nullptr, MAGICK_OPT_NO_SIGNAL_HANDER, nullptr);
    SetMagickResourceLimit(WidthResource, max_image_side);
    SetMagickResourceLimit(HeightResource, max_image_side);
    SetMagickResourceLimit(DiskResource, 0);
  }
  pixel_limit = std::max({pixel_limit, least_pixel_limit, camera.pixels()});
  SetMagickResourceLimit(PixelsResource, static_cast<magick_int64_t>(pixel_limit));
}

// One file's use of the library. Files are decoded side by side, so each keeps to its own thread.
class Decoding {
 public:
  explicit Decoding(const Camera& camera) {
    prepare_library(camera);
    omp_set_num_threads(1);
    GetExceptionInfo(&exception);
  }
  Decoding(const Decoding&) = delete;
  Decoding& operator=(const Decoding&) = delete;
  ~Decoding() {
    DestroyExceptionInfo(&exception);
    omp_set_num_threads(threads_);
  }

  ExceptionInfo exception{};

 private:
  int threads_ = omp_get_max_threads();
};

// Within a scan, 0xFF is followed only by 0 or by a restart marker.
bool ends_within_scan(std::string_view jpeg) {
  for (std::size_t end = jpeg.size(); end >= 2; --end) {
    const auto marker = static_cast<std::uint8_t>(jpeg[end - 1]);
    const bool is_restart = marker >= 0xD0 && marker <= 0xD7;
    if (jpeg[end - 2] == '\xFF' && marker != 0 && marker != 0xFF && !is_restart) return marker == 0xDA;
  }
  return false;
}

// libjpeg only warns of missing data, and paints it grey. The library passes on the text of its first
// warning.
void require_whole_jpeg(const File& file, std::string_view warning) {
  // Cameras write such files, and no pixel is lost.
  static constexpr std::array harmless{"extraneous bytes", "JFIF revision", "Adobe color transform",
                                       "Invalid SOS parameters"};
  if (std::ranges::none_of(harmless,
                           [&](const char* text) { return warning.find(text) != std::string::npos; }))
    refuse(file.name, "it is a damaged JPEG: {}", warning);
  if (ends_within_scan(file.bytes)) refuse(file.name, "it is a damaged JPEG: it is cut short");
}

GreyImage luma_of(const Image& image, ExceptionInfo& exception) {
  GreyImage grey{.width = static_cast<int>(image.columns), .height = static_cast<int>(image.rows)};
  grey.values.reserve(image.columns * image.rows);
  for (int row = 0; row < grey.height; ++row) {
    const PixelPacket* pixels = AcquireImagePixels(&image, 0, row, image.columns, 1, &exception);
    if (pixels == nullptr) throw std::bad_alloc();
    for (const PixelPacket& pixel : std::span(pixels, image.columns)) {
      // The weights that JPEG uses.
      const double luma = 0.299 * pixel.red + 0.587 * pixel.green + 0.114 * pixel.blue;
      grey.values.push_back(static_cast<std::uint8_t>(std::lround(luma * (255.0 / MaxRGB))));
    }
  }
  return grey;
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
  const std::string format = image_format(file);
  Decoding decoding(camera);
  ExceptionInfo& exception = decoding.exception;
  const std::unique_ptr<ImageInfo, decltype(&DestroyImageInfo)> options(CloneImageInfo(nullptr),
                                                                        DestroyImageInfo);
  // The prefix keeps the library from choosing a decoder of its own.
  (format + ":").copy(std::data(options->filename), MaxTextExtent - 1);
  options->subrange = 1;
  const auto checked = [&](Image* result) {
    MagickImage image(result, DestroyImageList);
    if (exception.severity == ResourceLimitError) {
      refuse(file.name, "it is too large: {}; its camera in the sparse model is {}x{}", exception.reason,
             camera.width, camera.height);
    }
    if (!image || exception.severity >= ErrorException) {
      refuse(file.name, "it is a damaged or unsupported {}: {}", format,
             exception.reason != nullptr ? exception.reason : "it holds no image");
    }
    if (std::cmp_not_equal(image->columns, camera.width) || std::cmp_not_equal(image->rows, camera.height)) {
      refuse(file.name,
             "it is {}x{}, but its camera in the sparse model is {}x{}; use the images that "
             "`colmap image_undistorter` wrote with this model",
             image->columns, image->rows, camera.width, camera.height);
    }
    return image;
  };

  checked(PingBlob(options.get(), file.bytes.data(), file.bytes.size(), &exception));
  MagickImage image = checked(BlobToImage(options.get(), file.bytes.data(), file.bytes.size(), &exception));
  if (format == "JPEG" && exception.severity == CorruptImageWarning)
    require_whole_jpeg(file, exception.reason);
  // In a TGA, the orientation is the order of the rows in the file.
  if (format == "TGA") image = checked(AutoOrientImage(image.get(), image->orientation, &exception));
  if (TransformColorspace(image.get(), RGBColorspace) == MagickFail)
    refuse(file.name, "its colours cannot be converted to RGB");
  return luma_of(*image, exception);
}

GreyImage shrink(const GreyImage& image, int width, int height) {
  const Raster<float> means = shrink_rows(shrink_rows(image, width), height);
  GreyImage result{width, height, std::vector<std::uint8_t>(means.values.size())};
  std::ranges::transform(means.values, result.values.begin(),
                         [](float mean) { return static_cast<std::uint8_t>(std::lround(mean)); });
  return result;
}

}  // namespace stereo
