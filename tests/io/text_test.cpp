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
           "nm,400,500\n1.5,-2,3\n4,5,60\n",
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
           {"x,y\nabout 1.5,2\n3,4\n", "line 2: \"about\" stands before a whole row of numbers"},
           {"first: 1 2 3\n4 5 6\n", "--skip-rows 1"},
           {"1,5\t2,5\n", "semicolons"},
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
  EXPECT_EQ(values_of<Complex>(read(write("b.txt", expected, {5}))), expected);
}

TEST_F(Text, OneNumberComesInTheTypeThatKeepsIt) {
  EXPECT_EQ(parse_number("-9223372036854775808"), Number(INT64_MIN));
  EXPECT_EQ(parse_number("+9223372036854775807"), Number(INT64_MAX));
  EXPECT_EQ(parse_number("18446744073709551615"), Number(UINT64_MAX));
  EXPECT_EQ(parse_number("2.0"), Number(2.0));
  EXPECT_EQ(parse_number("-inf"), Number(-infinity));
  EXPECT_EQ(parse_number("(1-2j)"), Number(std::complex(1.0, -2.0)));
  for (const char* word : {"", "-", "j", "1,5", "1e999", "18446744073709551616", "-9223372036854775809"}) {
    EXPECT_FALSE(parse_number(word).has_value()) << word;
  }
}

TEST_F(Text, FloatsAreWrittenShortAndStayFloats) {
  write("a.csv", Reals{0.1, 3, -0.0, 1e20, -infinity, -std::nan("")}, {2, 3});
  EXPECT_EQ(get("a.csv"), "0.1,3.0,-0.0\n1e+20,-inf,nan\n");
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
