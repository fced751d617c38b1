// Scans, in every form that the registration plugin reads.
#include "plugins/registration/files/scan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/random.hpp"
#include "base/text.hpp"
#include "plugins/common/npy.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

template <class T>
std::string stored_as(std::initializer_list<T> values, bool big_endian = false) {
  std::string bytes;
  for (const T value : values) {
    auto one = std::bit_cast<std::array<char, sizeof(T)>>(value);
    if (big_endian) std::ranges::reverse(one);
    bytes.append(one.begin(), one.end());
  }
  return bytes;
}

std::string scan_ply(const std::string& format, const std::string& type) {
  return fmt::format(
      "ply\nformat {0} 1.0\ncomment x\nelement face 1\nproperty list uchar uchar corners\nelement vertex 3\n"
      "property {1} z\nproperty {1} x\nproperty {1} heat\nproperty {1} y\nelement edge 5\nproperty int "
      "a\nend_header\n",
      format, type);
}

std::string scan_pcd(const std::string& data) {
  return "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 3\nHEIGHT "
         "1\nPOINTS 3\nDATA " +
         data + "\n";
}

std::string scan_error(const std::string& bytes) {
  return error_of([&] { registration::parse_scan({"f", bytes}); });
}

using Positions = std::vector<registration::Position>;

registration::Scan scan_of(const std::string& bytes) {
  return registration::parse_scan({"f", bytes});
}

// `row` has the fields {x}, {y} and {z}, and {i} for the point's number.
std::string scan_rows(const Positions& points, const std::string& row) {
  std::string text;
  for (std::size_t i = 0; i < points.size(); ++i) {
    text += fmt::format(fmt::runtime(row), fmt::arg("x", points[i][0]), fmt::arg("y", points[i][1]),
                        fmt::arg("z", points[i][2]), fmt::arg("i", i));
  }
  return text;
}

constexpr const char* ptx_placement = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n";

// In steps of a sixteenth, from an offset of 1000.
std::string scan_las(const Positions& points, bool long_count) {
  std::string bytes(375, '\0');
  const auto put = [&](std::size_t at, const std::string& field) { bytes.replace(at, field.size(), field); };
  put(0, "LASF");
  put(24, long_count ? "\1\4" : "\1\2");
  put(96, stored_as<std::uint32_t>({375}));
  put(105, stored_as<std::uint16_t>({20}));
  put(long_count ? 247 : 107, stored_as({static_cast<std::uint32_t>(points.size())}));
  put(131, stored_as<double>({0.0625, 0.0625, 0.0625, 1000, 1000, 1000}));
  for (const registration::Position& point : points) {
    for (const double value : point) bytes += stored_as({static_cast<std::int32_t>(16 * (value - 1000))});
    bytes += "8 others";
  }
  return bytes;
}

std::string scan_npy(const Positions& points, bool by_channel) {
  std::vector<double> values(3 * points.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[by_channel ? i % 3 * points.size() + i / 3 : i] = points[i / 3].at(i % 3);
  std::vector<std::size_t> shape{points.size(), 3};
  if (by_channel) std::ranges::reverse(shape);
  const auto raw = std::as_bytes(std::span(values));
  return common::encode_npy({"f8", shape, {raw.begin(), raw.end()}});
}

// With its columns in any order, among others, and under the names of one writer or another.
std::string random_named_table(const Positions& points, Random& random) {
  const std::vector<Words> spellings{{"x", "y", "z"},
                                     {"X [m]", "Y [m]", "Z [m]"},
                                     {"x(mm)", "y(mm)", "z(mm)"},
                                     {"Points:0", "Points:1", "Points:2"},
                                     {"pos_x", "pos_y", "pos_z"},
                                     {"PosX", "PosY", "PosZ"},
                                     {"x_m", "y_m", "z_m"},
                                     {"Easting", "Northing", "Elevation"}};
  const Words& names = spellings[random.below(spellings.size())];
  std::vector<std::pair<std::string, std::string>> columns{
      {"id", "{i}"}, {"intensity", "0.25"}, {"nx", "0"}, {"ny", "1"}, {"nz", "0"}, {"class", "tree"}};
  columns.resize(random.below(columns.size() + 1));
  columns.insert(columns.end(), {{names[0], "{x}"}, {names[1], "{y}"}, {names[2], "{z}"}});
  random.shuffle(columns);
  const auto one_of = [&](const Words& choices) { return choices[random.below(choices.size())]; };
  const std::string separator = one_of({",", ";", "\t", " ", ", "});
  const std::string line_end = one_of({"\n", "\r\n"});
  Words header;
  Words row;
  for (const auto& [name, field] : columns) {
    header.push_back(name);
    row.push_back(field);
  }
  return one_of({"", "\xEF\xBB\xBF", "Site 7 on 3 May 2021\n\n", "# made by hand\n"}) +
         one_of({"", "//", "# "}) + join(header, separator) + line_end +
         scan_rows(points, join(row, separator) + line_end);
}

}  // namespace

