// The signatures of formats that are only named.
#include "plugins/common/format_names.hpp"

#include <array>
#include <cstring>

#include "base/files.hpp"
#include "base/text.hpp"

namespace common {
namespace {

constexpr std::size_t start_bytes = 64 << 10;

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

// In lower case.
constexpr auto text_signatures = std::to_array<FormatSignature>({
    {"version https://git-lfs", "a Git LFS pointer, whose contents were not fetched"},
    {"# vtk datafile", "a VTK file"},
    {"#vrml", "a VRML file"},
    {"$meshformat", "a Gmsh file"},
    {"meshversionformatted", "a Medit mesh"},
    {"ncols", "an Esri ASCII grid"},
    {"dsaa", "a Surfer grid"},
    {"gocad ", "a GOCAD file"},
    {"item: timestep", "a LAMMPS dump"},
    {"iso-10303", "a STEP or IFC file"},
    {"nvm_v3", "a VisualSFM .nvm file"},
    {"# bundle file", "a Bundler file"},
    {"%%matrixmarket", "a Matrix Market file"},
    {"# created by octave", "an Octave file"},
    {"<!doctype html", "a web page"},
    {"<html", "a web page"},
    {"<?xml", "an XML file"},
    {"{", "a JSON file"},
});

// It has a title of 80 bytes, the number of its triangles, and 50 bytes for each.
bool is_binary_stl(std::string_view bytes) {
  constexpr std::size_t title_bytes = 80;
  std::uint32_t triangles = 0;
  if (bytes.size() <= title_bytes + sizeof triangles) return false;
  std::memcpy(&triangles, &bytes[title_bytes], sizeof triangles);
  return bytes.size() == title_bytes + sizeof triangles + std::size_t{50} * triangles;
}

}  // namespace

std::string start_of(const File& file) {
  return tune::as_utf8(std::string_view(file.bytes).substr(0, start_bytes));
}

std::string_view foreign_format(const File& file) {
  const std::string_view bytes = file.bytes;
  for (const FormatSignature& signature : binary_signatures) {
    if (signature.offset < bytes.size() && bytes.substr(signature.offset).starts_with(signature.start))
      return signature.name;
  }
  const std::string text = tune::lower_case(tune::trim(start_of(file)));
  const auto holds = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (is_binary_stl(bytes) || (text.starts_with("solid") && holds("facet normal"))) return "an STL mesh";
  if (text.starts_with('<') && holds("<vtkfile")) return "a VTK file";
  if ((text.starts_with('0') || text.starts_with("999")) && holds("section") &&
      (holds("$acadver") || holds("entities")))
    return "a DXF drawing";
  for (const FormatSignature& signature : text_signatures) {
    if (text.starts_with(signature.start)) return signature.name;
  }
  return {};
}

std::string extension_of(const File& file) {
  std::filesystem::path name = tune::lower_case(file.name);
  if (name.extension() == ".gz") name = name.stem();
  return name.extension();
}

}  // namespace common
