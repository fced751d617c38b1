// The reader of each format of scans. All throw tune::BadInput or tune::InputError.
#pragma once

#include "plugins/registration/files/scan.hpp"

namespace registration {

// `start` holds the file's first lines.
bool is_las(const common::File& start);
bool is_obj(const common::File& start);
bool is_off(const common::File& start);
bool is_pcd(const common::File& start);
bool is_ptx(const common::File& start);

void read_las(const common::File& file, Scan& scan);
void read_obj(const common::File& file, Scan& scan);
void read_off(const common::File& file, Scan& scan);
void read_pcd(const common::File& file, Scan& scan);
void read_ptx(const common::File& file, Scan& scan);
// XYZ, CSV and .pts.
void read_point_table(const common::File& file, Scan& scan);

// Whether an array that names no axes has a point in each column; it notes that where there is doubt, and
// throws if there is no telling. Three rows have, since three points are hardly a scan.
bool has_points_in_columns(std::size_t rows, std::size_t width, Scan& scan);
// Reads a table that has a point in each column. False, with `scan` as it was, for any other.
bool read_transposed_table(const common::File& file, Scan& scan);

}  // namespace registration
