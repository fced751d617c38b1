// Tables of samples as people keep them.
#include "plugins/som/files/table.hpp"

#include "base/text.hpp"
#include "plugins/common/npy.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/table_styles.hpp"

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

TEST_CASE("a table loses no row, and says what it leaves out") {
  struct Case {
    std::string text;
    std::string note;  // Empty if there must be none.
  };
  for (const auto& [text, note] :
       std::vector<Case>{{"a;b\n1,5;2.000\n3;4\n", ""},
                         {"sep=;\n1,5;2 000\n3;4\n", ""},
                         {"1,5\t2 000\n3\t4\n", ""},
                         {"a,b\n1.5,\"2,000\"\na,b\n3,4\n", ""},
                         {"k,a,b\n\"one\r\n#two, \"\"3\"\"\",1.5,2000\nc,3,4\n", "column 1 (k) holds text"},
                         {"k,a,b\n#ff0000,1.5,2000\nblue,3,4\n", "column 1 (k) holds text"},
                         {"a,b,k\n1.5,2000,\n3,4,late\n", "column 3 (k) holds text"},
                         {",,a,b\n,,1.5,2000\n,,3,4\n", ""},
                         {"1.5 2000\n#7 8\n3 4\n", "f:2 looks like a row"},
                         {"#### Results ####\n#NOTE! in metres\n1.5 2000\n3 4\n", ""},
                         {"k,a,b\nx,1.5,2000\ny,3,4\nSumme,4.5,2004\nMax,3,2000\nSource: us\n",
                          "f:5 is left out as a footer"},
                         {"k,a,b\nmean,1.5,2000\nmean,3,4\n", "column 1 (k) holds text"},
                         {"a,c,b\n1.5,,2000\n3,,4\n", "column 2 (c) is empty"},
                         {"k,a,b\nx,1.5,2000\nMax,3,4\n", "column 1 (k) holds text"},
                         {"k,a,b\ntotal,1.5,2000\npart,3,4\n", "f:2 is named like a row of totals"},
                         {"a,b\n1.5,2000\n3,4\nTotal,2004\n", "f:4 is left out as a row of totals"},
                         {"name,2019,2020\nx,1.5,2000\ny,3,4\n", "f:1 is taken for a heading"},
                         {"a,b\nm,kg\n1.5,2000\n3,4\n", "f:2 is taken for a heading"},
                         {"\"a\" \"b\"\n\"1\" 1.5 2000\n\"2\" 3 4\n", "left out as an index"},
                         {"@RELATION r\n@ATTRIBUTE a REAL\n@ATTRIBUTE b REAL\n@DATA\n1.5,2000\n3,4\n", ""},
                         {"2\n1.5 2000\n3 4\n", ""},
                         {"# c\n2\n#n a b\n1.5 2000 first label\n3 4 weight=2\n", "left out as labels"},
                         {"2 hexa 1 2 bubble\n1.5 2000 7\n3 4\n", "left out as labels"}}) {
    INFO(text);
    const som::Table table = som::parse_table({"f", text}, "");
    CHECK(table.values == std::vector<float>{1.5, 2000, 3, 4});
    CHECK(table.notes.empty() == note.empty());
    CHECK_CONTAINS(join(table.notes, "\n"), note);
  }
  CHECK(som::parse_table({"f", "2\n#n a b\nx 1\n2 3\n"}, "a").values == std::vector<float>{1, 3});
  CHECK(som::parse_table({"f", "0,1,2\n1.0,2.0,3.0\n4.0,5.0,6.0\n"}, "").rows() == 2);
  CHECK(som::parse_table({"f", "name,size\nitem 1,5\nitem 2,6\n"}, "").values == std::vector<float>{5, 6});
  CHECK(som::parse_table({"f", "k,a\nx,1\ny,2\nTotal,3\nz,4\n"}, "").values == std::vector<float>{1, 2, 4});
}

TEST_CASE("what is missing, ambiguous or foreign in a table is named") {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"a,b\n1,2\n#DIV/0!,3\n", "f:3: column 1 (a) is '#DIV/0!'"},
           {"#NV;2\n1;3\n", "f:1: column 1 is '#NV'"},
           {"1 #N/A\n2 #N/A\n", "f:1: column 2 is '#N/A'"},
           {"1,2\n#####,3\n", "f:2: column 1 is '#####'"},
           {"x,NA,NA\ny,1,2\n", "f:1: column 2 is 'NA'"},
           {"1,2x\n3,4\n", "f:1: column 2 is not a number"},
           {"\"x\n\",1,2\n\"y,3,4\nz,5,6\n\"w,7,8\n", "f:3: a quote opens a cell here"},
           {"a;b\n1;950\n2;15.000\n", "f:3: column 2 is '15.000': it could be 15 or 15000"},
           {"a,b\n1,5,2,5\n3,5,4,5\n", "f:2: the row has 4 columns, and the heading names 2"},
           {"2\n1 x\n3 4\n", "f:2: column 2 is 'x', a missing value"},
           {"2\n1 2 3\n4 5 6\n", "f:1: 2 could be SOM_PAK's dimension or the number of rows"},
           {"9\n1 2\n3 4\n", "its header announces 9"},
           {"1:1 2:2 1:3\n", "f:1: the index 1 has two values"},
           {"PAR1\x15\x04", "f is a Parquet file"},
           {"PK\x03\x04", ".xlsx"},
           {"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 4\n", "f is a Matrix Market file"},
           {std::string("1\0,\0002\0", 6), "UTF-16 without a byte order mark"}}) {
    CHECK_CONTAINS(error_of([&text = text] { som::parse_table({"f", text}, ""); }), message);
  }
}

TEST_CASE("random tables read back the same in every style") {
  Random random(16);
  for (int round = 0; round < 300; ++round) {
    const TableStyle style = random_table_style(random);
    const std::size_t columns = 2 + random.below(4);
    const bool has_labels = random.below(2) == 0;
    std::string text = style.start;
    if (random.below(2) == 0) text += style.line(Words(columns + (has_labels ? 1 : 0), "a, b; c"));
    std::vector<float> expected;
    for (std::size_t rows = 2 + random.below(30); rows > 0; --rows) {
      Words cells;
      if (has_labels) cells.push_back(Words{"plain", "two\nlines", "5\" nail", "a,b;c|d"}[random.below(4)]);
      for (std::size_t column = 0; column < columns; ++column) {
        auto eighths = static_cast<std::int64_t>(random.below(1 << (4 + random.below(20)))) - 100;
        // A half shows the decimal mark.
        if (rows == 1 && column == 0) eighths = 12;
        cells.push_back(style.number(eighths));
        expected.push_back(static_cast<float>(eighths) / 8);
      }
      text += style.line(cells);
    }
    INFO(text);
    REQUIRE(som::parse_table({"f", text}, "").values == expected);
  }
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
