#include <algorithm>

#include "tests/engine/text_formats/reading.h"

using namespace headrace::testing;

namespace {

// With ' for ", which keeps the cases readable.
Reading jsonl(std::string contents, const std::string& parameters = {}) {
  std::ranges::replace(contents, '\'', '"');
  return {"jsonl", contents, parameters};
}

}  // namespace

class LinesTest : public QObject {
  Q_OBJECT

 private slots:
  void text_keeps_every_line() {
    for (const std::string& contents : std::vector<std::string>{
             "é \n\nb\n", "\xef\xbb\xbfé \r\n\r\nb", "é \r\rb\r", as_utf16("é \r\n\nb", false, true)}) {
      const Reading reading("text_lines", contents);
      COMPARE_TEXT(reading.error + reading.log + reading.rows, "line=é  | line= | line=b");
    }
    COMPARE_TEXT(Reading("text_lines", "a\rb\nc\n").rows, "line=a\rb | line=c");
    const Reading empty("text_lines", "");
    COMPARE_TEXT(empty.error + empty.rows, "");
  }

  void text_that_is_not_utf8_is_kept_with_a_warning() {
    const Reading reading("text_lines", "\xe9\n");
    COMPARE_TEXT(reading.rows, "line=\xe9");
    VERIFY_CONTAINS(reading.log, "is not UTF-8");
    COMPARE_TEXT(Reading("text_lines", "\xe9\n", "encoding: none").log, "");
    COMPARE_TEXT(Reading("text_lines", "\xe9\n", "encoding: cp1252").rows, "line=é");
  }

  void undecodable_bytes_cost_only_their_record() {
    std::string half_a_pair = as_utf16("a\n?\nb\n", false, true);
    half_a_pair[7] = '\xd8';
    for (const auto& [contents, encoding] : std::vector<std::pair<std::string, std::string>>{
             {"a\n\x81\nb\n", "cp1252"}, {"a\n\x93\nb\n", "shift_jis"}, {half_a_pair, "utf-16le"}}) {
      const Reading reading("text_lines", contents, "on_error: skip, encoding: " + encoding);
      COMPARE_TEXT(reading.rows, "line=a | line=b");
      const Reading stopped("text_lines", contents, "encoding: " + encoding);
      VERIFY_CONTAINS(stopped.error, "data line 2: ");
      VERIFY_CONTAINS(stopped.error, "is not " + encoding);
    }
    VERIFY_CONTAINS(Reading("text_lines", "a\n\x93", "encoding: shift_jis").error, "data line 2: ");
    const std::string skipping = "encoding: cp1252, on_error: skip";
    COMPARE_TEXT(Reading("csv", "t\n\x81\n\xe9\n", skipping).rows, "t=é");
    const std::string json = "{'t': '\x81'}\n{'t': '\xe9'}\n";
    COMPARE_TEXT(jsonl(json, skipping).rows, "t=é");
    VERIFY_CONTAINS(jsonl(json, "encoding: cp1252").error, "is not cp1252");
  }

  void json_null_text_is_empty() {
    const std::string contents = "{'t': 'x', 'v': ['y', null]}\n{'t': null, 'v': [null, 'z']}\n";
    COMPARE_TEXT(jsonl(contents).rows, "t=x v=[2](y ) | t= v=[2]( z)");
    COMPARE_TEXT(jsonl(contents, "defaults: no one").rows, "t=x v=[2](y no one) | t=no one v=[2](no one z)");
    COMPARE_TEXT(jsonl("{'t': 'x'}\n{}\n").rows, "t=x | t=");
    VERIFY_CONTAINS(jsonl("{'text': 'x'}\n", "columns: [txet], types: bytes").error, "Did you mean text?");
    VERIFY_CONTAINS(jsonl("{'n': 1}\n{'n': null}\n").error, "line 2: n has no value");
  }

  void json_files_may_be_joined_with_their_marks() {
    COMPARE_TEXT(jsonl("\xef\xbb\xbf{'a': 1}\n\xef\xbb\xbf{'a': 2}\n").rows, "a=1 | a=2");
  }

  void json_infers_types_and_shapes() {
    const Reading reading = jsonl(
        "\xef\xbb\xbf{'i': 1, 'f': 1, 'b': true, 's': '\\u00e9', 'fixed': [[1, 2]], 'ragged': [1], 'id': "
        "1}\r\n \n"
        "{'id': 18446744073709551615, 'ragged': [], 'fixed': [[3, 4.5]], 's': '', 'b': false, 'f': 0.5, 'i': "
        "-2}");
    COMPARE_TEXT(reading.error + reading.log + reading.signature,
                 "i: int64, f: float32, b: bool, s: bytes, fixed: float32[1,2], ragged: int64[?], id: bytes");
    COMPARE_TEXT(reading.rows,
                 "i=1 f=1 b=true s=é fixed=[1,2](1 2) ragged=[1](1) id=1 | i=-2 f=0.5 b=false s= "
                 "fixed=[1,2](3 4.5) ragged=[0]() id=18446744073709551615");
  }

