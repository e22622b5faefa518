// Text as people, Windows and spreadsheets save it.
#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <random>

#include "folder.hpp"
#include "io/numbers.hpp"

namespace papilio::io {
namespace {

using namespace std::string_view_literals;
using Text = Folder;
using Integers = std::vector<std::int64_t>;
using Reals = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();

struct Refusal {
  std::string_view text;
  std::string_view cause;
};

TEST_F(Text, EveryWayOfSavingATableGivesTheSameArray) {
  for (const std::string_view text : {
           "1.5 -2 3\n4 5 60\n",
           "1.5 -2 3\r\n4 5 60",
           "1.5 -2 3\r4 5 60\r",
           "1.5 -2 3\r\r\n4 5 60\r\r\n\x1A",
           "\uFEFF1.5,-2,3\r\n\uFEFF4,5,60\r\n",
           "  1.5   -2 \t 3  \n\n\n\t4 5\t\t60\n \n",
           "1,5\t-2\t3\n4\t5\t60,0\n",
           "\"1,5\",-2,3\n4,5,60\n",
           "sep=|\n1.5|-2|3\n4|5|60\n",
           "1.5 -2 3\n4 5 60\nEnd of data\n",
           "1.5\t-2\t3\n4\t5\t60\n\n>>>>>End of spectrum 1<<<<<\n",
           "1.5,-2,3\n4,5,60\nEnd; thanks,,\n",
           "```csv\n1.5,-2,3\n4,5,60\n```\n",
           "x,y,z\n#note\n1.5,-2,3\n## Part 2\n#x,y,z\n#TODO\n4,5,60 ## last\n",
           "Rate:,1000,Hz\n1.5,-2,3\n4,5,60\n",
           "Monday, early\n1.5,-2,3\n4,5,60\n",
           "My kernel\n1.5 -2 3\n4 5 60\n",
           "\"x\n(m)\",y,z\n1.5,-2,3\n4,5,60\n",
           "1.5\t-2\t3\t\n4\t5\t60\t\n\t\t\t\n",
           "1.5, -2 ,3,\n4,\t5,60,\n,,,\n",
           ",,,\n,1.5,-2,3\n,4,5,60\n",
           "1.500;-2.000;3.000\n4.000;5.000;60.000\n",
           "1.5;-2;3\n4;5;60\n",
           "sep=;\n1,5;-2;3,0\n4;5;6,0E+01\n",
           "\"1.5\",\"-2\",\"3\"\n\"4\",\"5\",\"60\"\n",
           "# made; today\n1.5,-2,3 # first; row\n#4,4,4\n\"# a, b\",,\n4,5,60#last\n####\n",
           "Run 7\n\nx,y,z\n-,m,m\n1.5,-2,3\n4,5,60\n",
           "=== 2024 ===\n\u6E29\u5EA61 \u6E29\u5EA62\ninfo\n1.5 -2 3\n4 5 60\n",
           "nm,400,500\nm,V,V\n1.5,-2,3\n4,5,60\n",
           "Temp \xB0\n1.5 -2 3\n4 5 60\n",
           "+1.5 \u22122 3.\n.4e1 005 0.6D+02\n",
           ";\u00A0;\n1.5;-2;3\n4;5;60\n",
           "1.5\u00A0,-2,3\n\u00A04,5,60\n\u00A0\n",
       }) {
    SCOPED_TRACE(text);
    const Array array = read(put("a.txt", text));
    EXPECT_EQ(array.view.shape(), Extents({2, 3}));
    EXPECT_EQ(values_of<double>(array), Reals({1.5, -2, 3, 4, 5, 60}));
  }
}

TEST_F(Text, WhatIsRaggedOrAmbiguousIsRefusedWithItsLine) {
  for (const Refusal& refusal : std::initializer_list<Refusal>{
           {"", "a.csv: the file is empty"},
           {"# nothing\n\n", "holds no numbers"},
           {";\u00A0;;", "holds no numbers"},
           {"one\ntwo\n", "line 1: \"one\" does not start with a number"},
           {"1 2\r\n\r\n3\r\n", "a.csv, line 3: ragged rows: this one has 1 value, but line 1 has 2"},
           {"1 2\r3 4\r5 x\r", "line 3: \"x\" is not a number"},
           {"1 2\n3 4\ntotal 10 20\n", "line 3: \"total\" is not a number"},
           {"1,,3\n", "line 1: cell 2 is empty"},
           {",2,3\n", "line 1: cell 1 is empty"},
           {"1\t\t3\n4\t5\t\n", "line 1: cell 2 is empty"},
           {"1\t2\t\n\t5\t6\n", "line 2: cell 1 is empty"},
           {"1\n\"\"\n3\n", "line 2: \"\" is not a number"},
           {"1\n#N/A\n3\n", "line 2: \"#N/A\" is not a number"},
           {"#DIV/0!\n2\n3\n", "line 1: \"#DIV/0!\" is not a number"},
           {"1\n1.#INF00\n", "line 2: \"1.#INF00\" is not a number"},
           {"NA,2\n3,4\n", "line 1: \"NA\" is not a number"},
           {"1.2.3 4\n5 6\n", "line 1: \"1.2.3\" is not a number"},
           {"(5) 4\n5 6\n", "line 1: \"(5)\" is not a number"},
           {"2024 results\n1 2 3\n", "--skip-rows 1"},
           {"Title\n2 2\n1 2 3\n", "--skip-rows 2"},
           {",a,b\n0,1,2\n1,3,4\n", "line 1: the first column has no name"},
           {"x,y\nabout 1.5,2\n3,4\n", "line 2: \"about 1.5\" is not a number"},
           {"first: 1 2 3\n4 5 6\n", "--skip-rows 1"},
           {"1,500\t2,250\n", "the comma in 1,500 may group thousands"},
           {"1,5\t2.5\n", "one of them may group thousands"},
           {"1 234\t2 345\n", "line 1: \"1 234\" between tabs may be one number or two"},
           {"0.1,1.5\n0.2,\n", "line 2: cell 2 is empty"},
           {"0.1,\n0.2,1.5\n", "line 1: cell 2 is empty"},
           {"1,5 2,5\n", "semicolons"},
           {"\"1,234\",5\n", "thousands"},
           {"1,5\n2\n", "decimal commas"},
           {"1,25\n0,05\n", "line 2: \"0,05\" may be one number or two"},
           {"1,000\n2,500\n", "line 1: \"1,000\" may be one number or two"},
           {"1,5;2\n1.234;3\n", "line 2: \"1.234\" has a point, but \"1,5\" on line 1"},
           {"20;3.000\n", "the point in 3.000 may group thousands"},
           {"\uFF11\n2\n", "line 1: \"\uFF11\" is not a number"},
           {"1.234,5;2\n", "thousands"},
           {"1\u00A0234\n", "thousands"},
           {"5%\n", "\"5%\" is not a number"},
           {"0x10\n", "\"0x10\" is not a number"},
           {"1 --2\n", "\"--2\" is not a number"},
           {"1e999\n", "float64 can hold"},
           {"18446744073709551616\n", "does not fit a 64-bit integer"},
           {"-9223372036854775809\n", "does not fit a 64-bit integer"},
           {"-1\n9223372036854775808\n", "no integer type holds both"},
           {"\xFF\xFE\x31\0 \0\x32\0"sv, "save it as UTF-8"},
           {"1 \x1B[2J\n", R"("\x1b[2J")"},
       }) {
    EXPECT_TRUE(fails_with([&] { read(put("a.csv", refusal.text)); }, refusal.cause)) << refusal.text;
  }
}

TEST_F(Text, EveryWayOfSavingAColumnGivesTheSameArray) {
  for (const std::string_view text : {
           "1.5\n2.5\n\n\n"sv,
           "1.5\r\r\n2.5\r\r\n"sv,
           "1.5\n# a remark\n#2\n#made by hand\n2.5\n"sv,
           "#volts\n1.5\n2.5\n"sv,
           "######\n# Run 7\n######\n1.5\n2.5\n"sv,
           "Level\n1,5\n2,5\n"sv,
           "Level (dB)\n1,5\n0,25E+01\n"sv,
           "\"Sound level\"\n1,5\n2,5\n"sv,
           "sep=;\n1,5\n2,5\n"sv,
           "\uFEFF\"sep=;\"\r\nLevel\r\n1,5\r\n2,5\r\n"sv,
           "\"1,5\"\n\"2,5\"\n"sv,
           "Channel 1\n1.5\n2.5\n"sv,
           "Logger\nRate: 2.5\n1.5\n2.5\n"sv,
           "Voltage, V\n1.5\n2.5\n"sv,
           "Logger\0\0\0\nvolts\0\n1.5\n2.5\n"sv,
           "volts\n\0\0\0\0\0001.5\n2.5\n"sv,
       }) {
    SCOPED_TRACE(text);
    const Array array = read(put("a.dat", text));
    EXPECT_EQ(array.view.shape(), Extents({2, 1}));
    EXPECT_EQ(values_of<double>(array), Reals({1.5, 2.5}));
  }
}

TEST_F(Text, AnErrorCellIsNoCommentWhereverItStands) {
  for (const std::string cell :
       {"########", "##", "#N/A", "#NV", "#WERT!", "#\u00A1DIV/0!", "#\u0417\u041D\u0410\u0427!",
        "#\u041D/\u0414", "#\u540D\u524D?", "#HI\u00C1NYZIK", "#Num!", "NA", "null"}) {
    for (const auto& [text, line] : std::initializer_list<std::pair<std::string, int>>{
             {"@\n2.5\n", 1},
             {"volts\n@\n2.5\n", 2},
             {"1.5\n@\n2.5\n", 2},
             {"1.5\n@\n", 2},
             {"@,1\n2.5,2\n", 1},
             {"t;v\n@;@\n2,5;2\n", 2},
             {"1.5 1\n@ 2\n2.5 3\n", 2},
             {"1.5 @\n2.5 @\n", 1},
             {"1.5\t1\n@\t@\n", 2},
         }) {
      std::string bytes;
      for (const char letter : text) bytes += letter == '@' ? cell : std::string(1, letter);
      EXPECT_TRUE(fails_with([&] { read(put("a.csv", bytes)); },
                             fmt::format("line {}: {} is not a number", line, excerpt(cell))))
          << bytes;
    }
  }
}

TEST_F(Text, AFailedFirstSampleIsNoHeaderOrComment) {
  EXPECT_TRUE(fails_with([&] { read(put("a.csv", "\"\"\n1.5\n2.5\n")); }, "line 1"));
  EXPECT_TRUE(fails_with([&] { read(put("a.csv", "v\n#Error\n1.5\n")); }, "line 2"));
}

TEST_F(Text, NoRowIsDroppedAndNoLabelIsRead) {
  for (const Refusal& refusal : std::initializer_list<Refusal>{
           {"1.5\n\n2.5\n", "line 2: a blank line inside one column"},
           {"1.5\r\n \r\n2.5\r\n", "line 2: a blank line inside one column"},
           {"1,2\n,\n3,4\n", "line 2: the row's cells are empty"},
           {"1\t2\n\t\n3\t4\n", "line 2: the row's cells are empty"},
           {"a,b\n,\n3,4\n", "line 2: the row is empty"},
           {"1.5\n#Error\n2.5\n", "line 2: \"#Error\" is not a number"},
           {"1.5\n#N/A Invalid Field\n", "line 2: \"#N/A\" is not a number"},
           {"1.5\n2.5\nEND\n", "line 3: \"END\" is not a number"},
           {"1 2\nEnd of part\n3 4\n", "line 2: \"End of part\" is not a number, and rows follow"},
           {"1 2\nOVER OVER\n", "line 2: \"OVER\" is not a number"},
           {"1,2\nhigh,low\n", "line 2: \"high\" is not a number"},
           {"volts\nabout 1.5\n2.25\n", "line 2: \"about\" is not a number"},
           {"about 1.5\n2.25\n", "line 1: \"about\" is not a number"},
           {"volts\nErr:502\n2.25\n", "line 2: \"Err:502\" is not a number"},
           {"t,v\nlost,1.5\n1,2.5\n", "line 2: \"lost\" is not a number"},
           {"nm,400,500\n1.5,-2,3\n", "--skip-rows 1"},
           {"Points,4,,0.0,1.5\nStep,0.1,,0.1,2.5\n,,,0.2,3.5\n", "--columns"},
           {"\"V1\" \"V2\"\n\"1\" 1.5 2.5\n", "line 1: the first column has no name"},
           {"V1 V2\n1 1.5 2.5\n2 3.5 4.5\n", "line 1: the first column has no name"},
           {"\"\",\"V1\"\n\"1\",1.5\n", "line 1: the first column has no name"},
           {"0,1,2\n1.5,2.5,3.5\n", "line 1: \"0,1,2\" may be a header that numbers the columns"},
           {",0,1\n0,5,6\n", "may be a header that numbers the columns"},
           {"time,volts\n0,1,1,5\n", "line 1: the header names 2 columns, but line 2 has 4 cells"},
           {"a;b;c\n1;2\n", "the header names 3 columns"},
           {"time,volts\n1.5\n2.5\n", "the header names 2 columns, but line 2 has 1 cell"},
           {"time,volts\n0.1,\n0.2,1.5\n", "line 2: cell 2 is empty"},
           {"time,volts\n0.1,\n0.2,\n", "line 2: cell 2 is empty"},
           {"1,2,3\n#N/A,4\n5,6,7\n", "line 2: \"#N/A\" is not a number"},
           {"1.5,2\nabout 3 4\n", "line 2: \"about\" is not a number"},
           {"a,b\nabout 1.5\n3,4\n", "line 2: \"about\" is not a number"},
           {"Points:,4,,0.0,1.5\n,,,0.1,2.5\n,,,0.2,3.5\n", "--columns"},
           {"Level\n5 234\n2 345\n", "thousands must not be grouped"},
           {"Level\n1,234\n2,345\n", "may group thousands"},
           {"My kernel\n1,5\n2,5\n", "may name one column with decimal commas, or be a title"},
           {"a,1.5\nb,2.5\n", "--columns picks"},
           {"1\n2\0\n"sv, "line 2: not UTF-8"},
           {"\xFE\xFF\0\x31\0\n\0\x32"sv, "not UTF-8"},
           {"\xFF\xFEx\0\n\0\x31\0\n\0"sv, "not UTF-8"},
       }) {
    EXPECT_TRUE(fails_with([&] { read(put("a.csv", refusal.text)); }, refusal.cause)) << refusal.text;
  }
}

TEST_F(Text, SkippingNoRowsSaysThatTheFirstIsData) {
  EXPECT_EQ(values_of<double>(read(put("a.csv", "0,1\n0.5,2\n"), {.table = {.skip_rows = 0}})),
            Reals({0, 1, 0.5, 2}));
  EXPECT_EQ(values_of<double>(read(put("a.txt", "0 1\n0.5 2\n"))), Reals({0, 1, 0.5, 2}));
  EXPECT_EQ(values_of<std::int64_t>(read(put("a.csv", "0,1,2\n3,4,5\n"))), Integers({0, 1, 2, 3, 4, 5}));
}

TEST_F(Text, AColumnIsPickedWhateverTheOthersHold) {
  const ReadOptions by_name{.table = {.columns = {{.name = "volts"}}}};
  const ReadOptions by_number{.table = {.columns = {{.first = 2, .last = 2}}}};
  for (const std::string_view text : {
           "time,volts\n0,1.5\n1,2.5\n",
           "Run 7\nRate,1000\n\ntime,Volts ,note\ns,V,\n0,1.5,\n1,2.5,a; b\nEnd\n",
           "time;volts\n2024-01-01 12:00:00;1,5\n2024-01-01 12:00:01;2,5\n",
           "place\tvolts\tnote\nNew York\t1,5\t\nRome, Italy\t2,5\t5\" pipe\n",
           "id,volts,note\nRun #3,1.5,\"two\nlines, \"\"7\"\",8\"\n,2.5,#ff0000\n",
           "time,volts,note\n0,1.5,a;b\n1,2.5,c\n",
           "day,volts\n########,1.5\n#N/A,2.5\n",
           "Time (s)  volts\n12:00  1.5\n12:01  2.5\n",
           "# time volts\n0 1.5\n1 2.5\n",
           "#time,volts\n0,1.5\n1,2.5\n",
           ",volts\n0,1.5\n1,2.5\n",
           "X,volts,Start,Step,\nSequence,Volt,-6e-4,1e-6\n0,1.5,\n1,2.5,\n",
       }) {
    SCOPED_TRACE(text);
    for (const ReadOptions& options : {by_name, by_number}) {
      const Array array = read(put("a.prn", text), options);
      EXPECT_EQ(array.view.shape(), Extents({2, 1}));
      EXPECT_EQ(values_of<double>(array), Reals({1.5, 2.5}));
    }
  }
  for (const std::string_view text :
       {"Mon,1.5\n\nTue,2.5\n", "Run 7\nMon,1.5\nTue,2.5\n", "\"V1\"\n\"1\" 1.5\n\"2\" 2.5\n"}) {
    EXPECT_EQ(values_of<double>(read(put("a.csv", text), by_number)), Reals({1.5, 2.5})) << text;
  }
  EXPECT_EQ(values_of<double>(read(put("a.csv", "volts\n1,5\n2,5\n"), by_name)), Reals({1.5, 2.5}));
}

TEST_F(Text, SettingsBesideTheFirstSamplesCostNone) {
  const std::string file = put("a.csv", "Points,4,,0.0,1.5\nStep,0.1,,0.1,2.5\n,,,0.2,3.5\n");
  const Array array = read(file, {.table = {.columns = {{.first = 4, .last = ColumnRange::open_end}}}});
  EXPECT_EQ(values_of<double>(array), Reals({0, 1.5, 0.1, 2.5, 0.2, 3.5}));
}

TEST_F(Text, PickedColumnsComeInTheirOrderWithTheirNames) {
  const ReadOptions options{.table = {.columns = {{.name = "c"}, {.first = 1, .last = 1}, {.name = "c"}}}};
  const Array array = read(put("a.csv", "a,b,c\n1,x,3\n4,0.5,6\n"), options);
  EXPECT_EQ(values_of<std::int64_t>(array), Integers({3, 1, 3, 6, 4, 6}));
  EXPECT_EQ(array.table.names, std::vector<std::string>({"c", "a", "c"}));
}

TEST_F(Text, PickingAColumnDropsNoRowAndTakesNoOther) {
  const ReadOptions by_name{.table = {.columns = {{.name = "v"}}}};
  const ReadOptions by_number{.table = {.columns = {{.first = 2, .last = 2}}}};
  for (const Refusal& refusal : std::initializer_list<Refusal>{
           {"t,v\n0,\n1,2.5\n", "line 2: cell 2 is empty"},
           {"t,v\nMon,\nTue,2.5\n", "line 2: cell 2 is empty"},
           {"t,v\nMon,lost\nTue,2.5\n", "line 2: \"lost\" is not a number"},
           {"t,v\nMon,1\nTue,lost\nWed,2\nThu,3\n", "line 3: \"lost\" is not a number"},
           {"t,v\n0,1.5\n,\n1,2.5\n", "line 3: the row's cells are empty"},
           {"t,v\n0,1.5\n1,2,5\n", "line 3: ragged rows"},
           {"t,v,w\n0,1.5,2\n2.5,3\n", "line 3: ragged rows"},
           {"t,v\n0,1,1,5\n", "line 1: the header names 2 columns"},
           {"t,v\n0,1.5\n1,2.5\nTotal,4\n", "line 4: \"Total\" ends a column of numbers"},
           {"t,v\nMon,1.5\n#Tue,2.5\n", "line 3: \"#Tue,2.5\" may be a comment or a row"},
           {"t,v\nMon,1.5\n#2,2.5\n", "line 3: \"#2,2.5\" may be a comment or a row"},
           {"t,v\n#1,1.5\nTue,2.5\n", "line 2: \"#1,1.5\" may be a comment or a row"},
           {"name v\nNew York 1.5\nParis 2.5\n", "line 2: ragged rows"},
       }) {
    for (const ReadOptions& options : {by_name, by_number}) {
      EXPECT_TRUE(fails_with([&] { read(put("a.csv", refusal.text), options); }, refusal.cause))
          << refusal.text;
    }
  }
  for (const Refusal& refusal : std::initializer_list<Refusal>{
           {"Title\nt,u\n0,1\n", "line 2: no column is named \"v\"; the header has \"t\", \"u\""},
           {"5,1\n", "no header names any"},
           {"v,v\n0,1\n", "columns 1 and 2 are both named \"v\""},
           {"t u v\n2024-01-01 12:00 1 2\n", "the header names 3 columns, but line 2 has 4 cells"},
           {"5,6\nt,v\n0,1\n", "line 1: this row stands above the names on line 2"},
       }) {
    EXPECT_TRUE(fails_with([&] { read(put("a.csv", refusal.text), by_name); }, refusal.cause))
        << refusal.text;
  }
  EXPECT_TRUE(fails_with([&] { read(put("a.csv", "1\n2\n"), by_number); }, "asks for column 2"));
  EXPECT_TRUE(
      fails_with([&] { read(put("a.csv", "nm,400\n1.5,2\n"), by_number); }, "may be a header or a row"));
}

TEST_F(Text, AHeaderIsSkippedWithANoticeOrOnRequest) {
  std::string notices;
  ReadOptions options{.notify = [&](const std::string& notice) { notices += notice; }};
  read(put("a.txt", "# comment\n1\n"), options);
  EXPECT_EQ(notices, "");
  read(put("a.txt", "\nTitle\nx\n1\n"), options);
  EXPECT_EQ(notices, path("a.txt") + ", line 2: skipped the header \"Title\" and 1 more line");

  options.table.skip_rows = 2;
  EXPECT_EQ(values_of<std::int64_t>(read(put("a.txt", "\r\n0,1\r\n7,8\r\n"), options)), Integers({7, 8}));
  EXPECT_TRUE(fails_with([&] { read(put("a.txt", "1\n2\n"), options); }, "no numbers after --skip-rows 2"));
}

TEST_F(Text, WhatEndsATableGetsANotice) {
  for (const auto& [text, notice] : std::initializer_list<std::pair<std::string_view, std::string_view>>{
           {"1,2\n3,4\nEnd\n", "line 3: skipped the closing line \"End\""},
           {"1,2\n3,4\n,\n", "line 3: skipped the empty rows at the end"},
           {"a,1.5\nb,2\nall,3.5\n", "line 3: this row is the sum of those above"},
           {"a,1\nb,2\nall,3\n", "line 3: this row is the sum of those above"},
       }) {
    std::string notices;
    read(put("a.csv", text), {.table = {.columns = {{.first = 2, .last = 2}}},
                              .notify = [&](const std::string& message) { notices += message; }});
    EXPECT_NE(notices.find(notice), std::string::npos) << notices;
  }
}

TEST_F(Text, WholeNumbersKeepEveryDigit) {
  using Limits = std::numeric_limits<std::int64_t>;
  EXPECT_EQ(values_of<std::int64_t>(read(put("a.txt", "-9223372036854775808 9223372036854775807 +007 -0"))),
            Integers({Limits::min(), Limits::max(), 7, 0}));
  EXPECT_EQ(values_of<std::uint64_t>(read(put("a.txt", "18446744073709551615 -0"))),
            std::vector<std::uint64_t>({~std::uint64_t{0}, 0}));
  EXPECT_EQ(values_of<std::int64_t>(read(put("a.csv", "001,002,-003"))), Integers({1, 2, -3}));
}

TEST_F(Text, AFieldMakesIntegersIntoCanonicalResidues) {
  using Words = std::vector<std::uint64_t>;
  const std::string file = put("a.txt", "-1 -0 0x61\n+98 -97 18446744073709551616\n");
  EXPECT_EQ(values_of<std::uint64_t>(read(file, {.field = Field::named("17,97")})),
            Words({16, 0, 12, 1, 0, 61}));

  const Array wide = read(put("b.txt", "18446744073709551618"), {.field = Field::named("bn254")});
  EXPECT_EQ(wide.view.shape(), Extents({1, 1, 4}));
  EXPECT_EQ(values_of<std::uint64_t>(wide), Words({2, 1, 0, 0}));

  for (const std::string word : {"2.0", "1e3", "nan", "1f", "0x", "0xg", "-", "--1", "+-1", "0x-1", "1_000",
                                 "123456789012345678-1", "#N/A"}) {
    EXPECT_TRUE(fails_with([&] { read(put("c.txt", "1\n" + word), {.field = Field::of(17)}); },
                           "line 2: \"" + word + "\" is not written as an integer"));
  }
}

TEST_F(Text, NanInfinityAndComplexValuesAreNumbers) {
  const Reals reals = values_of<double>(read(put("a.txt", "NaN -inf +Infinity 5e-324 1e-400 -0")));
  EXPECT_TRUE(std::isnan(reals.front()));
  EXPECT_EQ(Reals(reals.begin() + 1, reals.end()), Reals({-infinity, infinity, 5e-324, 0, 0}));
  EXPECT_TRUE(std::signbit(reals.back()));

  using Complex = std::complex<double>;
  const std::vector<Complex> expected = {{1, 2}, {0, -3}, {4, 0}, {1e-3, -2e+5}, {0, 1e-2}};
  EXPECT_EQ(values_of<Complex>(read(put("a.txt", "1+2j -3j 4 (1e-3-2e+5j) 1e-2j"))), expected);
  EXPECT_EQ(values_of<Complex>(read(put("a.csv", "1 + 2i,-3i,4,(1e-3+-2e+5j),1D-2i"))), expected);
  EXPECT_EQ(values_of<Complex>(read(write("b.txt", expected, {5}))), expected);
}

TEST_F(Text, OneNumberComesInTheTypeThatKeepsIt) {
  EXPECT_EQ(parse_number("-9223372036854775808"), Number(INT64_MIN));
  EXPECT_EQ(parse_number("+9223372036854775807"), Number(INT64_MAX));
  EXPECT_EQ(parse_number("18446744073709551615"), Number(UINT64_MAX));
  EXPECT_EQ(parse_number("2.0"), Number(2.0));
  EXPECT_EQ(parse_number("-inf"), Number(-infinity));
  EXPECT_EQ(parse_number("(1-2j)"), Number(std::complex(1.0, -2.0)));
  for (const char* word : {"", "-", "j", "i", "1+j", "1--2j", "(2j", "1,5", "1e999", "18446744073709551616",
                           "-9223372036854775809"}) {
    EXPECT_FALSE(parse_number(word).has_value()) << word;
  }
}

TEST_F(Text, FloatsAreWrittenShortAndStayFloats) {
  write("a.csv", Reals{0.1, 3, -0.0, 1e20, -infinity, -std::nan("")}, {2, 3});
  EXPECT_EQ(get("a.csv"), "0.1,3.0,-0.0\n1e+20,-inf,nan\n");
  write("a.csv", Integers{1, 5, 2, 5, 3, 5}, {3, 2});
  EXPECT_EQ(get("a.csv"), "1, 5\n2, 5\n3, 5\n");
  write("a.tsv", std::vector{0.1F, 16777216.0F}, {1, 2});
  EXPECT_EQ(get("a.tsv"), "0.1\t16777216.0\n");
  write("a.txt", std::vector<std::int8_t>{65, -1}, {2});
  EXPECT_EQ(get("a.txt"), "65\n-1\n");
}

TEST_F(Text, LimbsAreWrittenAsOneSignedNumber) {
  constexpr std::uint64_t ones = UINT64_MAX;
  constexpr std::uint64_t top = std::uint64_t{1} << 63;
  const std::vector<std::uint64_t> limbs = {0, 0, 0, ones, ones, ones, 0, ones, ones, 0, 0, top};
  write("a.csv", limbs, {2, 2, 3}, {.has_limbs = true});
  EXPECT_EQ(get("a.csv"),
            "0,-1\n-18446744073709551616,-3138550867693340381917894711603833208051177722232017256448\n");
  write("a.txt", std::vector{ones, top - 1}, {2}, {.has_limbs = true});
  EXPECT_EQ(get("a.txt"), "170141183460469231731687303715884105727\n");
  EXPECT_TRUE(fails_with([&] { write("a.npy", limbs, {4, 3}, {.has_limbs = true}); }, "only text"));
}

TEST_F(Text, AnExactReadingRoundsNoWholeNumber) {
  const std::string held =
      put("a.txt", "0.5 -009007199254740994 1267650600228229401496703205376 0000000000000000");
  EXPECT_EQ(values_of<double>(read(held, {.exact = true})), Reals({0.5, -0x1p53 - 2, 0x1p100, 0}));
  const std::string rounded = put("b.txt", "0.5\n9007199254740993");
  EXPECT_EQ(values_of<double>(read(rounded)), Reals({0.5, 0x1p53}));
  EXPECT_TRUE(
      fails_with([&] { read(rounded, {.exact = true}); }, "line 2: \"9007199254740993\" stands among"));
}

TEST_F(Text, RandomDoublesReadBackTheSame) {
  std::mt19937_64 random(1);
  Reals values;
  while (values.size() < 20000) {
    if (const auto value = std::bit_cast<double>(random()); !std::isnan(value)) values.push_back(value);
  }
  EXPECT_EQ(values_of<double>(read(write("a.csv", values, {200, 100}))), values);
}

TEST_F(Text, NoResultComesFromAFileThatIsCutWhileItIsRead) {
  const std::string file = put("a.txt", "volts\n1\n2\n");
  // The cut lies inside the last page, so it raises no signal.
  const auto cut = [&](const std::string& /*notice*/) { std::filesystem::resize_file(file, 9); };
  EXPECT_TRUE(fails_with([&] { read(file, {.notify = cut}); }, file));
  EXPECT_TRUE(fails_with([&] { write("b.txt", Integers{1}, {1}); }, file + ": the file was cut short"));
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Text, AJobMayBreakItsLinesAnywhere) {
  for (const std::string_view text : {
           "2 2 1 3\n1 2\n3 9007199254740993\n0.5 1 2\n",
           "2 2 1 3 1 2 3 9007199254740993 0.5 1 2",
           "ah,aw,bh,bw\r\n2,2,1,3\r\n1,2,,\r\n3,9007199254740993,,\r\n,,,\r\n0.5,1,2,\r\n",
           "2 2\n1 3\n# a\n1;2;3\n9007199254740993\n# b\n0,5\n1;2\n",
       }) {
    SCOPED_TRACE(text);
    const auto [a, b] = read_job(put("job.txt", text));
    EXPECT_EQ(a.view.shape(), Extents({2, 2}));
    EXPECT_EQ(b.view.shape(), Extents({1, 3}));
    EXPECT_EQ(values_of<std::int64_t>(a), Integers({1, 2, 3, 9007199254740993}));
    EXPECT_EQ(values_of<double>(b), Reals({0.5, 1, 2}));
  }
}

TEST_F(Text, ABadJobIsRefused) {
  for (const Refusal& refusal : std::initializer_list<Refusal>{
           {"2 2 1", "the file ends after 3 numbers"},
           {"2 -2 1 1\n1 2 3 4 5", "aw is \"-2\""},
           {"1 1 0 1\n1", "bh is \"0\""},
           {"1.5 1 1 1\n1 1", "ah is \"1.5\""},
           {"1 1 1 99999999999999999999", "bw is"},
           {"4294967296 4294967296 1 1\n1", "more values than any file could hold"},
           {"1000000 1000000 1 1\n1", "need 1000000000001 values, and it holds 1"},
           {"1 2 1 1\n1 2\n", "line 2: the file is too short"},
           {"1 2 1 1\n1 2\n3\n4\n", "line 4: the file is too long"},
           {"1 2 1 1\n1 two\n3\n", "line 2: \"two\" is not a number"},
       }) {
    EXPECT_TRUE(fails_with([&] { read_job(put("job.txt", refusal.text)); }, refusal.cause)) << refusal.text;
  }
}

}  // namespace
}  // namespace papilio::io