TEST_CASE("random scans are read back from every format and style") {
  Random random(5);
  for (int round = 0; round < 60; ++round) {
    Positions points(5 + random.below(20));
    for (registration::Position& point : points) {
      for (double& value : point)
        value = (static_cast<double>(random.below(1 << 20)) - (1 << 19)) / 8 + 0.0625;
    }
    const std::string rows = scan_rows(points, "{x} {y} {z}\n");
    const std::size_t n = points.size();
    const Positions front(points.begin(), points.begin() + 2);
    const Positions back(points.begin() + 2, points.end());
    Words files{rows,
                fmt::format("2\n{}{}\n{}", scan_rows(front, "{x} {y} {z} -40\n"), n - 2,
                            scan_rows(back, "{x} {y} {z} 7\n")),
                fmt::format("1\n{}\n{}{}", n, ptx_placement, scan_rows(points, "{x} {y} {z} 0.5\n")),
                fmt::format("OFF\n{} 1 0\n{}3 0 1 2\n", n, rows),
                fmt::format("OFF{} 0 0\n{}", n, rows),
                "mtllib a.mtl\no a\n" + scan_rows(points, "v {x} {y} {z}\nvn 0 0 1\n") + "f 1 2 3\n",
                fmt::format("FIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nPOINTS {}\nDATA ascii\n{}", n, rows),
                fmt::format("ply\nformat ascii 1.0\nelement vertex {}\nproperty double y\nproperty double x\n"
                            "property double z\nend_header\n{}",
                            n, scan_rows(points, "{y} {x} {z}\n")),
                scan_las(points, round % 2 == 0),
                scan_npy(points, round % 2 == 0)};
    for (int table = 0; table < 4; ++table) files.push_back(random_named_table(points, random));
    for (const std::string& file : files) {
      INFO(printable(file));
      REQUIRE(scan_of(file).points == points);
    }
  }
}

TEST_CASE("the headers that programs write are understood, and none is read as a point") {
  const Positions points{{1.5, 2, 3}, {4, 5.5, 6}, {7, 8, 9.5}, {2, 9, 4}, {8, 1, 3}};
  for (const auto& [header, row] : std::vector<std::pair<std::string, std::string>>{
           {",x,y,z\n", "{i},{x},{y},{z}\n"},
           {",0,1,2\n", "{i},{x},{y},{z}\n"},
           {"0,1,2\n", "{x},{y},{z}\n"},
           {"\"x\" \"y\" \"z\"\n", "\"{i}\" {x} {y} {z}\n"},
           {"\"\",\"V1\",\"V2\",\"V3\"\n", "\"{i}\",{x},{y},{z}\n"},
           {"//X,Y,Z,R\n5\n", "{x} {y} {z} 255\n"},
           {"// Z Y X\n", "{z} {y} {x}\n"},
           {"# columns: t x y z\n# 5 points\n", "0.{i} {x} {y} {z}\n"},
           {"# the order is z y x\n", "{z} {y} {x}\n"},
           {"#   POINT3D_ID, X, Y, Z, R, TRACK[] as (IMAGE_ID, POINT2D_IDX)\n",
            "{i} {x} {y} {z} 9 1 2 3 4\n"},
           {"Point,N,E,H,Code\n", "{i},{y},{x},{z},\n"},
           {"id,Easting (X),Northing (Y),Height (m)\n", "{i},{x},{y},{z}\n"},
           {"Normals:0,Normals:1,Normals:2,Points:0,Points:1,Points:2\n", "0,0,1,{x},{y},{z}\n"},
           {"Version 2 of 1 5 2020\nt;x;y;z\ns;m;m;m\n", "1;{x};{y};{z}\n"},
           {"V1 V2 V3\n", "{i} {x} {y} {z}\n"},
           {"5 3\n", "{x} {y} {z}\n"},
           {"5 0 0\n", "{x} {y} {z}\n"},
           {"k,UTM_N,UTM_E,Height above sea level\n", "{i},{y},{x},{z}\n"},
           {"k,elevation,x_coord,y_coord\n", "{i},{z},{x},{y}\n"},
           {"x,y,value\n", "{x},{y},{z}\n"},
           {"", "P{i} {x} {y} {z}\n"}}) {
    INFO(header);
    CHECK(scan_of(header + scan_rows(points, row)).points == points);
  }
  const std::string part = "i,x,y,z\n" + scan_rows(points, "{i},{x},{y},{z}\n");
  CHECK(scan_of("i,x,y,z\n0,,,\n" + scan_rows(points, "{i},{x},{y},{z}\n") + "9,1,2,\n").not_finite == 2);
  const registration::Scan summed = scan_of(part + "Total,22.5,25.5,25.5\n");
  CHECK(summed.points == points);
  CHECK(summed.notes == Words{"f:7: the row 'Total' is left out as a summary"});
  CHECK(scan_of(part + part).points.size() == 10);
  const registration::Scan holes = scan_of(part + "5,,,\n6,NA,1,1\n7,1,nan,1\n");
  CHECK(holes.points == points);
  CHECK(holes.notes == Words{"f: 3 points are skipped as missing or not finite, the first at f:7"});
}

