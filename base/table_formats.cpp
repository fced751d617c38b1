// Tells formats by their first bytes.
#include "base/table_formats.hpp"

#include <array>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace tune {
namespace {

struct ForeignFormat {
  std::string_view start;
  std::string_view name;
  std::string_view way_out = "save the table as CSV";
};

constexpr std::string_view unpack_it = "unpack it, or pack it with gzip";

constexpr std::array<ForeignFormat, 24> foreign_formats{{
    {"PK\x03\x04", "a zip archive, such as .xlsx, .ods or .npz"},
    {"\xD0\xCF\x11\xE0", "an Excel .xls workbook"},
    {"PAR1\x15", "Parquet"},
    {"ARROW1", "Arrow or Feather"},
    {"\x89HDF", "HDF5"},
    {"CDF\x01", "NetCDF"},
    {"CDF\x02", "NetCDF"},
    {"MATLAB 5.0 MAT", "a MATLAB .mat file"},
    {"MATLAB 7.3 MAT", "a MATLAB .mat file"},
    {"SQLite format 3", "an SQLite database"},
    {"\x80\x04\x95", "a Python pickle"},
    {"\x80\x05\x95", "a Python pickle"},
    {"RDX3\n", "an R data file"},
    {"\x93NUMPY", "a NumPy array"},
    {"%PDF-", "a PDF document"},
    {"%%MatrixMarket", "Matrix Market"},
    {"{\\rtf", "an RTF document"},
    {"<?xml", "XML"},
    {"<!DOCTYPE", "HTML"},
    {"<html", "HTML"},
    {"BZh91AY", "packed with bzip2", unpack_it},
    {"\xFD\x37zXZ", "packed with xz", unpack_it},
    {"\x28\xB5\x2F\xFD", "packed with zstd", unpack_it},
    {"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with git lfs pull"},
}};

}  // namespace

void require_text_table(std::string_view bytes, std::string_view file_name) {
  constexpr std::size_t examined_bytes = 1024;
  const std::string start = as_utf8(bytes.substr(0, examined_bytes));
  const std::string lower_start = lower_case(trim(start));
  for (const ForeignFormat& format : foreign_formats) {
    if (lower_start.starts_with(lower_case(format.start)))
      throw InputError("{} is {}, which is not read here; {}", file_name, format.name, format.way_out);
  }
  if (start.find('\0') != std::string::npos) {
    throw InputError("{} is binary, or is UTF-16 without a byte order mark; save the table as CSV in UTF-8",
                     file_name);
  }
}

}  // namespace tune
