#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <random>

#include "quern/error.h"
#include "quern/read.h"
#include "quern/write.h"
#include "support/files.h"
#include "support/table.h"

namespace quern::test {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

std::string written(const Table& table, const std::string& format,
                    const std::string& name = "out") {
  Context context;
  const std::string path = temp_folder() + "/" + name;
  write(table.rows(context), path, {format});
  return read_file(path);
}

Table every_type() {
  return Table({{"b", ints({1, null}, Type::Bool)},
                {"i", ints({std::numeric_limits<std::int64_t>::min(), null})},
                {"f", floats({0.1, 1e300})},
                {"s", texts({"é", null})},
                {"d", ints({19849, null}, Type::Date)},
                {"t", ints({34'200'250'000'000, 0}, Type::Time)},
                {"ts", ints({86'400'000'000'000, null}, Type::Timestamp)},
                {"at", ints({-1, null}, Type::Instant)},
                {"n", Column(Type::Null, 2)}});
}

TEST(WriteCsv, SpellsEveryType) {
  EXPECT_EQ(written(every_type(), "csv"),
            "b,i,f,s,d,t,ts,at,n\n"
            "true,-9223372036854775808,0.1,é,2024-05-06,09:30:00.25,1970-01-02 00:00:00,"
            "1969-12-31T23:59:59.999999999Z,\n"
            ",,1e+300,,,00:00:00,,,\n");
}

TEST(WriteCsv, QuotesWhatAReaderCouldMistake) {
  const Table table({{"sep=", texts({"", "a b", " a", "a;b", "say \"x\""})},
                     {"a,b", texts({null, "a|b", "a ", "a\tb", "a\r\nb"})}});
  EXPECT_EQ(written(table, "tsv"),
            "\"sep=\"\t\"a,b\"\n\"\"\t\na b\t\"a|b\"\n\" a\"\t\"a \"\n\"a;b\"\t\"a\tb\"\n"
            "\"say \"\"x\"\"\"\t\"a\r\nb\"\n");
}

TEST(WriteCsv, QuotesARowThatEqualsTheHeader) {
  EXPECT_EQ(written(Table({{"word", texts({"a", "word", "b"})}}), "csv"), "word\na\n\"word\"\nb\n");
}

/// Keeps the second column of the rows that one thread passes.
class SecondColumn final : public Sink {
 public:
  std::string prepare(const Schema& /*schema*/) override { return {}; }
  void encode(const Batch& batch, std::string& /*chunk*/) const override {
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      values.push_back(batch[1].is_null(row) ? null
                                             : std::optional<std::string>(batch[1].text(row)));
    }
  }
  void write(std::uint64_t /*offset*/, std::string_view /*bytes*/) override {}
  void commit() override {}

  mutable std::vector<std::optional<std::string>> values;
};

TEST(WriteCsv, RandomTextReadsBackTheSame) {
  const std::vector<std::string> parts = {"a", "bcdefgh", "é",  " ",  ",", ";",
                                          "|", "\t",      "\"", "\n", "\r"};
  std::mt19937 random(1);
  std::vector<std::optional<std::string>> values(5000);
  for (auto& value : values) {
    const std::size_t kinds = 1 + random() % parts.size();
    for (std::size_t length = random() % 12; length > 0; --length) {
      value = value ? *value + parts[random() % kinds] : "";
    }
  }
  const Table table({{"id", Column(Type::Int64, values.size())}, {"note", texts(values)}});
  for (const char* format : {"csv", "tsv"}) {
    const std::string path = temp_file(written(table, format));
    Context context({.threads = 1});
    SecondColumn back;
    write(read(context, {path}), back);
    EXPECT_TRUE(back.values == values) << format;
  }
}

TEST(WriteCsv, NumbersAreSpelledAsFmtDoes) {
  std::mt19937_64 random(2);
  Column wholes(Type::Int64);
  Column decimals(Type::Float64);
  std::string expected = "i,f\n";
  for (int row = 0; row < 100'000; ++row) {
    const std::int64_t whole = static_cast<std::int64_t>(random()) >> (random() % 64);
    double decimal = std::stod(fmt::format("{}e-{}", whole, random() % 14));
    if (row % 10 == 0) {
      decimal = row % 20 == 0 ? std::nextafter(decimal, 0) : -decimal;
    }
    wholes.append_int(whole);
    decimals.append_float(decimal);
    expected += fmt::format("{},{}\n", whole, decimal);
  }
  EXPECT_TRUE(written(Table({{"i", wholes}, {"f", decimals}}), "csv") == expected);
}

TEST(WriteCsv, RowsMayBeWiderThanABlock) {
  std::vector<std::pair<std::string, Column>> columns;
  std::array<std::string, 3> lines;
  for (int i = 0; i < 2000; ++i) {
    columns.emplace_back(fmt::format("c{}", i), ints({i, -i}));
    const char end = i == 1999 ? '\n' : ',';
    lines[0] += fmt::format("c{}{}", i, end);
    lines[1] += fmt::format("{}{}", i, end);
    lines[2] += fmt::format("{}{}", -i, end);
  }
  EXPECT_EQ(written(Table(columns), "csv"), lines[0] + lines[1] + lines[2]);
}

