// Reads the Matrix Market exchange format (Boisvert, Pozo and Remington, NISTIR 5935).
#include <algorithm>

#include "base/text.hpp"
#include "plugins/cholesky/files/matrix_files.hpp"
#include "plugins/common/format_names.hpp"

namespace cholesky {
namespace {

using common::Lines;
using common::refuse;

struct Banner {
  bool coordinate = false;
  bool symmetric = false;
  bool complex = false;
};

// Its third line starts with the matrix's type, such as RSA for real, symmetric and assembled.
bool is_harwell_boeing(const common::File& file) {
  const std::vector<std::string> lines = tune::split(tune::lower_case(common::start_of(file)), '\n');
  if (lines.size() < 4 || lines[2].size() < 4) return false;
  const std::string& type = lines[2];
  return type.find_first_of("rcpi") == 0 && type.find_first_of("suhzr", 1) == 1 &&
         type.find_first_of("ae", 2) == 2 && type[3] == ' ';
}

[[noreturn]] void refuse_other_format(const common::File& file, const Lines& lines) {
  std::string_view format = common::foreign_format(file);
  if (format.empty() && is_harwell_boeing(file)) format = "a Harwell-Boeing or Rutherford-Boeing file";
  if (!format.empty() && format.find("Matrix Market") == std::string_view::npos)
    refuse(file.name, "it is {}; give the matrix as Matrix Market or .npy", format);
  refuse(lines.place(),
         "it is neither a .npy file nor starts with a line such as "
         "'%%MatrixMarket matrix coordinate real symmetric'");
}

Banner read_banner(const common::File& file) {
  Lines lines(file, "");
  if (!lines.next()) refuse(file.name, "it is empty");
  const std::vector<std::string> words = tune::split_list(tune::lower_case(lines.rest()), " \t%");
  if (words.size() < 5 || words[0] != "matrixmarket") refuse_other_format(file, lines);
  if (words[3] == "pattern")
    refuse(lines.place(), "the matrix is 'pattern', so the file has the places of its entries and no values");
  if (words[4] == "skew-symmetric")
    refuse(lines.place(), "the matrix is 'skew-symmetric', and only a symmetric one has a Cholesky factor");
  const auto require = [&](const std::string& word, std::initializer_list<const char*> known,
                           const char* wanted) {
    if (std::ranges::count(known, word) == 0)
      refuse(lines.place(), "the matrix is '{}', and must be {}", word.substr(0, 40), wanted);
  };
  require(words[1], {"matrix"}, "a matrix");
  require(words[2], {"coordinate", "array"}, "coordinate or array");
  require(words[3], {"real", "double", "integer", "unsigned-integer", "complex"},
          "real, integer, unsigned-integer or complex");
  require(words[4], {"symmetric", "hermitian", "general"}, "symmetric, hermitian or general");
  return {.coordinate = words[2] == "coordinate",
          .symmetric = words[4] != "general",
          .complex = words[3] == "complex"};
}

double read_value(Lines& lines, const Banner& banner) {
  const double real = lines.number("value");
  if (!banner.complex) return real;
  const double imaginary = lines.number("imaginary part");
  if (imaginary != 0)
    refuse(lines.place(),
           "the matrix is complex, with an imaginary part of {}; only real matrices are factored", imaginary);
  return real;
}

void require_line_end(const Lines& lines) {
  if (!lines.rest().empty() && !lines.rest().starts_with('%'))
    refuse(lines.place(), "'{}' follows where the line should end", lines.rest().substr(0, 40));
}

std::size_t read_order(Lines& lines) {
  const std::int64_t rows = lines.integer("number of rows");
  const std::int64_t columns = lines.integer("number of columns");
  if (rows != columns || rows < 0)
    refuse(lines.place(), "the matrix is {}x{}, and must be square", rows, columns);
  require_within_limits({static_cast<std::size_t>(rows), 1}, lines.place());
  return rows;
}

// Asked before anything of that size is allocated.
void require_room_for(const Lines& lines, std::size_t entries, std::size_t least_bytes_each) {
  if (entries > (lines.unread().size() + 1) / least_bytes_each)
    refuse(lines.place(), "the file is too short for the {} entries that this line announces", entries);
}

void next_entry(Lines& lines, std::size_t read, std::size_t entries) {
  if (!lines.next()) refuse(lines.place(), "the file ends after {} of its {} entries", read, entries);
}

// Repeated entries add up, as in an assembled matrix.
std::vector<double> read_coordinates(Lines& lines, std::size_t n, const Banner& banner) {
  const std::int64_t entries = lines.integer("number of entries");
  require_line_end(lines);
  if (std::cmp_less(entries, n)) {
    refuse(lines.place(), "the matrix is not positive definite: {} entries cannot fill a diagonal of {}",
           entries, n);
  }
  require_room_for(lines, entries, 6);
  std::vector<double> a(n * n);
  const auto index = [&](const char* what) {
    const std::int64_t given = lines.integer(what);
    if (given < 1 || std::cmp_greater(given, n))
      refuse(lines.place(), "the {} is {}, and must be from 1 to {}", what, given, n);
    return static_cast<std::size_t>(given - 1);
  };
  for (std::int64_t read = 0; read < entries; ++read) {
    next_entry(lines, read, entries);
    const std::size_t row = index("row");
    const std::size_t column = index("column");
    double& sum = a[row * n + column];
    sum += read_value(lines, banner);
    require_line_end(lines);
    const double mirror = a[column * n + row];
    if (banner.symmetric && mirror != 0 && mirror != sum) {
      refuse(lines.place(), "the matrix is not symmetric: ({0}, {1}) is {2}, but ({1}, {0}) is {3}", row + 1,
             column + 1, sum, mirror);
    }
  }
  return a;
}

std::vector<double> read_columns(Lines& lines, std::size_t n, const Banner& banner) {
  require_line_end(lines);
  const std::size_t entries = banner.symmetric ? n * (n + 1) / 2 : n * n;
  require_room_for(lines, entries, 2);
  std::vector<double> a(n * n);
  std::size_t read = 0;
  for (std::size_t column = 0; column < n; ++column) {
    const std::size_t first_row = banner.symmetric ? column : 0;
    for (std::size_t row = first_row; row < n; ++row) {
      if (lines.rest().empty() || lines.rest().starts_with('%')) next_entry(lines, read, entries);
      a[row * n + column] = read_value(lines, banner);
      ++read;
    }
  }
  require_line_end(lines);
  return a;
}

// Some programs store the upper triangle instead of the lower, or both.
void fill_both_triangles(std::vector<double>& a, std::size_t n) {
  for (std::size_t row = 0; row < n; ++row) {
    for (std::size_t column = 0; column < row; ++column) {
      double& lower = a[row * n + column];
      double& upper = a[column * n + row];
      if (lower == 0) lower = upper;
      upper = lower;
    }
  }
}

}  // namespace

MatrixFile parse_matrix_market(const common::File& file) {
  const Banner banner = read_banner(file);
  Lines lines(file, "%#");
  if (!lines.next()) refuse(lines.place(), "the file ends before the matrix's size");
  const std::size_t n = read_order(lines);
  std::vector<double> a =
      banner.coordinate ? read_coordinates(lines, n, banner) : read_columns(lines, n, banner);
  if (lines.next()) refuse(lines.place(), "there are more entries than the file announces");
  if (banner.symmetric) fill_both_triangles(a, n);
  return {.name = file.name, .shape = {.n = n, .batch = 1}, .values = std::move(a)};
}

}  // namespace cholesky
