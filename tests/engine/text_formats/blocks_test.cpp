#include <bit>
#include <cmath>
#include <random>

#include "core/text.h"
#include "formats/text/csv/csv_format.h"
#include "formats/text/csv/csv_grid.h"
#include "formats/text/text_formats.h"
#include "tests/engine/text_formats/reading.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

using Random = std::mt19937_64;
using Rows = std::vector<std::string>;
using MakeFormat = std::function<std::shared_ptr<RecordFormat>(const TableFiles&, const TextOptions&)>;

Random seeded(uint64_t seed) { return Random(seed); }

std::string any_of(Random& random, std::initializer_list<std::string_view> choices) {
  return std::string(choices.begin()[random() % choices.size()]);
}

std::string jumble(Random& random, std::initializer_list<std::string_view> pieces, size_t most) {
  std::string text;
  for (size_t count = random() % most; count > 0; --count) text += any_of(random, pieces);
  return text;
}

void append_rows(const RecordBlock& block, Rows& rows) {
  for (const Chunk& chunk : block.parse()) {
    for (int64_t row = 0; row < chunk.size; ++row)
      rows.push_back(chunk.origins.name(row) + ' ' + show(chunk, row));
  }
}

// Blocks are surveyed last first, as threads may well do.
TableFiles one_file(const std::string& path) {
  return {.paths = {path}, .scan = [path](const std::shared_ptr<const RecordFormat>& format) {
            std::vector<RecordBlock> blocks;
            for (const auto file = format->open(path); auto block = file->next_block();)
              blocks.push_back(std::move(*block));
            for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) block->parse();
            return false;  // so that it is not remembered
          }};
}

// All that a format says of a file. Where `random` says so, it goes on from a block's cursor in a fresh pass.
Rows outcome(const MakeFormat& make, const std::string& path, size_t block_bytes, Random* random = nullptr) {
  Rows rows;
  try {
    const auto format = make(one_file(path), {.block_bytes = block_bytes});
    rows.push_back(to_string(*format->signature));
    for (const Problem& warning : format->warnings) rows.push_back(warning.message);
    for (auto file = format->open(path); auto block = file->next_block();) {
      if (random != nullptr && (*random)() % 8 == 0) {
        file = format->open(path);
        if (!file->go_to(block->cursor)) rows.emplace_back("refused its own cursor");
        block = file->next_block();
      }
      append_rows(block.value(), rows);
    }
  } catch (const Error& error) {
    rows.emplace_back(error.what());
  }
  return rows;
}

void compare_block_sizes(const MakeFormat& make, const std::string& contents, Random& random) {
  const Scratch scratch;
  const std::string path =
      scratch.write("data", random() % 4 == 0 ? as_utf16(contents.c_str(), false, true) : contents);
  const std::string whole = join(outcome(make, path, kBlockBytes), "\n");
  for (const size_t block_bytes : {size_t{1}, 2 + random() % 8, 10 + random() % 90})
    COMPARE_TEXT(join(outcome(make, path, block_bytes, &random), "\n"), whole);
}

const MakeFormat kCsv = [](const TableFiles& files, const TextOptions& text) {
  return csv_format(files, {.text = text}, {});
};

}  // namespace

class BlocksTest : public QObject {
  Q_OBJECT

 private slots:
  void csv_gives_back_what_was_written() {
    Random random = seeded(1);
    for (int round = 0; round < 150; ++round) {
      const Scratch scratch;
      const std::string path = scratch.path("data");
      const std::string delimiter = any_of(random, {",", ";", "\t", ", "});
      std::string contents = fmt::format("n{0}t{0}u\n", delimiter);
      Rows expected{"n: int64, t: bytes, u: bytes"};
      for (int row = 0; row < 20; ++row) {
        const int64_t line = 1 + count_line_ends(contents, LineEnds::Any);
        const auto number = static_cast<int64_t>(random()) >> (random() % 64);
        // Between tabs, tabs on both sides of a line break would look like rows that a quote swallows.
        const char* tab = delimiter == "\t" ? "" : "\t";
        const std::string quoted =
            row == 0 ? "a" : jumble(random, {"a", "é", " ", ",", ";", tab, "\"", "\n", "\r\n", "\r"}, 6);
        const std::string bare = 'u' + jumble(random, {"a", "\"", "é"}, 12);
        std::string escaped;
        for (const char letter : quoted) escaped.append(letter == '"' ? 2 : 1, letter);
        contents += fmt::format("{1}{0}\"{2}\"{0}{3}{4}", delimiter, number, escaped, bare,
                                any_of(random, {"\n", "\r\n", "\r", "\n\n"}));
        expected.push_back(fmt::format("{} line {} n={} t={} u={}", path, line, number, quoted, bare));
      }
      scratch.write("data", contents);
      COMPARE_TEXT(join(outcome(kCsv, path, 1 + random() % 200, &random), "\n"), join(expected, "\n"));
    }
  }

