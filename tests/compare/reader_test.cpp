#include "compare/card.hpp"
#include "report/results.hpp"
#include "support/errors.hpp"
#include "support/program.hpp"

namespace gpumem::compare {
namespace {

using ::testing::ElementsAre;

Card read(const std::string& text) {
  const testing::Scratch scratch;
  return read_cards(scratch.write("results", text), nullptr).at(0);
}

// Of one row for each cell, in a file with that separator.
std::vector<double> times(char separator, const std::vector<std::string>& cells) {
  std::string text = "suite|variant|params|time_us\n";
  for (size_t i = 0; i < cells.size(); ++i) text += "s|v" + std::to_string(i) + "||\"" + cells[i] + "\"\n";
  std::ranges::replace(text, '|', separator);
  std::vector<double> values;
  std::vector<Record> rows = read(text).rows;
  std::ranges::sort(rows, {}, &Record::position);
  values.reserve(rows.size());
  for (const Record& row : rows) values.push_back(row.find(kTime)->value);
  return values;
}

TEST(Reader, ASpreadsheetChangesNothing) {
  for (const std::string& text : std::initializer_list<std::string>{
           "suite,variant,params,status,time_us\ncopy,tuned,a=1 b=2,ok,1234.5",
           "\xEF\xBB\xBFsuite,variant,params,status,time_us\r\ncopy,tuned,a=1 b=2,ok,1234.5\r\n",
           "suite,variant,params,time_us\rcopy,tuned,a=1 b=2,1234.5\r",
           "sep=;\nsuite;variant;params;time_us;complete\ncopy;tuned;a=1 b=2;1.234,5;WAHR\n",
           "A suite, by us\n\nsuite\tvariant\tparams\ttime_us\n\t\t\t\ncopy\ttuned\ta=1 b=2\t1234.5\n\n",
           R"("suite","variant","params","time_us",x
"copy","tuned","a=1 b=2","1,234.5","a ""note""
of two lines")",
           ",Time us, PARAMS ,Status,Variant,Suite,\n7,1.2345E+03,B=2  A=1, OK ,Tuned,COPY,\n",
           std::string("\xFF\xFE") +
               [] {
                 std::string wide;
                 for (const char c :
                      std::string("suite\tvariant\tparams\ttime_us\r\ncopy\ttuned\ta=1 b=2\t1234,5\r\n"))
                   wide += {c, '\0'};
                 return wide;
               }(),
           R"({"results": [{"time_us": 1234.5, "x": [{"y": "\"]"}], "params": {"b": 2, "a": "1"},
                            "suite": "c\u006fpy", "variant": "tuned", "note": null}]})"}) {
    const Card card = read(text);
    ASSERT_EQ(card.rows.size(), 1U) << text;
    EXPECT_EQ(card.rows[0].key, "copy\ntuned\na=1 b=2") << text;
    EXPECT_EQ(card.rows[0].find(kTime)->value, 1234.5) << text;
    EXPECT_TRUE(card.complete);
  }
}

TEST(Reader, FilesMayBeJoinedIfTheirColumnsAgree) {
  const std::string header = "\xEF\xBB\xBFsuite,variant,params,format,time_us";
  EXPECT_EQ(read(header + "\ns,a,,1,2\n" + header + "\ns,b,,1,3\n").rows.size(), 2U);
  EXPECT_REJECTED(read(header + "\ns,a,,1,2\n" + header + ",seed\ns,b,,1,3,1\n"), "line 3: a second header");
  EXPECT_EQ(
      read(R"({"format": "1", "results": [{"suite": "s", "variant": "a", "time_us": "2"}]})").rows.size(),
      1U);
}

TEST(Reader, OtherNumbersTellThousandsFromDecimals) {
  EXPECT_THAT(times(',', {"1.234"}), ElementsAre(1.234));
  EXPECT_THAT(times(';', {"1,234"}), ElementsAre(1.234));
  EXPECT_THAT(times(',', {"1,234", "2.5"}), ElementsAre(1234, 2.5));
  EXPECT_THAT(times(',', {"1,234", "2,5"}), ElementsAre(1.234, 2.5));
  EXPECT_THAT(times(';', {"1.234", "2.5"}), ElementsAre(1.234, 2.5));
  EXPECT_THAT(times(';', {"1.234", "0,125", "1\u00a0234,5"}), ElementsAre(1234, 0.125, 1234.5));
  EXPECT_REJECTED(times('\t', {"7", "1,234"}), "line 3: '1,234' is ambiguous");
  EXPECT_REJECTED(times(';', {"1,234", "2,5", "2.5"}), "both decimal points and decimal commas");
}