TEST_CASE("prose, titles and an index are not taken for coordinates") {
  const Positions points{{1.5, 2, 3}, {4, 5.5, 6}, {7, 8, 9.5}, {2, 9, 4}, {8, 1, 3}, {3, 3, 7}};
  const std::string point = "{x} {y} {z}";
  for (const auto& [header, row] : std::vector<std::pair<std::string, std::string>>{
           {"# Format x y z r g b\n", point + " 0.1 0.2 0.3 0.4"},
           {"# Format x y z r g b\n", point + " 9 9 9"},
           {"Exported x y z\n", point + " 0.5"},
           {"# units of x y z are metres\n", point + " 9 9 9 9"},
           {"# x is east y is north z is up\n", point + " 1 2 3 4 5 6"},
           {"# x, y and z\n", point + " 0.5"},
           {"# fields time x y z\n", "0.{i} " + point},
           {"# range ring x y z\n", "0.{i} 7 " + point},
           {"# sweep x y z\n", "7 " + point},
           {"# id x y z\n# x y z in metres\n", "1{i}0 " + point},
           {" x y z\n", "0.{i} " + point},
           {"      x   y   z\n", "0.{i} " + point},
           {"  x y z\n", "  " + point + " 7"},
           {"Point ID X Y Z\n", "1{i}0 " + point + " 7"},
           {"X m Y m Z m\n", point + " 9 9 9"},
           {"Position X Position Y Position Z\n", point + " 9 9 9"},
           {"node,X1,X2,X3\n", "1{i}0,{x},{y},{z}"},
           {"Punktnummer;Nord;Ost;Hoehe\n", "1{i}0;{y};{x};{z}"},
           {"id,x,y,z,450,550,650\n", "{i},{x},{y},{z},0.1,0.2,0.3"},
           {"6\nEnergy -12.5 3.2 1.0\n", "C " + point},
           {"6\nLattice=\"5.4 0 0 0 5.4 0 0 0 5.4\" Properties=species:S:1:pos:R:3\n", "Si " + point},
           {"3 2\n", point},
           {"samples\n4\ngrade\nx\ny\nz\n", "0.{i} " + point},
           {"Scanner position: 100.5 200.5 30.5\n", point},
           {"TITLE = \"a\"\nVARIABLES = \"P\", \"X\", \"Y\", \"Z\"\nZONE I=6, F=POINT\n", "0.5 " + point}}) {
    INFO(header);
    const std::string rows = scan_rows(points, row + "\n");
    CHECK(scan_of(header + rows).points == points);
  }
  CHECK(scan_of("# t x y z\n" + scan_rows(points, "0.5 {x} {y} {z}\n")).notes ==
        Words{"f:1: by this comment, x, y and z are columns 2, 3 and 4"});
  CHECK(scan_of(scan_rows(points, "0 {i} {z} 0.1 0.2 0.3\n")).points.back() ==
        registration::Position{0, 5, 7});

  const auto error = [&](const std::string& header, const std::string& row) {
    return scan_error(header + scan_rows(points, row + "\n"));
  };
  CHECK_CONTAINS(error("# Leica x y z\n", point + " 0.5"), "'Leica' may name a column");
  CHECK_CONTAINS(error("# t x y z\n# x y z t\n", point + " 0.5"), "in different columns");
  CHECK_CONTAINS(error("", "1{i}0,{x},{y},{z},TREE"), "may be x or an index");
  CHECK_CONTAINS(error("", "0 {i} " + point + " 9 9 9"), "may be x or an index");
  CHECK_CONTAINS(error("x y z\n", "7 " + point), "may be x or an index");
  CHECK_CONTAINS(error("6\n0.5 0.5 0.5\n", point), "may be a title or a point");
  CHECK_CONTAINS(error("VARIABLES = X, Y, Z\nZONE I=6, F=BLOCK\n", point), "Tecplot");
}

