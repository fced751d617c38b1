// The signatures of binary formats.
#include "base/binary_formats.hpp"

#include <array>

namespace tune {
namespace {

struct FormatSignature {
  std::string_view start;
  std::string_view name;
  std::size_t offset = 0;
};

constexpr auto binary_signatures = std::to_array<FormatSignature>({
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
    {"ustar", "a tar archive", 257},
});

}  // namespace

std::string_view binary_format(std::string_view bytes) {
  for (const FormatSignature& signature : binary_signatures) {
    if (signature.offset < bytes.size() && bytes.substr(signature.offset).starts_with(signature.start))
      return signature.name;
  }
  return {};
}

}  // namespace tune
