// Scans, in every form that the registration plugin reads.
#include "plugins/registration/files/scan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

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

}  // namespace

TEST_CASE("every form of a scan gives the same points") {
  const std::string by_point = stored_as<float>({1, 2, 3, 4, 5, 6.5, 7, 8, 9});
  const std::string by_axis = stored_as<float>({1, 4, 7, 2, 5, 8, 3, 6.5, 9});
  const auto raw = std::as_bytes(std::span(by_point));
  const std::vector<std::string> forms{
      "1 2 3\n0 0 0\n4 5 6.5 255\nnan 1 inf\n7 8 9",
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