TEST(WriteExcel, NoTextStartsAFormula) {
  const Table table(
      {{"=a", texts({"=1+1", "+1", "-1", "@A", " =1", "\t1", "a;=1", "a\n\"-1", "＝1", "a-b=c"})},
       {"n", ints({-1, 0, 0, 0, 0, 0, 0, 0, 0, 0})}});
  EXPECT_EQ(written(table, "excel"),
            "\xEF\xBB\xBF'=a,n\n'=1+1,-1\n'+1,0\n'-1,0\n'@A,0\n\"' =1\",0\n\"'\t1\",0\n"
            "\"a;'=1\",0\n\"a\n'\"\"-1\",0\n'＝1,0\na-b=c,0\n");
}

TEST(WriteJsonl, SpellsEveryType) {
  EXPECT_EQ(written(every_type(), "jsonl"),
            R"({"b":true,"i":-9223372036854775808,"f":0.1,"s":"é","d":"2024-05-06",)"
            R"("t":"09:30:00.25","ts":"1970-01-02 00:00:00",)"
            R"("at":"1969-12-31T23:59:59.999999999Z","n":null})"
            "\n"
            R"({"b":null,"i":null,"f":1e+300,"s":null,"d":null,"t":"00:00:00","ts":null,)"
            R"("at":null,"n":null})"
            "\n");
}

TEST(WriteJsonl, IsValidForAnyTextAndFloat) {
  const Table table({{"a \"name\" of some length", texts({"\\\n\x01\xFF", "", "plain"})},
                     {"f", floats({infinity, -infinity, 2})}});
  EXPECT_EQ(written(table, "jsonl"), R"({"a \"name\" of some length":"\\\n\u0001\ufffd","f":"inf"}
{"a \"name\" of some length":"","f":"-inf"}
{"a \"name\" of some length":"plain","f":2}
)");
}

TEST(WriteJsonl, RepeatedNamesStayApart) {
  const Table table({{"a", ints({1})}, {"a", ints({2})}, {"a_2", ints({3})}, {"a", ints({4})}});
  EXPECT_EQ(written(table, "jsonl"), "{\"a\":1,\"a_3\":2,\"a_2\":3,\"a_4\":4}\n");
}

TEST(WritePretty, AlignsByDisplayWidthAndRounds) {
  const Table table({{"name", texts({"東京", "e\u0301", "\x1B[1m", "", null})},
                     {"days", ints({5, 12345, null, 0, 1})},
                     {"sum", floats({540.3712, 1200, 1e-9, -723.256, 1e20})},
                     {"noise", floats({0.1 + 0.2, 1, 2.5, null, null})}});
  EXPECT_EQ(written(table, "pretty"),
            "name      days      sum  noise\n"
            "-------  -----  -------  -----\n"
            "東京         5   540.37    0.3\n"
            "e\u0301        12345  1200.00    1.0\n"
            "\\x1b[1m           1e-09    2.5\n"
            "\"\"           0  -723.26\n"
            "             1    1e+20\n");
}

TEST(WritePretty, RowsAfterTheSampleAreNeverCut) {
  std::vector<std::optional<std::string>> names(1000, "a");
  std::vector<std::optional<double>> values(1000, 1);
  std::string expected = "s  f\n-  -\n";
  for (int row = 0; row < 1000; ++row) {
    expected += "a  1\n";
  }
  names.emplace_back("longer");
  values.emplace_back(2.5);
  EXPECT_EQ(written(Table({{"s", texts(names)}, {"f", floats(values)}}), "pretty"),
            expected + "longer  2.5\n");
}

TEST(WriteFormats, NoRowsIsAValidOutput) {
  const Table table({{"a", ints({})}, {"b", floats({})}});
  EXPECT_EQ(written(table, "csv"), "a,b\n");
  EXPECT_EQ(written(table, "jsonl"), "");
  EXPECT_EQ(written(table, "pretty"), "a  b\n-  -\n");
}

TEST(WriteFormats, FollowTheExtensionUnlessOneIsNamed) {
  const Table table({{"a", ints({1})}, {"b", ints({2})}});
  EXPECT_EQ(written(table, "", "x.TSV"), "a\tb\n1\t2\n");
  EXPECT_EQ(written(table, "", "x.1.jsonl"), "{\"a\":1,\"b\":2}\n");
  EXPECT_EQ(written(table, "", ".hidden"), "a,b\n1,2\n");
  EXPECT_EQ(written(table, "csv", "x.dat"), "a,b\n1,2\n");
}

TEST(WriteFormats, AnUnknownOneIsAUsageError) {
  EXPECT_NO_THROW(check_output("v1.2/out.gz", {}));
  for (const auto& [path, format] : {std::pair{"x.xml", ""}, {"x.text.gz", ""}, {"-", "xml"}}) {
    try {
      check_output(path, {format});
      ADD_FAILURE() << path;
    } catch (const Error& error) {
      EXPECT_EQ(error.kind(), Error::Kind::Usage);
      EXPECT_TRUE(std::string(error.what()).find("`output_format`") != std::string::npos);
    }
  }
}

}  // namespace
}  // namespace quern::test
