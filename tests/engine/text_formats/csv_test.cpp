#include "formats/text/text_file.h"
#include "tests/engine/text_formats/reading.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

struct Case {
  std::string contents;
  std::string parameters;
  std::string expected;
};

Reading csv(std::string_view contents, const std::string& parameters = {}) {
  return {"csv", contents, parameters};
}

}  // namespace

class CsvTest : public QObject {
  Q_OBJECT

 private slots:
  void reads_files_as_people_save_them() {
    const char* clean = "id,city,score\n1,Zürich,-0.75\n2,São Paulo,3\n";
    const std::vector<Case> cases{
        {clean},
        {"id,city,score\n1,Zürich,-0.75\nID,City,Score\n2,São Paulo,3\n"},
        {"\xef\xbb\xbfid,city,score\r\n1,Zürich,-0.75\r\n2,São Paulo,3"},
        {"id,city,score\r1,Zürich,-0.75\r2,São Paulo,3\r"},
        {"id,city,score\r\r\n1,Zürich,-0.75\n2,São Paulo,3\r\n\x1a"},
        {"id;city;score\n1;Zürich;-0,75\n2;São Paulo;3\n"},
        {"id;city;score\n1;Zürich;-0.75\n2;São Paulo;3\n"},
        {"id\tcity\tscore\n1\tZürich\t-7.5E-1\n2\tSão Paulo\t+3\n"},
        {"id|city|score\n1|Zürich|−0.75\n2|São Paulo|3.\n"},
        {"sep=:\r\nid:city:score\n1:Zürich:-.75\n2:São Paulo:3\n"},
        {"\"id\", \"city\", \"score\"\n\"1\", \"Zürich\" , \"-0.75\"\n\"\",\"\",\"\"\n\"2\",\"São "
         "Paulo\",\"3\"\n"},
        {"id , city, score \n 1, Zürich , -0.75 \n   \n2,  São Paulo,3\n,,\n"},
        {"id,city,score,\n1,Zürich,-0.75,\n2,São Paulo,3,\n"},
        {"id,city,score\n1,Zürich,-0.75,,\n2,São Paulo,3,\n"},
        {"Scores\n\nid,city,score\n\n1,Zürich,-0.75\n2,São Paulo,3\n"},
        {"Scores,,\n,,\nid,city,score\n1,Zürich,-0.75\n2,São Paulo,3\n"},
        {"Scores, March\nid;city;score\n1;Zürich;-0,75\n2;São Paulo;3\n"},
        {"# a\n# b\n# c\n# d\n# one, two, three\nid,city,score\n1,Zürich,-0.75\n2,São Paulo,3\n"},
        {"a,b,c\nid,city,score\n1,Zürich,-0.75\n2,São Paulo,3\n", "header_line: 2"},
        {"1;Zürich;-0,75\n2;São Paulo;3\n", "names: [id, city, score]"},
        {"ID,City,Score\n1,Zürich,-0.75\n2,São Paulo,3\n", "names: [id, city, score]"},
        {"a,b,c\n1,Zürich,-0.75\n2,São Paulo,3\n", "names: [id, city, score], header_line: 1"},
        {"SCORE,Note,City,Id\n-0.75,,Zürich,1\n3,,São Paulo,2\n", "columns: [id, city, score]"},
        {"id   city  score\n 1 Zürich -0.75 \n 2 'São Paulo'   3\n", "delimiter: space, quote: \"'\""},
        {"id,city,score\n1,Zürich,\"-0,75\"\n2,São Paulo,3\n", "decimal: comma"},
        {"id,city,score\n1,Z\xfcrich,-0.75\n2,S\xe3o Paulo,3\n", "encoding: Latin-1"},
        {as_utf16(clean, false, true)},
        {as_utf16(clean, true, true)},
        {as_utf16(clean, false, false), "encoding: utf-16-le"}};
    for (const Case& each : cases) {
      const Reading reading = csv(each.contents, each.parameters);
      COMPARE_TEXT(reading.error + reading.log + reading.rows + each.contents,
                   "id=1 city=Zürich score=-0.75 | id=2 city=São Paulo score=3" + each.contents);
      COMPARE_TEXT(reading.signature, "id: int64, city: bytes, score: float32");
    }
  }

