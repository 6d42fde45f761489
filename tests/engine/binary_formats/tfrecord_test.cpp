#include "formats/records/record_formats.h"

#include <bit>
#include <random>

#include "formats/records/tf_example.h"
#include "tests/engine/binary_formats/files.h"

using namespace headrace;
using namespace headrace::testing;
using namespace std::string_literals;

namespace {

// Bit by bit, so that it shares nothing with the reader's.
std::string with_checksum(const std::string& data) {
  uint32_t crc = ~0U;
  for (const char byte : data) {
    crc ^= static_cast<uint8_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (0x82f63b78 * (crc & 1));
  }
  return data + bytes_of<uint32_t>({std::rotr(~crc, 15) + 0xa282ead8});
}

std::string framed(const Texts& records) {
  std::string file;
  for (const std::string& record : records)
    file += with_checksum(bytes_of<size_t>({record.size()})) + with_checksum(record);
  return file;
}

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string nested(int field, const std::string& bytes) {
  return varint(field << 3 | 2) + varint(bytes.size()) + bytes;
}

std::string feature(const std::string& name, int kind, const std::string& list) {
  return nested(1, nested(1, name) + nested(2, nested(kind, list)));
}

std::string integers(const std::string& name, const Numbers& values, bool packed = true) {
  std::string list;
  for (const int64_t value : values) list += (packed ? "" : "\x08") + varint(value);
  return feature(name, 3, packed ? nested(1, list) : list);
}

std::string floats(const std::string& name, const std::vector<float>& values, bool packed = true) {
  std::string list;
  for (const float value : values) list += (packed ? "" : "\x0d") + bytes_of<float>({value});
  return feature(name, 2, packed ? nested(1, list) : list);
}

std::string text(const std::string& name, const std::string& value) {
  return feature(name, 1, nested(1, value));
}
std::string example(const std::string& features) { return nested(1, features); }

std::string counting(int64_t records, size_t padding = 0) {
  Texts all;
  for (int64_t value = 0; value < records; ++value)
    all.push_back(example(integers("value", {value}) + text("pad", std::string(padding + value % 3, 'x'))));
  return framed(all);
}

std::string zlib(const std::string& bytes) {
  return qCompress(QByteArray::fromStdString(bytes)).toStdString().substr(4);  // Qt puts the size first
}

std::shared_ptr<const RecordFormat> inferred_format(const std::string& path) {
  return tfrecord_format({{path}, true}, {.default_of = no_default});
}

}  // namespace

class TfRecordTest : public QObject {
  Q_OBJECT

  Files files_;

  Trial read(const std::string& contents, const std::string& parameters = {}) {
    files_.write("data", contents);
    return files_.run("type: tfrecord, path: data" + (parameters.empty() ? "" : ", " + parameters));
  }

 private slots:
  void packed_and_unpacked_lists_read_alike_in_any_order() {
    const Trial trial = read(framed({example(floats("x", {1, 2}) + integers("n", {-1, 300}) + text("s", "a")),
                                     example(text("s", "") + integers("n", {5, 6, 7, 8}, false) +
                                             text("other", "?") + floats("x", {3, 4}, false))}),
                             "features: {x: 'float64[2]', n: 'int16[?, 2]', s: bytes}");
    QCOMPARE(signature_of(trial), "x: float64[2], n: int16[?,2], s: bytes");
    QCOMPARE(trial.numbers("x"), (Numbers{1, 2, 3, 4}));
    QCOMPARE(trial.numbers("n"), (Numbers{-1, 300, 5, 6, 7, 8}));
    QCOMPARE(to_string(trial.elements.at(1).columns.at(1).row(0).shape()), "[2,2]");
    QCOMPARE(trial.texts("s"), (Texts{"a", ""}));
  }

