// Tables of samples as people keep them.
#include "plugins/som/files/table.hpp"

#include "plugins/common/npy.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {

TEST_CASE("every form of a table gives the same samples") {
  const std::vector<float> expected{1.5F, 0, -2, 0, 4, 250};
  const auto bytes = std::as_bytes(std::span(expected));
  for (const std::string& text : std::vector<std::string>{
           "# somoclu's\n1.5 0 -2 \r\n0\t4 2.5e2\r\n\r\n", "1.5,0,-2\n0,4,250", "1.5, 0, -2\r0, 4, +250\r",
           "\357\273\277a;b;c\n1,5;0;-2\n;;\n0;4;250\n",
           "sep=,\nMy title,,\n\"a,1\",b,c,\n\"1.5\",0,-2,\n0,4,250,\n",
           "a\tb\tc\tkind\n1,5\t0\t-2\tfirst one\n0\t4\t250\t\n", ",0,1,2\n0,1.5,0,-2\n1,0,4,250\n",
           "2,3,red,green,blue\n1.5,0,-2,x\n0,4,250,y\n",
           "% 2\n% 5\n% 9 1 0 1 1\n% k a no b c\n1 1.5 7 0 -2\n2 0 7 4 250\n", "0:1.5 2:-2\n1:4 2:250\n",
           "+1 1:1.5 3:-2 # note\n-1 qid:3 2:4 3:250\n",
           common::encode_npy({"f4", {2, 3}, {bytes.begin(), bytes.end()}})}) {
    INFO(text);
    const som::Table table = som::parse_table({"f", text}, "");
    CHECK(table.columns == 3);
    CHECK(table.values == expected);
  }
  CHECK(som::parse_table({"f", "k;a;b\nx;1.234,5;1\u00A0234\nTotal;7;8\n"}, "").values ==
        std::vector{1234.5F, 1234.0F});
  CHECK(som::parse_table({"f", "id,a,b,c,class\n1,1.5,0,-2,0\n2,0,4,250,1\n"}, "id, -1").values == expected);
}

TEST_CASE("a malformed table is refused with its line and cause") {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "f: it has no row of numbers"},
           {"a,b\n", "f: it has no row of numbers"},
           {"1 2 3\n\n4 5\n", "f:3: the row has 2 columns, and the table 3"},
           {"a,b,c\n1,2,3\n4,,6\n", "f:3: column 2 (b) is ''"},
           {"1,NA,3\n4,NA,6\n", "f:1: column 2 is 'NA'"},
           {"1,2x,3\n4,5,6\n", "f:1: column 2 is not a number, though it is in f:2"},
           {"1 2\nnan 3\n", "f:2: column 1 is 'nan'"},
           {"1 2\n1e30 3\n", "within 1e+15"},
           {"1,2\n\"1,234\",3\n", "f:2: column 1 is '1,234'"},
           {"% 3\n% 2\n% 9 1\n1 5\n2 6\n", "f:5: the file ends after 2 rows, but its header announces 3"},
           {"1:1 2:2\n1:1 x\n", "f:2: 'x' is not index:value"},
           {"1:1 99999999:2\n", "f:1: '99999999:2' is past the limits"}}) {
    CHECK_CONTAINS(error_of([&text = text] { som::parse_table({"f", text}, ""); }), message);
  }
  CHECK_CONTAINS(error_of([] { som::parse_table({"f", "1 2\n"}, "3"); }), "none of its 2 columns");
}

TEST_CASE("somoclu's and scikit-learn's tables are read", "[data]") {
  const std::filesystem::path folder = test_data("som");
  SKIP_UNLESS(!folder.empty(), "TUNE_TEST_DATA has no som");
  const som::Table dense = som::read_table(folder / "rgbs.txt", "");
  CHECK(dense.rows() == 28);
  CHECK(som::read_table(folder / "rgbs.lrn", "").values == dense.values);
  CHECK(som::read_table(folder / "rgbs.svm", "").values == dense.values);
  CHECK(som::read_table(folder / "digits.csv", "-1").values.size() == 1797 * 64);
  CHECK(som::read_table(folder / "wine_data.csv", "-1").values.size() == 178 * 13);
  CHECK(
      Sandbox()
          .report({"--plugin", "som", "--input", folder / "wine_data.csv", "--trials", "1", "--budget", "3s"})
          .best);
}

}  // namespace tune::test
