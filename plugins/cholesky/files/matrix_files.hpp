// The files that matrices come in and factors go out in.
#pragma once

#include "plugins/cholesky/shape.hpp"
#include "plugins/common/input.hpp"

namespace cholesky {

struct MatrixFile {
  std::string name;
  Shape shape;
  std::vector<std::size_t> stacking;  // An array's extents before the last two.
  bool single_precision = false;      // Whether float holds all that the file can.
  std::vector<double> values;         // Finite and symmetric.
};

// Matrix Market or .npy, by its contents. All of these throw tune::BadInput or tune::InputError.
MatrixFile read_matrices(const std::filesystem::path& path);
MatrixFile parse_matrices(const common::File& file);
// The values are by rows, and not yet vetted.
MatrixFile parse_matrix_market(const common::File& file);

template <class T>
std::vector<T> values_as(const MatrixFile& file);

void require_writable_as(const std::filesystem::path& path, Shape shape);

// In the form that the path's extension names, with zeros above the diagonal.
template <class T>
std::string encode_factors(const std::filesystem::path& path, Shape shape, std::vector<std::size_t> stacking,
                           std::span<const T> factors);

}  // namespace cholesky