  void reads_cells() {
    const std::vector<Case> cases{
        {"a,b\n\"x,\"\"y\"\"\r\nz\",\" \"\n", "", "a=x,\"y\"\r\nz b= "},
        {"a,b\n5\" pipe,it\"s\n", "", "a=5\" pipe b=it\"s"},
        {"a\tb\n\"x\t1\n", "quote: none", "a=\"x b=1"},
        {"\"a\nb\",c\n1,2\n", "", "a\nb=1 c=2"},
        {",v\n0,5\n", "", "column_1=0 v=5"},
        {"Title\n\nx\n1\n2\n", "", "x=1 | x=2"},
        {"x\na|b\nc\nd\n", "", "x=a|b | x=c | x=d"},
        {"a,b\nx,1|2|3|4\ny,5|6|7|8\nz,9|1|2|3\n", "", "a=x b=1|2|3|4 | a=y b=5|6|7|8 | a=z b=9|1|2|3"},
        {"id;weight, kg\n1;0,5\n2;1,5\n", "", "id=1 weight, kg=0.5 | id=2 weight, kg=1.5"},
        {"price, eur;weight, kg\n1,5;2,5\n", "", "price, eur=1.5 weight, kg=2.5"},
        {"a,b,\n1,2,3\n4,5,6\n", "", "a=1 b=2 column_3=3 | a=4 b=5 column_3=6"},
        {"full name\nAda Byron\nAlan Turing\n", "", "full name=Ada Byron | full name=Alan Turing"},
        {"a,b\n123456789,16777216.5\n", "", "a=123456789 b=16777216.5"},
        {"a,b,c\n1,2,\n3,4,\n", "", "a=1 b=2 c= | a=3 b=4 c="},
        {"x\n1\n\"\"\n\n2\n", "defaults: 7", "x=1 | x=7 | x=2"},
        {"n,t\nNA,NA\n2,b\n,\n3,\n", "defaults: 0", "n=0 t=NA | n=2 t=b | n=3 t="},
        {"n,t\n-999,?\n?,b\n1,c\n", "missing: ['?', -999], defaults: {N: .nan, t: none}",
         "n=nan t=none | n=nan t=b | n=1 t=c"},
        {"a,b\nTRUE,12.0\nno,1e2\n", "types: {a: bool, b: uint8}", "a=true b=12 | a=false b=100"},
        {"a,b\n007,0.5\n", "types: {a: int16, b: float16}", "a=7 b=0.5"},
        {"a,b\n\"1,234.5\",\"12,000\"\n", "decimal: point", "a=1234.5 b=12000"},
        {"a;b\n1.234,5;12\u00a0000\n", "decimal: comma", "a=1234.5 b=12000"},
        {"a\n1\n", "columns: [b, a], defaults: {b: 2.5}", "b=2.5 a=1"},
        {"a,a,b\n1,2,3\n", "columns: [b]", "b=3"},
        {"a\nx\xff\n", "encoding: none", "a=x\xff"},
        {"a\tb\n x \t 1 \n \t2\n", "", "a= x  b=1 | a=  b=2"},
        {"a\tb\n1\t\"x\ny\"\n", "", "a=1 b=x\ny"},
        {"a\tb\nr1\t1\t2\nr2\t3\t4\n", "", "column_1=r1 a=1 b=2 | column_1=r2 a=3 b=4"},
        {"\"a\",\"b\"\n\"1\",1,2\n\"2\",3,4\n", "columns: [a, b]", "a=1 b=2 | a=3 b=4"},
        {"a\tb\nr\tx\ty\ns\tz\tw\n", "columns: [b]", "b=y | b=w"},
        {"place,2019,2020\nx,1,2\ny,2019,4\n", "", "place=x 2019=1 2020=2 | place=y 2019=2019 2020=4"},
        {"0,1,2\n0.5,1.5,2.5\n", "", "0=0.5 1=1.5 2=2.5"},
        {"7,3\n1,2\n", "header_line: 1", "7=1 3=2"},
        {"a,b\n", "", ""}};
    for (const Case& each : cases) {
      const Reading reading = csv(each.contents, each.parameters);
      COMPARE_TEXT(reading.error + reading.log + reading.rows, each.expected);
    }
  }