TEST(Reader, ANumberThatIsNotOneIsRefused) {
  for (const char* cell : {"fast", "nan", "inf", "1e999", "12 us", "1.2.3", "12,34,5", "0x10", "#DIV/0!"})
    EXPECT_REJECTED(times(',', {"1", cell}),
                    "line 3: time_us is '" + std::string(cell) + "', which is not a number");
  EXPECT_REJECTED(times(',', {"-1"}), "negative");
  EXPECT_REJECTED(times(',', {"0"}), "time_us is 0");
  EXPECT_REJECTED(read("suite,variant,params,local_sectors\ns,v,,1.34E+11"), "a count needs all its digits");
  EXPECT_REJECTED(read("suite,variant,params,time_us,time_high_us\ns,v,,9,8"), "outside its own interval");
}

TEST(Reader, DamageIsNamedWithItsLine) {
  const std::string header = "suite,variant,params,time_us,cache\n";
  EXPECT_REJECTED(read(" \n"), "empty");
  EXPECT_REJECTED(read(header), "no result rows");
  EXPECT_REJECTED(read("a,b\n1,2\n"), "not a result file");
  EXPECT_REJECTED(read("suite,variant,time_us\n"), "no 'params' column");
  EXPECT_REJECTED(read("suite,variant,params,time_us,TIME_US\n"), "two columns are named 'time_us'");
  EXPECT_REJECTED(read(header + "s,v,,1,cold\ns,w,,1"), "line 3: 4 cells under a header of 5");
  EXPECT_REJECTED(read(header + "s,v,,1,5,cold\n"), "line 2: 6 cells under a header of 5");
  EXPECT_REJECTED(read(header + "s,\"v,,1,cold\n"), "line 2: a quote is never closed");
  EXPECT_REJECTED(read(header + "s,v,,1,cold\n" + header + "s,w,,1,warm\n"), "line 4: cache is 'warm'");
  EXPECT_REJECTED(read("suite,variant,params,status\ns,v,,okay"), "line 2: unknown status 'okay'");
  EXPECT_REJECTED(read("{\"results\": [\n{\"suite\": \"s"), "line 2: the JSON is cut off");
  EXPECT_REJECTED(read("{\"results\": []} {}"), "expected end of input");
  EXPECT_REJECTED(read("{\"x\": " + std::string(100'000, '[')), "nested more than 64 deep");
}

TEST(Reader, ANewerFormatIsRefused) {
  EXPECT_REJECTED(read(R"({"format": 2, "results": {"laid out": "anew"}})"), "use a newer gpumem");
  EXPECT_REJECTED(read("suite,variant,params,format\ns,v,,2"), "use a newer gpumem");
}

TEST(Reader, WhatJsonSaysOfTheRunHoldsForItsRows) {
  const Card card =
      read(R"({"results": [{"suite": "s", "variant": "v"}], "complete": false, "cache": "warm"})");
  EXPECT_FALSE(card.complete);
  EXPECT_EQ(card.cache, "warm");
}

TEST(Reader, CsvAndJsonGiveTheSameKeysForAnyName) {
  Results results;
  for (const char* name : {"=1+1", "'-x", "'quoted", " @at", "a,\"b\";c", "tab\there", "größe"})
    results.rows.push_back({.suite = name, .variant = name, .params = {{"index", "-lane"}}});
  const Card csv = read(report::to_csv(results));
  const Card json = read(report::to_json(results));
  ASSERT_EQ(csv.rows.size(), results.rows.size());
  EXPECT_TRUE(std::ranges::equal(csv.rows, json.rows, {}, &Record::key, &Record::key));
  EXPECT_EQ(std::ranges::count(csv.rows, "=1+1", &Record::variant), 1);
}

}  // namespace
}  // namespace gpumem::compare