TEST_CASE("a table with a point in each column is read as one") {
  Random random(5);
  for (const std::size_t count : {4, 8, 17, 5000}) {
    Positions points(count);
    std::array<std::string, 3> rows;
    std::string numbers;
    for (std::size_t i = 0; i < count; ++i) {
      numbers += fmt::format(",{}", i);
      for (std::size_t axis = 0; axis < 3; ++axis) {
        points[i].at(axis) = 0.5 + static_cast<double>(random.below(100));
        rows.at(axis) += fmt::format(",{}", points[i].at(axis));
      }
    }
    const auto table = [&](const char* layout) {
      return fmt::format(fmt::runtime(layout), rows[0].substr(1), rows[1].substr(1), rows[2].substr(1),
                         numbers.substr(1));
    };
    INFO(count);
    CHECK(scan_of(table("{0}\n{1}\n{2}\n")).points == points);
    CHECK(scan_of(table("{3}\n{0}\n{1}\n{2}\n")).points == points);
    CHECK(scan_of(table(",{3}\nz,{2}\nx,{0}\nheat,{0}\ny,{1}\n")).points == points);
    CHECK(scan_of(table(",{3},Mean\nx,{0},1.5\ny,{1},2.5\nz,{2},3.5\n")).points == points);
    if (count <= 16) continue;
    CHECK(scan_of(table("# y z x\n{1}\n{2}\n{0}\n")).points == points);
    CHECK_CONTAINS(scan_error(table("# y z x\n# x y z\n{1}\n{2}\n{0}\n")), "order the rows differently");
    CHECK_CONTAINS(scan_error(table("1,{0}\n2,{1}\n3,{2}\n")), "column 1 counts the rows");
    CHECK_CONTAINS(scan_error(table("longitude,{0}\nlatitude,{1}\nh,{2}\n")), "'longitude' is an angle");
    CHECK_CONTAINS(scan_error(table("x,{0}\ny,{1}\ntime,{2}\n")), "the header has 'time'");
    CHECK_CONTAINS(scan_error(table("# lat lon h\n{0}\n{1}\n{2}\n")), "'lat' is an angle");
    CHECK(scan_of(table("# x y z\n{0}\n{1}\n{2}\n")).points == points);
    CHECK(scan_of(table("A scan\n,{3}\n0,{0}\n1,{1}\n2,{2}\n")).points == points);
    CHECK_CONTAINS(scan_error(table("{0}\n{1}\n{2}\n{0}\n")), "which may be 4 points or");
    CHECK_CONTAINS(scan_error(table("{0}\n{1}\n{2},1\n")), "its rows of x, y and z have");
  }
  CHECK(scan_of("x y z heat\n1 2 3 0\n4 5 6 0\n7 8 9 0\n").points ==
        Positions{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}});
}

TEST_CASE("the scans of a PTX file are placed by their matrices") {
  // The second is turned by 90 degrees about z, and shifted.
  const registration::Scan scan =
      scan_of(std::string("1\n2\n") + ptx_placement + "1 2 3 0.5\n0 0 0 0.5\n" +
              "3\n1\n9 9 9\n0 1 0\n-1 0 0\n0 0 1\n0 1 0 0\n-1 0 0 0\n0 0 1 0\n10 20 30 1\n"
              "1 0 0 0.5\n0 0 0 0.5\n0 2 1 0.5\n");
  CHECK(scan.points == Positions{{1, 2, 3}, {10, 21, 30}, {8, 20, 31}});
  CHECK(scan.no_returns == 2);
}

