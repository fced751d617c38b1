// The signatures of formats.
#include "base/file_formats.hpp"

#include <algorithm>
#include <array>

#include "base/files.hpp"
#include "base/text.hpp"

namespace tune {
namespace {

using namespace std::string_view_literals;

constexpr auto known_formats() {
  using enum SignatureKind;
  return std::to_array<FileFormat>({
      {"ASTM-E57", "an E57 file"},
      {"LASF", "a LAS or LAZ file"},
      {"NGSP", "an .spz model"},
      {"glTF", "a glTF file"},
      {"DRACO", "a Draco file"},
      {"CCB2", "a CloudCompare .bin file"},
      {"Kaydara FBX", "an FBX file"},
      {"#ROSBAG", "a ROS bag"},
      {"\x89MCAP", "an MCAP recording"},
      {"\xD4\xC3\xB2\xA1", "a pcap recording"},
      {"SQLite format", "an SQLite database"},
      {"\x89HDF", "an HDF5 file"},
      {"ARROW1", "an Arrow or Feather file"},
      {"CDF\x01", "a NetCDF file"},
      {"CDF\x02", "a NetCDF file"},
      {"RDX3\n", "an R data file"},
      {"MATLAB ", "a MATLAB .mat file"},
      {"PAR1", "a Parquet file"},
      {"\x80\x04\x95", "a Python pickle"},
      {"\x80\x05\x95", "a Python pickle"},
      {"\x89PNG", "a PNG image"},
      {"\xFF\xD8\xFF", "a JPEG image"},
      {"\xD0\xCF\x11\xE0", "an Excel .xls file"},
      {"PK\x03\x04", "a zip archive, such as .npz, .pt, .sog or .xlsx"},
      {"BZh", "a bzip2 archive"},
      {"\xFD\x37zXZ", "an xz archive"},
      {"\x28\xB5\x2F\xFD", "a Zstandard archive"},
      {"7z\xBC\xAF", "a 7-Zip archive"},
      {"ustar", "a tar archive", binary, 257},
      {"II*\0"sv, "a TIFF image"},
      {"MM\0*"sv, "a TIFF image"},
      {"II+\0"sv, "a TIFF image"},
      {"MM\0+"sv, "a TIFF image"},
      {"WEBPVP8", "a WebP image", binary, 8},
      {"jP  \r\n", "a JPEG 2000 image", binary, 4},
      {"\xFF\x4F\xFF\x51", "a JPEG 2000 image"},
      {"v/1\x01", "an OpenEXR image"},
      {"JXL \r\n", "a JPEG XL image", binary, 4},
      {"ftypavi", "an AVIF image", binary, 4},
      {"ftyphei", "a HEIF image", binary, 4},
      {"ftypmif1", "a HEIF image", binary, 4},
      {"ftypcrx", "a camera raw image", binary, 4},

      {"\xFF\xD8", "a JPEG image", image},
      {"\xFF\x0A", "a JPEG XL image", image},
      {"II\xBC", "a JPEG XR image", image},
      {"FUJIFILM", "a camera raw image", image},
      {"BM", "a BMP image", image},
      {"GIF8", "a GIF image", image},
      {"#?R", "a Radiance HDR image", image},
      {"8BPS", "a Photoshop image", image},
      {"DDS ", "a DDS image", image},
      {"SDPX", "a DPX image", image},
      {"XPDS", "a DPX image", image},
      {"\x01\xDA", "an SGI image", image},
      {"\x0A\x05\x01", "a PCX image", image},
      {"PF", "a PFM image", image},
      {"Pf", "a PFM image", image},
      {"P1", "a PBM image", image},
      {"P4", "a PBM image", image},
      {"P2", "a PGM image", image},
      {"P5", "a PGM image", image},
      {"P3", "a PPM image", image},
      {"P6", "a PPM image", image},
      {"P7", "a PAM image", image},

      {"version https://git-lfs", "a Git LFS pointer (git lfs pull fetches the file itself)", text},
      {"%pdf-", "a PDF document", text},
      {"%%matrixmarket", "a Matrix Market file", text},
      {"{\\rtf", "an RTF document", text},
      {"<?xml", "an XML file", text},
      {"<!doctype", "a web page", text},
      {"<html", "a web page", text},

      {"# vtk datafile", "a VTK file", keyword},
      {"#vrml", "a VRML file", keyword},
      {"$meshformat", "a Gmsh file", keyword},
      {"meshversionformatted", "a Medit mesh", keyword},
      {"ncols", "an Esri ASCII grid", keyword},
      {"dsaa", "a Surfer grid", keyword},
      {"gocad ", "a GOCAD file", keyword},
      {"item: timestep", "a LAMMPS dump", keyword},
      {"iso-10303", "a STEP or IFC file", keyword},
      {"nvm_v3", "a VisualSFM .nvm file", keyword},
      {"# bundle file", "a Bundler file", keyword},
      {"# created by octave", "an Octave file", keyword},
      {"{", "a JSON file", keyword},
  });
}

}  // namespace

const FileFormat* find_format(std::string_view bytes, std::initializer_list<SignatureKind> kinds) {
  constexpr std::size_t examined_bytes = 1024;
  static constexpr auto formats = known_formats();
  const std::string lower_start = lower_case(trim(as_utf8(bytes.substr(0, examined_bytes))));
  for (const FileFormat& format : formats) {
    if (std::ranges::count(kinds, format.signature) == 0) continue;
    const bool is_text =
        format.signature == SignatureKind::text || format.signature == SignatureKind::keyword;
    const std::string_view start = is_text ? std::string_view(lower_start) : bytes;
    if (format.offset < start.size() && start.substr(format.offset).starts_with(format.start)) return &format;
  }
  return nullptr;
}

}  // namespace tune
