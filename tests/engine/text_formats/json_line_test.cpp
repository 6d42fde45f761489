#include "formats/text/json_line.h"

#include <nlohmann/json.hpp>
#include <random>

#include "core/data/bytes.h"
#include "core/error.h"
#include "tests/support/suite.h"

using namespace headrace;
using Json = nlohmann::ordered_json;

namespace {

std::string any_of(std::mt19937& random, std::initializer_list<const char*> choices) {
  return choices.begin()[random() % choices.size()];
}

// Runs of backslashes and quotes fall on every place in a window of 64 letters.
std::string random_string(std::mt19937& random) {
  std::string text = "\"";
  for (size_t pieces = random() % (random() % 2 == 0 ? 4 : 90); pieces > 0; --pieces)
    text += any_of(random, {"a", "word ", "\\\\", "\\\\", "\\\"", "\\n", "\\u00e9", "\\ud83d\\ude00", "é",
                            "}", "[", ","});
  return text + '"';
}

std::string random_value(std::mt19937& random, int depth) {
  const size_t kind = depth == 0 ? 3 : random() % (depth > 3 ? 2 : 4);
  if (kind == 0) return any_of(random, {"0", "-12", "2.5", "1e3", "true", "false", "null"});
  if (kind == 1) return random_string(random);
  std::string text(1, kind == 2 ? '[' : '{');
  for (size_t item = 0, items = random() % 4; item < items; ++item) {
    text += item > 0 ? any_of(random, {",", ", ", " ,\t"}) : "";
    if (kind == 3)
      text += random_string(random).insert(1, std::to_string(item)) + any_of(random, {":", " : "});
    text += random_value(random, depth + 1);
  }
  return text + (kind == 2 ? " ]" : "}");
}

Json json_of(const JsonValue& value) {
  if (value.kind == JsonValue::Kind::Invalid) fail("a value is invalid.");
  if (value.kind == JsonValue::Kind::Text) return value.text;
  if (value.kind < JsonValue::Kind::Text) return Json::parse(value.raw, nullptr, false);
  Json json = value.kind == JsonValue::Kind::List ? Json::array() : Json::object();
  value.for_each_child([&](const JsonValue& child) {
    (json.is_array() ? json.emplace_back() : json[std::string(child.key)]) = json_of(child);
  });
  return json;
}

// "!" if it is refused.
std::string read(const std::string& text, const JsonLineParser::Wants& wants) {
  const Bytes padded(text + "\"}\n");
  try {
    return json_of(JsonLineParser(padded.view(), wants, true).parse(padded.view().substr(0, text.size())))
        .dump();
  } catch (const Error&) {
    return "!";
  }
}

}  // namespace

class JsonLineTest : public QObject {
  Q_OBJECT

 private slots:
  void sound_and_damaged_records_are_read_as_a_json_library_reads_them() {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    int refused = 0;
    for (int round = 0; round < 4000; ++round) {
      std::string text = random_value(random, 0);
      if (round % 2 == 1)
        text.replace(random() % text.size(), random() % 2,
                     any_of(random, {"", "\\", "\"", ",", "]", "{", ":", "\t", "x", "\xc3"}));
      const Json expected = Json::parse(text, nullptr, false);
      refused += expected.is_object() ? 0 : 1;
      QVERIFY2(
          read(text, [](std::string_view) { return true; }) == (expected.is_object() ? expected.dump() : "!"),
          text.c_str());
    }
    QVERIFY(refused > 500);
  }

  void members_that_are_not_wanted_are_passed_over() {
    std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
    for (int round = 0; round < 1000; ++round) {
      const std::string text =
          "{\"a\": " + random_value(random, 1) + ", \"b\": [1], \"c\":" + random_value(random, 1) + "}";
      QVERIFY2(read(text, [](std::string_view key) { return key == "b"; }) == "{\"b\":[1]}", text.c_str());
    }
  }
};

HEADRACE_SUITE(JsonLineTest);
#include "json_line_test.moc"