  void json_flattens_objects() {
    const std::string chat =
        "{'meta': {'id': 1, 'by': {'name': 'x'}}, 'turns': [{'role': 'a', 'n': 1}, {'role': 'b', 'n': 2}]}\n"
        "{'meta': {'id': 2, 'by': {'name': 'y'}}, 'turns': []}\n";
    COMPARE_TEXT(jsonl(chat).signature,
                 "meta_id: int64, meta_by_name: bytes, turns_role: bytes[?], turns_n: int64[?]");
    COMPARE_TEXT(jsonl(chat, "columns: [turns, META_ID]").rows,
                 "turns_role=[2](a b) turns_n=[2](1 2) META_ID=1 | turns_role=[0]() turns_n=[0]() META_ID=2");
  }

  void json_takes_stated_types_and_defaults() {
    COMPARE_TEXT(jsonl("{'a': NaN, 's': 'NaN \\' NaN'}\n{'a': -Infinity, 's': ''}\n").rows,
                 "a=nan s=NaN \" NaN | a=-inf s=");
    COMPARE_TEXT(jsonl("{'a': '12', 'b': 7}\n", "types: {a: int8, b: bytes}").signature, "a: int8, b: bytes");
    COMPARE_TEXT(
        jsonl("{'v': [1, 2], 'w': [3], 'x': [[], 1]}\n", "columns: [v, w], types: {v: int32, w: 'uint8[1]'}")
            .signature,
        "v: int32[?], w: uint8[1]");
    COMPARE_TEXT(
        jsonl("{'a': 1, 'v': [1, null], 't': ['x']}\n{'a': null}\n", "defaults: {a: -1, v: 0, t: []}").rows,
        "a=1 v=[2](1 0) t=[1](x) | a=-1 v=[0]() t=[0]()");
    COMPARE_TEXT(jsonl("{'a': 1, 'b': 2}\n", "columns: [a], defaults: {b: 0}").rows, "a=1");
  }

  void json_loses_no_digit() {
    COMPARE_TEXT(jsonl("{'t': 1700000001.5, 'f': 0.25, 'n': 123456789012345678901234}\n").signature,
                 "t: float64, f: float32, n: bytes");
    COMPARE_TEXT(jsonl("{'c': 1.10}\n{'c': 1e3 }\n", "types: bytes").rows, "c=1.10 | c=1e3");
  }

  void json_reads_one_array() {
    COMPARE_TEXT(jsonl(" [\n {'a': 1,\n 't': '],\\\\'},\n {'a': 2}\n]\n").rows, "a=1 t=],\\ | a=2 t=");
    VERIFY_CONTAINS(jsonl("[{'a': 1},\n{\n'a': null}]").error, "line 2: a has no value");
    for (const char* cut : {"[{'a': 1},", "[{'a': 1}, {'a': 2}", "[{'a': 1}, {'a"})
      VERIFY_CONTAINS(jsonl(cut).error, "never closes");
    VERIFY_CONTAINS(jsonl("[{'a': 1}]\n[{'a': 2}]\n").error, "more follows the array");
  }

  void json_fills_gaps_without_inventing() {
    COMPARE_TEXT(jsonl("{'v': [3]}\n{}\n{'v': null}\n", "defaults: 0").rows, "v=[1](3) | v=[0]() | v=[0]()");
    COMPARE_TEXT(jsonl("{'v': [3]}\n{}\n", "defaults: 0, types: 'int8[1]'").rows, "v=[1](3) | v=[1](0)");
    COMPARE_TEXT(jsonl("{'v': 'a'}\n{'v': ['b', 'c']}\n").rows, "v=[1](a) | v=[2](b c)");
    COMPARE_TEXT(jsonl("{'m': [{'r': 'a'}, {'c': 'x'}, null]}\n{'m': {'r': 'b'}}\n{}\n").rows,
                 "m_r=[3](a  ) m_c=[3]( x ) | m_r=[1](b) m_c=[1]() | m_r=[0]() m_c=[0]()");
    COMPARE_TEXT(jsonl("{'m': [{'v': [1]}, {'v': [2]}]}\n{'m': [{}]}\n").rows,
                 "m_v=[2,1](1 2) | m_v=[1,0]()");
    VERIFY_CONTAINS(jsonl("{'m': [{'n': 1}, {}]}\n").error, "an item of m_n has no value");
  }