  void infers_the_same_wherever_a_value_stands() {
    for (const auto& [odd, type] : {std::pair{"1.5", "float32"},
                                    {"0.100000001", "float32"},
                                    {"1e20", "float32"},
                                    {"7.123456", "float32"},
                                    {"151.209301", "float64"},
                                    {"48100001.0", "float64"},
                                    {"4e-61", "float64"},
                                    {"1e300", "float64"},
                                    {"00123", "bytes"},
                                    {"\"00123\"", "bytes"},
                                    {"x", "bytes"},
                                    {"inf", "float32"},
                                    {"9223372036854775807", "int64"},
                                    {"9223372036854775808", "bytes"}}) {
      for (const int place : {0, 200'000, 399'999}) {
        std::string contents = "x\n";
        for (int row = 0; row < 400'000; ++row) (contents += row == place ? odd : "1234") += '\n';
        const Scratch scratch;
        scratch.write("a.csv", contents);
        const Trial trial("  s: {type: csv, path: a.csv}\n", {.run = {.limit = 1}, .folder = scratch.path()});
        COMPARE_TEXT(to_string(*trial.elements.at(0).signature), std::string("x: ") + type);
      }
    }
  }

  void names_the_cause() {
    const std::vector<Case> cases{
        {"id,score\n1,2.5\n\n2,\n", "", "data line 4: score has no value. Give it one in defaults"},
        {"a,b\n\"x\ny\",2\n3,4,5\n", "", "line 4: the row `3,4,5` has 3 cells"},
        {"a,b\n1,2\n3\n", "", "line 3: the row `3` has 1 cell"},
        {"a,b\n1\n2,3\n4,5\n", "", "line 2: the row `1` has 1 cell"},
        {"a,b\n1,1,2\n2,3,4\n", "", "line 2: the row `1,1,2` has 3 cells"},
        {"a\tb\n\"x\t1\ny\t2\nz\"\t3\n", "", "swallow the rows below it"},
        {"5.1,3.5,setosa\n4.9,3.0,virginica\n", "", "give names"},
        {"1,1,0\n2,7,1\n", "", "give names"},
        {"2019,5\n2020,6\n", "", "give names"},
        {"x.jpg,cat\ny.jpg,dog\n", "", "give names"},
        {"good film,pos\nbad,neg\nfine,pos\n", "", "give names"},
        {"x\n1,5\n2,5\n", "", "line 2: the row `1,5` has 2 cells"},
        {"a,b\n1,\"x\n2,y\n", "", "line 2: in the row `1,\"x`, a quote never closes"},
        {"a,b\n1,\"x\"y\n", "", "text follows a closing quote"},
        {"a,b\n1,Z\xfcrich\n", "", "in b is not UTF-8. Set encoding"},
        {"a,\xe9\n1,2\n", "", "the header is not UTF-8"},
        {"a\nb\x81\n", "encoding: windows-1252", "in a is not windows-1252"},
        {as_utf16("a,b\n", false, false), "", "Set encoding: utf-16le"},
        {"\xd0\xcf\x11\xe0xyz", "", "Excel workbook"},
        {"\n\n", "", "is empty"},
        {"a,a\n1,2\n", "", "more than one column called a"},
        {"a;b\n1.234;0,5\n", "", "line 2: `1.234` in a may have a decimal mark or a thousands mark"},
        {"a;b\n1,234;x\n0.5;y\n", "", "Set decimal"},
        {"a\n300\n", "types: uint8", "`300` in a does not fit in uint8"},
        {"a\n1e300\n", "types: float32", "does not fit in float32"},
        {"a\n1.5\n", "types: int64", "is not a whole number"},
        {"a\nx\n", "types: int64", "is not a number"},
        {"score\n1\n", "columns: [scor]", "Did you mean score?"},
        {"score\n1\n", "types: {scor: int32}", "Did you mean score?"},
        {"a\n1\n", "defaults: {a: many}", "the default of a, `many`, is not a number"},
        {"a\n1\n", "types: string", "Text is bytes"},
        {"a\n1\n", "types: 'float32[2]'", "a cell holds one value"},
        {"a\n1\n", "delimiter: '::'", "one ASCII character"},
        {"a\n1\n", "encoding: klingon", "no encoding called"},
        {"a\n1\n", "header_line: 9", "too few lines"}};
    for (const Case& each : cases) VERIFY_CONTAINS(csv(each.contents, each.parameters).error, each.expected);
  }

  void warns_of_its_guesses() {
    const std::vector<Case> cases{
        {"x\n1\n#DIV/0!\n3\n", "types: bytes", "line 3 has `#DIV/0!`"},
        {"a,b\n$2.5,x\n$3,y\n", "types: bytes", "line 2 has `$2.5`. Remove the signs"},
        {"a;b\n12,5 %;x\n", "types: bytes", "Remove the signs"},
        {"a;b\n1.234;2\n5;3\n", "decimal: comma", "may part thousands"},
        {"a b\n1 2\n3 4\n", "delimiter: space", "Set delimiter: space"},
        {"a\n1\na\n3\n", "types: bytes", "repeats the header"},
        {"Sales, March\na,b\n1,2\n", "header_line: 2", "set header_line"},
        {"x\n\"1,234.5\"\n", "decimal: point", "set decimal"},
        {"text\nwell, yes\nno, never\n", "header_line: 1, delimiter: tab", "line 1 for a title"},
        {"Source,survey\na,b,c\n1,2,3\n", "header_line: 2", "line 1 for a title"}};
    for (const Case& each : cases) {
      VERIFY_CONTAINS(csv(each.contents).log, each.expected);
      const Reading settled = csv(each.contents, each.parameters);
      COMPARE_TEXT(settled.error + settled.log, "");
    }
  }

  void skips_a_bad_row_alone() {
    const Reading reading = csv("a,b\n1,x\n,y\nbad,row,here\n4,\"open\n5,z\n", "on_error: skip");
    COMPARE_TEXT(reading.rows, "a=1 b=x | a=5 b=z");
    QCOMPARE(reading.skipped, 3);
  }

  void a_stray_quote_costs_only_its_row() {
    // Far enough apart, the two quotes fall into different blocks.
    for (const int between : {1, 100'000}) {
      std::string contents = "a,b\n0,\"open\n";
      for (int row = 0; row < between; ++row) contents += "1,x\n";
      const Scratch scratch;
      scratch.write("a.csv", contents + "2,\"y\nz\"\n3,w\n");
      const Trial trial("  s: {type: csv, path: a.csv, on_error: skip}\n", {.folder = scratch.path()});
      Numbers expected(between, 1);
      expected.insert(expected.end(), {2, 3});
      QVERIFY(trial.numbers("a") == expected);
      QCOMPARE(trial.node("s").skipped, 1);
      VERIFY_CONTAINS(csv(contents + "2,\"y\"\n").error,
                      "line 2: in the row `0,\"open`, a quote never closes");
    }
  }

  void matches_columns_across_files() {
    const Scratch scratch;
    scratch.write("1.csv", "id,score\n1,2\n");
    scratch.write("2.csv", "Score;extra;ID\r\n0,5;x;2\r\n");
    scratch.write("3.csv", "id\n3\n");
    const auto read = [&](const char* more) {
      return Trial(fmt::format("  s: {{type: csv, path: '*.csv', {}}}\n", more), {.folder = scratch.path()});
    };
    COMPARE_TEXT(shown_rows(read("")), "id=1 score=2 | id=2 score=0.5");
    VERIFY_CONTAINS(read("").error, "3.csv has no column score");
    COMPARE_TEXT(shown_rows(read("defaults: {score: -1}")), "id=1 score=2 | id=2 score=0.5 | id=3 score=-1");
    scratch.write("4.csv", "4,5\n6,7\n");
    VERIFY_CONTAINS(read("defaults: {id: 0, score: 0}").error, "4.csv has none of the columns");
  }

  void passes_over_empty_parts() {
    const Scratch scratch;
    scratch.write("1.csv", "");
    scratch.write("2.csv", "a\n1\n");
    scratch.write("3.csv", "\n");
    const Trial trial("  s: {type: csv, path: '*.csv'}\n", {.folder = scratch.path()});
    COMPARE_TEXT(trial.error + shown_rows(trial), "a=1");
    const Trial items(
        "  f: {type: list_files, pattern: '*.csv'}\n  s: {type: csv, path: '${item.path}'}\n"
        "  i: {type: interleave, input: f, each: s}\n  m: {type: map, input: i, fn: 'lambda a: {\"b\": "
        "a}'}\n",
        {.folder = scratch.path()});
    COMPARE_TEXT(items.error + shown_rows(items), "b=1");
  }

  void an_unread_column_cannot_fail() {
    const Scratch scratch;
    scratch.write("a.csv", "n;gap;mark;twice;twice;said\n1;;1.234;1;2;\"a\" b\n2;5;0,5;3;4;\xff\n");
    const auto read = [&](const char* name) {
      return Trial(fmt::format("  s: {{type: csv, path: a.csv}}\n"
                               "  m: {{type: map, input: s, fn: 'lambda {0}: {{\"x\": {0}}}'}}\n",
                               name),
                   {.folder = scratch.path()});
    };
    COMPARE_TEXT(shown_rows(read("n")), "x=1 | x=2");
    VERIFY_CONTAINS(read("gap").error, "gap has no value");
    VERIFY_CONTAINS(read("mark").error, "Set decimal");
    VERIFY_CONTAINS(read("twice").error, "more than one column");
    VERIFY_CONTAINS(read("said").error, "text follows a closing quote");
  }

  void has_limits() {
    std::string header = "c";
    for (int column = 1; column < 65'536; ++column) header += fmt::format(",c{}", column);
    std::string row = "1";
    for (int column = 1; column < 65'536; ++column) row += ",2";
    COMPARE_TEXT(csv(header + '\n' + row, "columns: [c65535, c]").rows, "c65535=2 c=1");
    VERIFY_CONTAINS(csv(header + ",more\n").error, "the limit is 65,536");

    const Reading reading =
        csv("a\n1\n2\n3\n4\n5\n6\n7\n8\n" + std::string(kMaxTextRecordBytes, 'x') + "\n", "types: bytes");
    VERIFY_CONTAINS(reading.rows, "a=8");
    VERIFY_CONTAINS(reading.error, "line 10: the record is too long");
  }
};

HEADRACE_SUITE(CsvTest);
#include "csv_test.moc"
