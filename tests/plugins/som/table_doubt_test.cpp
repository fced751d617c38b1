// Lines and cells of a table that could be taken in two ways.
#include "base/text.hpp"
#include "plugins/som/files/table.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/sandbox.hpp"

namespace tune::test {
namespace {

struct DoubtfulTable {
  std::string text;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::string note;  // Empty if there must be none.
};

void check_doubtful_tables(const std::vector<DoubtfulTable>& cases) {
  for (const DoubtfulTable& expected : cases) {
    INFO(expected.text);
    const som::Table table = som::parse_table({"f", expected.text}, "");
    CHECK(table.rows() == expected.rows);
    CHECK(table.columns == expected.columns);
    CHECK(table.notes.empty() == expected.note.empty());
    CHECK_CONTAINS(join(table.notes, "\n"), expected.note);
  }
}

std::string doubtful_table_refusal(const std::string& text) {
  return error_of([&] { som::parse_table({"f", text}, ""); });
}

}  // namespace

TEST_CASE("a table's heading of numbers is no sample, or a note says that it may be one") {
  check_doubtful_tables({{"probe,0,6,12\nA,1.5,2.5,1\nB,2.5,1.5,1\n", 2, 3, "f:1 is taken for a heading"},
                         {"town;2019;2020\nA;15;25\nB;35;15\n", 2, 2, "f:1 is taken for a heading"},
                         {"400 410 420\n0.1 0.2 0.3\n0.2 0.1 0.3\n", 2, 3, "f:1 is taken for a heading"},
                         {"4,5,6,kind\n0.1,0.2,0.3,a\n0.2,0.1,0.3,b\n", 2, 3, "f:1 is taken for a heading"},
                         {"0,1\n0.1,0.2\n0.2,0.1\n", 2, 2, "f:1 is taken for a heading"},
                         {"3 2\n1.5 2.5\n4.5 5.5\n7.5 8.5\n", 3, 2, "the numbers of rows and columns"},
                         {"2 3\n1 2 3\n4 5 6\n", 2, 3, "the numbers of rows and columns"},
                         {"2 2\n1 2\n4 5\n", 3, 2, "f:1 is taken for a row"},
                         {"0 1\n0.1 1.1\n0.2 1.2\n", 3, 2, "f:1 is taken for a row"},
                         {"400.5,401.5,402.5\n0.1,0.2,0.3\n0.2,0.1,0.3\n", 3, 3, "f:1 is taken for a row"},
                         {"10,20,30\n7,3,9\n25,8,1\n", 3, 3, "f:1 is taken for a row"},
                         {"1,2,3\n4,5,6\n7,8,9\n", 3, 3, ""},
                         {"a,b,c\n1,2,3\n4.5,5,6\n7.5,8,9\n", 3, 3, ""},
                         {"1,2,3,x\n4.5,5,6,x\n7.5,8,9,y\n", 3, 3, "column 4 holds text"}});
}

TEST_CASE("a table's rows that look like comments, gaps or footers are kept or named") {
  check_doubtful_tables({{"k,a,b,note\n#7,2,5,\nA,4,6,x\n", 2, 2, "column 1 (k) holds text"},
                         {"k,a,b,note\nA,4,6,\n#7,2,5,x\n", 2, 2, "column 1 (k) holds text"},
                         {"k,a,b\nA,4,6\n#7,NA,NA\n", 1, 2, "f:3 looks like a row"},
                         {"rank,a,b\n#1,2,5\n#2,4,6\n", 2, 2, "column 1 (rank) holds text"},
                         {"a,b\n1.0,2.0\n,\n3.0,4.0\n", 2, 2, "f:3 has only empty cells"},
                         {"a\n1\n\"\"\n3\n", 2, 1, "f:3 has only empty cells"},
                         {"Title,\n,\na,b\n1,2\n\n3,4\n,\n", 2, 2, ""},
                         {"k,a\nAnna,1\nBob,3\nMax,5\nTotal,9\n", 3, 1, "f:5 is left out as a row of totals"},
                         {"k,a\nAnna,1\nBob,3\nMax,5\nMean,3\n", 3, 1, "f:5 is left out as a row of totals"},
                         {"k,a\nAnna,1\nBob,3\nMax,3\nTotal,4\n", 2, 1, "f:4 is left out as a footer"}});
  CHECK_CONTAINS(doubtful_table_refusal("k,a,b\nAL,1,2\nND,3,4\nSD,5,\n"), "f:4: column 3 (b) is ''");
  CHECK_CONTAINS(doubtful_table_refusal("k,a,b\nA,<LOD,3\nB,2,3\n"), "f:2: column 2 (a) is not a number");
}

TEST_CASE("a table's columns and grouped digits are settled, refused or noted") {
  check_doubtful_tables({{"a\n1,5\n2,5\n3,25\n", 3, 1, "is read as one column"},
                         {"\"a\" \"b\"\n\"3\" 1.5 2.5\n\"7\" 4.5 5.5\n", 2, 2, "left out as an index"},
                         {"a\tb\n7\t1.5\t2.5\n3\t4.5\t5.5\n", 2, 2, "left out as an index"},
                         {"a;b\n15.000;950\n16.125;800\n", 2, 2, "f:2: in column 1, '15.000' is read as 15"},
                         {"a,b\n1.250,1\n950,2\n", 2, 2, "'1.250' is read as 1.25"},
                         {"a,b\n1.234,1\n2,0\n", 2, 2, ""},
                         {"a b\n1.230 1\n0 2\n", 2, 2, ""},
                         {"a\tb\n1.234\t0.5\n2\t1\n", 2, 2, ""}});
  CHECK_CONTAINS(doubtful_table_refusal("a\tb\n1.234\t2\n950\t3\n"), "f:2: column 1 is '1.234'");
  CHECK_CONTAINS(doubtful_table_refusal("a;b\n15.000;950\n16.000;800\n"), "f:2: column 1 is '15.000'");
  CHECK_CONTAINS(doubtful_table_refusal("day;b\n01.02;15.000\n02.02;16.125\n"), "f:2: column 2 is '15.000'");
  CHECK_CONTAINS(doubtful_table_refusal("day\tb\n15.03\t15.000\n16.03\t2.500\n"),
                 "f:2: column 2 is '15.000'");
  CHECK_CONTAINS(doubtful_table_refusal("a;b\n1,500;2\n950;3\n"), "f:2: column 1 is '1,500'");
}

}  // namespace tune::test