  void json_that_is_no_tensor_arrives_as_text() {
    COMPARE_TEXT(jsonl("{'v': [[1], [2, 3] ] }\n{'v': [[4]]}\n").rows, "v=[[1], [2, 3] ] | v=[[4]]");
    VERIFY_CONTAINS(jsonl("{'v': [[1], [2, None]]}\n").error, "not valid JSON");
    COMPARE_TEXT(jsonl("{'v': [1, 'a']}\n").rows, R"(v=[1, "a"])");
    COMPARE_TEXT(jsonl("{'v': 'a'}\n{'v': {'b': 1}}\n").rows, R"(v="a" | v={"b": 1})");
    COMPARE_TEXT(jsonl("{'m': [{'r': 1}, {'r': 2, 'c': [{'i': 1}]}]}\n").rows,
                 R"(m_r=[2](1 2) m_c=[2]( [{"i": 1}]))");
    COMPARE_TEXT(jsonl("{'m': {'i': 1}}\n", "types: {m: bytes}").rows, R"(m={"i": 1})");
  }

  void an_unread_key_cannot_fail() {
    const Scratch scratch;
    scratch.write("a.jsonl", R"({"m": {"n": 1, "gap": 2}, "t": "\ud800"})"
                             "\n"
                             R"({"m": {"n": 2}, "t": oops})");
    const auto read = [&](const char* name) {
      return Trial(fmt::format("  s: {{type: jsonl, path: a.jsonl}}\n"
                               "  m: {{type: map, input: s, fn: 'lambda {0}: {{\"x\": {0}}}'}}\n",
                               name),
                   {.folder = scratch.path()});
    };
    COMPARE_TEXT(shown_rows(read("m_n")), "x=1 | x=2");
    VERIFY_CONTAINS(read("m_gap").error, "m_gap has no value");
    VERIFY_CONTAINS(read("t").error, "bad escape");
  }

  void json_names_the_cause() {
    const std::string first = "{'a': 1, 'v': [[1], [2]]}\n";
    for (const auto& [line, expected] : std::vector<std::pair<std::string, std::string>>{
             {"{'v': [[1], [2]]}", "line 3: a has no value. Give it one in defaults"},
             {"{'a': 1, 'v': [[1], [2, 3]]}", "v is not a tensor"},
             {"{'a': 1, 'v': [[1], []]}", "v is not a tensor"},
             {"{'a': 1, 'v': [[1], 2]}", "v is not a tensor"},
             {"{'a': 01, 'v': [[1], [2]]}", "malformed"},
             {"{'a': True, 'v': [[1], [2]]}", "not valid JSON"},
             {"{'a': 1, 'v': [[1], [2]]}{'a': 1}", "not valid JSON"},
             {"{'a': 1, 'v': [1, 2]}", "v is a list of shape [2]"},
             {"{'a': 1, 'a': 2, 'v': [[1], [2]]}", "has a more than once"},
             {"{'a': 1, 'v': [[[[[[[[[1]]]]]]]]]}", "v is not a tensor"},
             {"{'a': " + std::string(100'000, '[') + std::string(100'000, ']') + "}", "nested too deeply"},
             {"{'a': 1,}", "comma before its closing brace"},
             {"{'a': 1", "stops short"},
             {"{'a': '\xff'}", "is not UTF-8"},
             {"7", "is not a JSON object"}}) {
      const std::string contents = fmt::format("{0}{0}{1}\n{0}", first, line);
      const std::string types = "columns: [a, v], types: {a: int64, v: 'int64[?,?]'}";
      VERIFY_CONTAINS(jsonl(contents, types).error, expected);
      const Reading skipping = jsonl(contents, types + ", on_error: skip");
      COMPARE_TEXT(skipping.rows, "a=1 v=[2,1](1 2) | a=1 v=[2,1](1 2) | a=1 v=[2,1](1 2)");
      QCOMPARE(skipping.skipped, 1);
    }
    VERIFY_CONTAINS(jsonl("[1]\n[2]\n").error, "line 1: `[1]` starts a list");
    VERIFY_CONTAINS(jsonl("").error, "has no keys");
    VERIFY_CONTAINS(jsonl("{'label': 1}\n", "columns: [lable]").error, "Did you mean label?");
    VERIFY_CONTAINS(jsonl("{'a': 1}\n{'a': 'n/a'}\n").log, "line 2 has `n/a`");
    VERIFY_CONTAINS(jsonl("{'a': '1.5'}\n").log, "its numbers are in quotes");
  }
};

HEADRACE_SUITE(LinesTest);
#include "lines_test.moc"