TEST_CASE("a point at the origin is kept, and beams without a return are not") {
  const std::string others = "1 0 0\n0 1 0\n0 0 1\n";
  CHECK(scan_of("0 0 0\n" + others).points.size() == 4);
  CHECK(scan_of("0 0 0\n0 0 0\n" + others + others).points.size() == 8);
  CHECK(scan_of("OFF\n5 1 0\n0 0 0\n0 0 0\n" + others + "3 0 2 3\n").points.size() == 5);
  CHECK(scan_of("0 0 0\n0 0 0\n" + others).no_returns == 2);
  CHECK(scan_of("500001 2 3\n0 0 0\n500004 5 6\n500007 8 9\n").no_returns == 1);
  CHECK(scan_of("FIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 2\nHEIGHT 2\nDATA ascii\n0 0 0\n" + others)
            .no_returns == 1);
}

TEST_CASE("a scan that is ambiguous, incomplete or of another format is refused by name") {
  const std::string rows = "1 2 3\n4 5 6\n7 8 9\n";
  const Positions points{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}, {3, 2, 1}, {6, 5, 4}};
  std::string laz = scan_las(points, false);
  laz[104] = '\x83';
  const std::vector<std::pair<std::string, std::string>> faulty{
      {"4\n" + rows, "ends after 3 of the 4 points"},
      {"2\n" + rows + "3\n" + rows, "f:5: a count follows 3 points"},
      {"1 2\n" + rows, "f:1: the line ends before its z"},
      {rows + "z y x\n" + rows, "f:4: this header's columns"},
      {scan_rows(points, "{i}.0 {x} {y} {z}\n"), "may be x or an index"},
      {"Point ID x y z I\n" + scan_rows(points, "{i} {x} {y} {z} 1\n"), "6 words for 5 columns"},
      {"x1 y1 z1 x2 y2 z2\n1 2 3 4 5 6\n", "both 'x1' and 'x2'"},
      {"x,y,z\nfive,2,3\n1,2,3\n", "f:2: x is 'five'"},
      {"vp 1\nv 1 2 3\nv 4 5 6\nv 7 8 9\n1 2 3\n", "f:5: '1' is no keyword of OBJ"},
      {"x,y,z\n#N/A,#N/A,#N/A\n1,2,3\n", "f:2: x is '#N/A'"},
      {rows + "#DIV/0! 2 3\n", "f:4: x is '#DIV/0!'"},
      {"x[m] y[m] z[ft]\n" + rows, "both m and ft"},
      {"lat lon alt\n" + rows, "'lat' is an angle"},
      {"x y intensity\n" + rows, "does not name all of x, y and z"},
      {std::string("2\n2\n") + ptx_placement + rows, "PTX scan ends after 3 of its 4"},
      {scan_pcd("ascii") + rows + rows, "more than the 3 points"},
      {"ply\nformat ascii 1.0\nelement vertex 3\nproperty int x\nproperty int y\nproperty int "
       "z\nend_header\n" +
           rows + rows,
       "more than the 3 of its element 'vertex'"},
      {laz, "LAZ"},
      {scan_las(points, true).substr(0, 400), "LAS file ends after 1 of its 5"},
      {"ASTM-E57\1", "E57"},
      {"solid a\nfacet normal 0 0 1\n", "STL"},
      {std::string(80, ' ') + stored_as<std::uint32_t>({1}) + std::string(50, 'a'), "STL"},
      {"# vtk DataFile Version 3.0\na\nASCII\nDATASET POLYDATA\nPOINTS 3 float\n" + rows, "VTK"},
      {"ncols 3\nnrows 3\ncellsize 1\n" + rows, "Esri ASCII grid"},
      {"%%MatrixMarket matrix coordinate real general\n9 9 3\n" + rows, "Matrix Market"},
      {stored_as<float>({1, 2, 3, 4}), "binary"}};
  for (const auto& [bytes, message] : faulty) {
    CHECK_CONTAINS(scan_error(bytes), message);
  }
  CHECK_CONTAINS(error_of([] { registration::parse_scan({"0.bin", stored_as<float>({1, 2, 3, 4})}); }),
                 "KITTI");
}