  void features_are_inferred_in_order_of_name() {
    const std::string file =
        framed({example(floats("x", {1, 2}) + integers("t", {1}) + text("s", "a") + integers("rare", {4})),
                example(floats("x", {3, 4}) + integers("t", {1, 2}) + text("s", "b"))});
    QCOMPARE(signature_of(read(file)), "rare: int64[?], s: bytes, t: int64[?], x: float32[2]");
    QCOMPARE(read(file, "defaults: {rare: -1}").numbers("rare"), (Numbers{4, -1}));
    VERIFY_CONTAINS(read(counting(10'000) + file).error,
                    "record 10000: it has a feature x, which the first records lack");
    VERIFY_CONTAINS(read(framed({example("") + nested(2, "\x0a\x00"s)})).error, "SequenceExample");
    VERIFY_CONTAINS(read(framed({"plain text"})).error, "raw: true");
  }

  void defaults_stand_in_for_missing_features() {
    const std::string file = framed({example("")});
    const std::string features = "features: {a: 'int64[2]', b: 'float32[2]', c: 'int64[?]', d: bytes}";
    const Trial trial = read(file, features + ", defaults: {a: 7, b: [1, 2], d: none}");
    QCOMPARE(trial.numbers("a"), (Numbers{7, 7}));
    QCOMPARE(trial.numbers("b"), (Numbers{1, 2}));
    QCOMPARE(trial.numbers("c"), Numbers{});
    QCOMPARE(trial.texts("d"), Texts{"none"});
    VERIFY_CONTAINS(read(file, features).error, "data record 0: feature a is missing");
    VERIFY_CONTAINS(read(file, features + ", defaults: {a: [1]}").error, "its default cannot be [1]");
    VERIFY_CONTAINS(read(file, features + ", defaults: {e: 1}").error, "e, which is not a field");
  }

  void a_record_that_does_not_fit_is_dropped_alone() {
    const auto record = [](int64_t value, const std::string& last) {
      return example(integers("value", {value}) + last);
    };
    const std::string file = framed({record(0, integers("n", {1})), record(1, integers("n", {256})),
                                     record(2, integers("n", {1, 2})), record(3, floats("n", {1})),
                                     "\x0a\x7f", record(5, integers("n", {2}))});
    const std::string features = "features: {value: 'int64[?]', n: uint8}";
    VERIFY_CONTAINS(read(file, features).error,
                    "data record 1: feature n holds 256, which does not fit in uint8");
    const Trial trial = read(file, features + ", on_error: skip");
    QCOMPARE(trial.numbers(), (Numbers{0, 5}));
    QCOMPARE(trial.numbers("n"), (Numbers{1, 2}));
    QCOMPARE(trial.node("a").skipped, 4);
    QVERIFY(trial.elements.at(1).origins.name(0).ends_with("data record 5"));
  }

  void an_unread_feature_cannot_fail() {
    files_.write("data", framed({example(floats("a", {1}) + integers("n", {1})), example(text("a", "?"))}));
    const Trial trial =
        files_.run("type: tfrecord, path: data, features: {a: float32, n: int64}, defaults: {n: 7}",
                   " b: {type: map, input: a, fn: 'lambda n: {\"n\": n}'}\n");
    QCOMPARE(trial.numbers("n"), (Numbers{1, 7}));
  }

  void any_flipped_byte_costs_its_own_record() {
    const std::string sound = counting(3);
    for (size_t place = 0; place < sound.size(); ++place) {
      const int64_t hit = (place >= counting(1).size() ? 1 : 0) + (place >= counting(2).size() ? 1 : 0);
      std::string file = sound;
      file[place] ^= 0x10;
      Numbers rest = numbers_up_to(3);
      std::erase(rest, hit);
      QCOMPARE(read(file, "on_error: skip").numbers(), rest);
      const Trial stopped = read(file);
      QCOMPARE(stopped.numbers(), numbers_up_to(hit));
      VERIFY_CONTAINS(stopped.error, fmt::format("data record {}: its ", hit));
    }
  }

  void only_a_bad_record_with_a_sound_length_counts_as_one() {
    for (const bool in_length : {true, false}) {
      std::string file = counting(3);
      file[in_length ? counting(1).size() : counting(2).size() - 1] ^= 0x10;
      files_.write("data", file);
      const Trial trial = files_.run("type: tfrecord, path: data", " b: {type: skip, input: a, count: 2}\n");
      QCOMPARE(trial.numbers(), in_length ? Numbers() : Numbers{2});
      QCOMPARE(trial.error.empty(), !in_length);
    }
  }

  void a_cut_or_boastful_file_gives_its_whole_records_first() {
    const Trial cut = read(counting(3).substr(0, counting(3).size() - 1));
    QCOMPARE(cut.numbers(), (Numbers{0, 1}));
    VERIFY_CONTAINS(cut.error, "data is cut short: it ends in record 2");
    VERIFY_CONTAINS(read(counting(1) + with_checksum(bytes_of(Numbers{-1}))).error, "the limit is 1");
    const Trial boastful = read(counting(1) + with_checksum(bytes_of(Numbers{1'000'000'000})));
    VERIFY_CONTAINS(boastful.error, "cut short");
    QVERIFY(boastful.report.peak_bytes < 16 << 20);
  }

  void compression_is_known_by_content() {
    QCOMPARE(read(zlib(counting(3))).numbers(), numbers_up_to(3));
    QCOMPARE(read(zlib(counting(3)), "compression: ZLIB").numbers(), numbers_up_to(3));
    VERIFY_CONTAINS(read(zlib(counting(3)), "compression: none").error, "not a TFRecord file");
    const std::string looks_like_gzip(0x088b1f, 'x');
    QCOMPARE(read(framed({looks_like_gzip, ""}), "raw: true").texts("record"), (Texts{looks_like_gzip, ""}));
  }

  void mistaken_features_are_refused_by_the_check() {
    for (const std::string type : {"'int64['", "'int64[2]x'", "'int64[-1]'", "'int64[2,]'"})
      VERIFY_CONTAINS(read("", "features: {x: " + type + "}").error, "is not a type");
    VERIFY_CONTAINS(read("", "features: {x: flaot32}").error, "Did you mean float32?");
    VERIFY_CONTAINS(read("", "features: {x: 'int64[?,?]'}").error, "at most one size may be ?");
    VERIFY_CONTAINS(read("", "features: {x: 'int64[9999999999,9999999999]'}").error, "the limit");
    VERIFY_CONTAINS(read("", "features: {x: int64}, raw: true").error, "take no features");
  }

  void a_long_file_keeps_its_order_and_resumes_at_any_block() {
    files_.write("long", counting(2000, 1000));
    QCOMPARE(files_.run("type: tfrecord, path: long", "", {.threads = 4}).numbers(), numbers_up_to(2000));
    files_.write("packed", zlib(files_.read("long")));
    for (const std::string name : {"long", "packed"})
      QVERIFY(files_.sound_cursors(*inferred_format(files_.path(name)), name) > 4);
  }

  void mutated_files_are_refused() {
    files_.write("sound", counting(4));
    QVERIFY(files_.refused_mutations("sound", inferred_format) > 180);
  }

  // Checksums would keep these from the parser.
  void a_mutated_example_leaves_its_neighbours_alone() {
    const std::string sound = example(floats("x", {1, 2}) + integers("n", {-1, 300}) + text("s", "abc"));
    const ExampleSchema schema(
        make_signature(
            {{"x", {DType::Float32, {2}}}, {"n", {DType::Int32, {kUnknownSize}}}, {"s", {DType::Bytes}}}),
        no_default, true);
    int refused = 0;
    for (int round = 0; round < 5000; ++round) {
      std::minstd_rand random(round + 1);
      std::string record = sound;
      for (int flips = 1 + round % 3; flips > 0; --flips)
        record[random() % record.size()] = static_cast<char>(random());
      error_of([&] { ExampleSurvey().add(record); });
      ExampleParser parser(schema);
      refused += error_of([&] { parser.add(record); }).empty() ? 0 : 1;
      parser.add(sound);
      const Chunk last = parser.finish().slice(parser.rows() - 1, 1);
      QCOMPARE(last.columns[0].row(0).values<float>()[0], 1.0F);
      QCOMPARE(last.columns[1].row(0).values<int32_t>().front(), -1);
      QCOMPARE(last.columns[2].row(0).values<BytesView>()[0].view(), "abc");
    }
    QVERIFY(refused > 2000);
  }
};

HEADRACE_SUITE(TfRecordTest);
#include "tfrecord_test.moc"