  void blocks_never_show_in_damaged_csv() {
    Random random = seeded(2);
    for (int round = 0; round < 600 && !QTest::currentTestFailed(); ++round) {
      const std::string body = jumble(random,
                                      {"1", "2.5", "0", "x", "-", ",", ",", ";", "\"", "\"\"", " ", "\n",
                                       "\n", "\r", "\r\n", "1,2\n", "NA"},
                                      80);
      compare_block_sizes(kCsv, any_of(random, {"a,b\n", "a;b\n", "a\n", ""}) + body, random);
    }
  }

  void splitting_a_row_gives_the_cells_that_reading_it_does() {
    Random random = seeded(6);
    int whole_rows = 0;
    for (int round = 0; round < 20'000; ++round) {
      CsvDialect dialect{.delimiter = any_of(random, {",", ",", " ", "\t"}).front(),
                         .keeps_spaces = random() % 4 == 0};
      std::string text = "a";
      if (round % 2 == 0) {
        text += jumble(random, {"abc", "1", ",", ",", ",", "\t", " ", "\"", "\"\"", ",\"", "\r\n"}, 60);
      } else {
        for (size_t cells = random() % 40; cells > 0; --cells)
          text += dialect.delimiter +
                  any_of(random, {"", "12", " x ", "\"\"", "\"a,\"\"b\"", "\"\"\"\"", "\"q\""});
      }
      text += '\n';
      const std::string padded = text + std::string(64, ',');
      const std::string_view row(padded.data(), text.size());
      CsvScanner reading(row, dialect);
      reading.next_row();
      std::vector<std::string> cells;
      while (reading.in_row()) cells.emplace_back(reading.next_cell());

      dialect.width = cells.size();
      const auto owner = Bytes(row);
      const TextBlock block{owner, 1, count_line_ends(row, LineEnds::Any)};
      CsvGrid grid(block, dialect, std::vector<bool>(cells.size(), true));
      QVERIFY(grid.advance());
      const bool is_whole = grid.rows() > 0 && grid.line_of(0) == 1;
      if (dialect.delimiter != '\t')
        QVERIFY2(is_whole == (reading.flaw() == CsvScanner::Flaw::None), text.c_str());
      whole_rows += is_whole ? 1 : 0;
      for (size_t column = 0; is_whole && column < cells.size(); ++column)
        QVERIFY2(grid.value_of(grid.column(column)[0]) == cells[column], text.c_str());
    }
    QVERIFY(whole_rows > 10'000);
  }

  void blocks_never_show_in_lines() {
    Random random = seeded(3);
    for (int round = 0; round < 200 && !QTest::currentTestFailed(); ++round) {
      compare_block_sizes(
          [](const TableFiles& /*files*/, const TextOptions& text) { return lines_format(text); },
          round % 4 == 0 ? jumble(random, {"a", "\r"}, 60)
                         : jumble(random, {"a", "é", "😀", "\n", "\r", "\r\n"}, 60),
          random);
    }
  }

  void blocks_never_show_in_json() {
    Random random = seeded(4);
    const auto value = [&] {
      return any_of(random, {"1",
                             "2",
                             "0.5",
                             "null",
                             "true",
                             "NaN",
                             "\"x\"",
                             "\"1\"",
                             "[]",
                             "[1]",
                             "[1,null]",
                             "[[1],[2]]",
                             "[[],[]]",
                             "[[1],[]]",
                             "{}",
                             "{\"b\":1}",
                             "[{\"b\":1},{\"b\":2}]",
                             "[{\"b\":[]},{\"c\":2}]",
                             "{",
                             ""});
    };
    for (int round = 0; round < 400 && !QTest::currentTestFailed(); ++round) {
      std::string contents;
      for (size_t lines = 1 + random() % 6; lines > 0; --lines) {
        contents += "{\"" + any_of(random, {"a", "a", "a_b"}) + "\":" + value();
        if (random() % 2 == 0) contents += ",\"c\":" + value();
        contents += '}' + any_of(random, {"\n", "\r\n", "\n\n"});
      }
      if (round % 3 == 0) {
        for (size_t at = 0; (at = contents.find("\n{", at)) != std::string::npos;) contents[at] = ',';
        contents = fmt::format("[{}]", contents);
      }
      ColumnOptions columns;
      if (round % 2 == 0) columns.defaults.all = StatedDefault{{"0"}, false, DType::Int64};
      compare_block_sizes([&](const TableFiles& files,
                              const TextOptions& text) { return jsonl_format(files, text, columns); },
                          contents, random);
    }
  }

  // A block of one line is read record by record, and a longer one by column if it is regular.
  void flat_tables_read_the_same_by_column() {
    Random random = seeded(7);
    const std::vector<std::vector<std::string>> kinds{
        {"1", "-20", "0", "123456789012", "9223372036854775807"},
        {"0.5", "-1.25", "3", "1e3", "0.123456789012"},
        {"true", "false"},
        {"\"x\"", "\"\"", "\"12\"", "\"a text of more than sixteen letters\"", "\"\\u00e9\\\"\\n\""}};
    for (int round = 0; round < 300 && !QTest::currentTestFailed(); ++round) {
      const size_t first = random() % kinds.size();
      const size_t second = random() % kinds.size();
      const auto value = [&](size_t kind) {
        if (random() % 60 > 0) return kinds[kind][random() % kinds[kind].size()];
        return any_of(random, {"null", "NaN", "01", "x", "[1", "[1]", "{}", "", "1 ", "\"\\q\"", "\"\xff\"",
                               "\"", "1,2", "99999999999999999999"});
      };
      const std::string end = any_of(random, {"\n", "\r\n"});
      const std::string key = any_of(random, {"b", "a_b", "a", "a key of more than sixteen letters"});
      std::string json;
      std::string csv = "a,b" + end;
      for (size_t lines = 2 + random() % 12; lines > 0; --lines) {
        json += fmt::format("{{\"a\": {}, \"{}\":{}}}{}", value(first), key, value(second), end);
        csv += random() % 30 > 0 ? fmt::format("{},{}{}", value(first), value(second), end)
                                 : any_of(random, {",", "a,b", "", " 1,2", "1"}) + end;
      }
      ColumnOptions columns;
      if (round % 2 == 0) columns.defaults.all = StatedDefault{{"0"}, false, DType::Int64};
      if (round % 5 == 0) columns.columns = {"a"};
      compare_block_sizes([&](const TableFiles& files,
                              const TextOptions& text) { return jsonl_format(files, text, columns); },
                          json, random);
      compare_block_sizes(kCsv, csv, random);
    }
  }

  void plain_numbers_are_rounded_as_the_c_library_does() {
    Random random = seeded(5);
    int quick = 0;
    for (int round = 0; round < 200'000; ++round) {
      // Half of them lie as near as their digits allow to a tie between two floats.
      const float below =
          std::ldexp(static_cast<float>(random() % (1 << 24)), -static_cast<int>(random() % 30));
      const double value = round % 2 == 0 ? below : (double{below} + std::nextafter(below, INFINITY)) / 2;
      const std::string text = fmt::format("{:.{}f}", round % 3 == 0 ? -value : value, random() % 18);
      const std::string padded = text + ",        ";
      PlainNumber number;
      if (!number.scan(padded.data(), '.', '.')) continue;
      QCOMPARE(static_cast<size_t>(number.end - padded.data()), text.size());
      QVERIFY(classify_number(number, padded.data(), NumberStyle::Either) ==
              classify_number(text, NumberStyle::Either));
      if (float restrict_to = 0; number.to(restrict_to)) {
        ++quick;
        QVERIFY2(std::bit_cast<uint32_t>(restrict_to) ==
                     std::bit_cast<uint32_t>(std::strtof(text.c_str(), nullptr)),
                 text.c_str());
      }
      if (double wide = 0; number.to(wide))
        QVERIFY2(wide == std::strtod(text.c_str(), nullptr), text.c_str());
    }
    QVERIFY(quick > 100'000);
  }

  void a_large_table_is_sampled() {
    // The odd value lies between the pieces, and each row has a line that would fit if it were not in quotes.
    constexpr int kFiles = 64;
    constexpr int kRows = 200'000;
    std::string contents = "n,x,last,t\n";
    for (int row = 0; row < kRows; ++row)
      contents += fmt::format("{},0.5,{},\"x\na,b,c,d\ny\"\n", row == kRows / 6 ? "007" : "7",
                              row == kRows - 1 ? "z" : "1");
    const Scratch scratch;
    TableFiles files = one_file(scratch.write("data", contents));
    files.paths.resize(kFiles, files.paths.front());
    files.most_surveyed = 1 << 20;
    const auto format = csv_format(files, {}, {});
    COMPARE_TEXT(to_string(*format->signature), "n: int64, x: float64, last: bytes, t: bytes");
    QVERIFY(!format->count);
    Rows rows;
    for (const auto file = format->open(files.paths.front()); auto block = file->next_block();)
      append_rows(*block, rows);
    QVERIFY(rows.at(kRows / 6).find("Say in types") != std::string::npos);
  }

  void a_survey_is_remembered_until_a_file_changes() {
    const Scratch scratch;
    TableFiles files = one_file(scratch.write("data", "a,b\n1,2\n"));
    int scans = 0;
    files.scan = [&scans, scan = files.scan](const auto& format) {
      ++scans;
      scan(format);
      return true;
    };
    csv_format(files, {}, {.types = {.all = TensorType{DType::Int32}}});
    QCOMPARE(scans, 0);
    QCOMPARE(csv_format(files, {}, {})->count.value(), 1);
    COMPARE_TEXT(to_string(*csv_format(files, {}, {.columns = {"b"}})->signature), "b: int64");
    QCOMPARE(scans, 1);
    scratch.write("data", "a,b\n1,2.5\n");
    COMPARE_TEXT(to_string(*csv_format(files, {}, {.columns = {"b"}})->signature), "b: float32");
    QCOMPARE(scans, 2);
  }
};

HEADRACE_SUITE(BlocksTest);
#include "blocks_test.moc"