TEST_CASE("every form of a scan gives the same points") {
  const std::string by_point = stored_as<float>({1, 2, 3, 4, 5, 6.5, 7, 8, 9});
  const std::string by_axis = stored_as<float>({1, 4, 7, 2, 5, 8, 3, 6.5, 9});
  const auto raw = std::as_bytes(std::span(by_point));
  const std::vector<std::string> forms{
      "1 2 3\n0 0 0\n0 0 0\n4 5 6.5 255\nnan 1 inf\n7 8 9",
      "\xEF\xBB\xBFid;Z;X;Y\r\n0;3;1;2\r\n1;6,5;4;5\r\n2;9;7;8\r\n", "3\n1 2 3\n4 5 6.5\n7 8 9\n",
      scan_ply("ascii", "float") + "2 0 1\n3 1 0 2\n6.5 4 0 5\n9 7 0 8\n",
      scan_ply("binary_little_endian", "float") + "\2ab" +
          stored_as<float>({3, 1, 0, 2, 6.5, 4, 0, 5, 9, 7, 0, 8}),
      scan_ply("binary_big_endian", "double") + "\1a" +
          stored_as<double>({3, 1, 0, 2, 6.5, 4, 0, 5, 9, 7, 0, 8}, true),
      scan_pcd("ascii") + "1 2 3\n4 5 6.5\n7 8 9\n", scan_pcd("binary") + by_point,
      // Two runs of literals, of 32 and 4 bytes.
      scan_pcd("binary_compressed") + stored_as<std::uint32_t>({38, 36}) + '\37' + by_axis.substr(0, 32) +
          '\3' + by_axis.substr(32),
      common::encode_npy({"f4", {3, 3}, {raw.begin(), raw.end()}})};
  for (const std::string& form : forms) {
    INFO(form);
    CHECK(registration::parse_scan({"f", form}).points ==
          std::vector<std::array<double, 3>>{{1, 2, 3}, {4, 5, 6.5}, {7, 8, 9}});
  }
}

TEST_CASE("a malformed scan is refused with its cause") {
  CHECK_CONTAINS(scan_error("ca. 1.5,2.5,3.5\n4,5,6\n7,8,9\n1,2,4\n"), "x is 'ca. 1.5'");
  CHECK_CONTAINS(scan_error(scan_pcd("ascii") + "1 2 3\n4 1 250.5 6\n7 8 9\n"), "the line has 4 values");
  CHECK_CONTAINS(scan_error(scan_pcd("binary") + std::string(48, 'a')), "more than the 3 points");
  CHECK_CONTAINS(scan_error(""), "f: it has 0 usable points");
  CHECK_CONTAINS(scan_error("1 2 3\n4 5\n"), "f:2: the line ends before its z");
  CHECK_CONTAINS(scan_error(scan_ply("ascii", "float") + "0\n1 2 3 4\n"), "ends after 1 of 3");
  CHECK_CONTAINS(scan_error(scan_ply("ascii", "half")), "'half' is no type");
  CHECK_CONTAINS(
      scan_error("ply\nformat ascii 1.0\nelement vertex 4000000000\nproperty float x\nend_header\n"),
      "too short");
  CHECK_CONTAINS(scan_error(scan_pcd("binary") + "short"), "ends after 0 of its 3");
  CHECK_CONTAINS(scan_error(scan_pcd("binary_compressed") + stored_as<std::uint32_t>({2, 36}) + "\377\377"),
                 "damaged");
}

TEST_CASE("real scans are read whole") {
  const std::filesystem::path folder = test_data("registration");
  SKIP_UNLESS(!folder.empty(), "TUNE_TEST_DATA has no scans");
  const std::vector<std::pair<const char*, std::size_t>> sizes{{"hippo1.ply", 6104},
                                                               {"kitten.xyz", 5210},
                                                               {"poste_france.xyz", 9031},
                                                               {"lamppost.pcd", 1771},
                                                               {"milk.pcd", 13704}};
  for (const auto& [name, size] : sizes) CHECK(registration::read_scan(folder / name).points.size() == size);
  const registration::Scan binary = registration::read_scan(folder / "hippo2.ply");
  const registration::Scan text = registration::read_scan(folder / "hippo2_ascii.ply");
  CHECK(std::ranges::equal(binary.points, text.points, [](const auto& a, const auto& b) {
    return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) < 1e-6;
  }));
}

}  // namespace tune::test
