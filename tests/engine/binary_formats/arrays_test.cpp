#include <unistd.h>

#include <fstream>
#include <random>

#include "formats/arrays/array_fetcher.h"
#include "formats/arrays/array_files.h"
#include "formats/arrays/npy.h"
#include "tests/engine/binary_formats/files.h"

using namespace headrace;
using namespace headrace::testing;
using namespace std::string_literals;

namespace {

const std::string kShuffle = " b: {type: shuffle, input: a, buffer_size: all}";

Numbers sorted(Numbers numbers) {
  std::sort(numbers.begin(), numbers.end());
  return numbers;
}

}  // namespace

class ArraysTest : public QObject {
  Q_OBJECT

  static constexpr int64_t kRows = 20'000;
  Files files_;

  Trial read_npy(const std::string& contents, const std::string& parameters = {}) {
    files_.write("one.npy", contents);
    return files_.run("type: npy, path: one.npy" + parameters);
  }

 private slots:
  void initTestCase() {
    files_.write("x.npy", npy("'<i8'", "20000, 4", bytes_of(numbers_up_to(4 * kRows))));
    files_.write("é.npy", npy("'<i8'", "20000,", bytes_of(numbers_up_to(kRows))));
    files_.write("fortran.npy",
                 npy("'|u1'", "2, 2, 3", bytes_of<uint8_t>({0, 6, 3, 9, 1, 7, 4, 10, 2, 8, 5, 11}), true));
    files_.write("records.npy",
                 npy("[('id', '>i2'), ('', '|V1'), ('at', [('xy', '|u1', (2,))]), ('tag', '|S2')]", "2,",
                     "\1\0?\2\3ab\0\4?\5\6c\0"s));
    QCOMPARE(files_.make("arrays"), "");
  }

  void every_byte_order_and_header_version_reads_alike() {
    for (const char version : {1, 2, 3}) {
      QCOMPARE(read_npy(npy("'<i2'", "2,", "\1\0\xfe\xff"s, false, version)).numbers(), (Numbers{1, -2}));
      QCOMPARE(read_npy(npy("'>i2'", "2L,", "\0\1\xff\xfe"s, false, version)).numbers(), (Numbers{1, -2}));
    }
    QCOMPARE(read_npy(npy("'>f8'", "1,", "\x40\x08\0\0\0\0\0\0"s)).numbers(), Numbers{3});
    QCOMPARE(read_npy(npy("'|b1'", "3,", "\0\1\7"s)).numbers(), (Numbers{0, 1, 1}));
  }

  void types_that_tensors_lack_become_int64() {
    QCOMPARE(read_npy(npy("'<u4'", "1,", "\xff\xff\xff\xff")).numbers(), Numbers{0xffffffff});
    QCOMPARE(read_npy(npy("'<M8[D]'", "1,", bytes_of(Numbers{-3}))).numbers(), Numbers{-3});
    const std::string large = npy("'<u8'", "3,", bytes_of(Numbers{1, -1, 2}));
    VERIFY_CONTAINS(read_npy(large).error, "one.npy row 1: value holds 18446744073709551615");
    QCOMPARE(read_npy(large, ", on_error: skip").numbers(), (Numbers{1, 2}));
  }

  void text_loses_its_padding_and_becomes_utf8() {
    QCOMPARE(read_npy(npy("'|S3'", "2,", "a\0b\0\0\0"s)).texts("value"), (Texts{"a\0b"s, ""}));
    QCOMPARE(read_npy(npy("'<U3'", "2,", bytes_of<char32_t>({0xe9, 0x20ac, 0x1f600, 'a', 0x100, 0})))
                 .texts("value"),
             (Texts{"é€😀", "aĀ"}));
  }

  void fortran_order_is_transposed() {
    QCOMPARE(files_.run("type: npy, path: fortran.npy").numbers(), numbers_up_to(12));
    QCOMPARE(files_.run("type: npy, path: uneven.npz, columns: fortran").numbers("fortran"),
             numbers_up_to(12));
  }

  void a_large_fortran_array_is_not_held_whole() {
    constexpr int64_t kLong = 2'200'000;
    const Trial trial = [&] {
      files_.write("one.npy", npy("'<i8'", "2200000, 2", bytes_of(numbers_up_to(2 * kLong)), true));
      return files_.run("type: npy, path: one.npy", " b: {type: take, input: a, count: 5000}");
    }();
    QCOMPARE(trial.numbers().at(2 * 4999), 4999);
    QCOMPARE(trial.numbers().back(), kLong + 4999);
    QVERIFY(trial.report.peak_bytes < 8 << 20);
  }

  void a_structured_array_gives_a_field_for_each_member() {
    const Trial trial = files_.run("type: npy, path: records.npy");
    QCOMPARE(signature_of(trial), "id: int16, at_xy: uint8[2], tag: bytes");
    QCOMPARE(trial.numbers("id"), (Numbers{256, 4}));
    QCOMPARE(trial.numbers("at_xy"), (Numbers{2, 3, 5, 6}));
    QCOMPARE(trial.texts("tag"), (Texts{"ab", "c"}));
    QCOMPARE(sorted(files_.run("type: npy, path: records.npy, columns: at_xy", kShuffle).numbers("at_xy")),
             (Numbers{2, 3, 5, 6}));
  }

  void what_cannot_be_read_says_why() {
    VERIFY_CONTAINS(read_npy(npy("'|O'", "1,", "")).error, "one.npy holds pickled Python objects");
    VERIFY_CONTAINS(read_npy("\x80\x04pickle").error, "is a pickle");
    VERIFY_CONTAINS(read_npy(npy("'<c8'", "1,", "")).error, "holds complex64 values");
    VERIFY_CONTAINS(read_npy(npy("'<i2'", "", "ab")).error, "has no rows");
    VERIFY_CONTAINS(read_npy(npy("'<i2'", "1, 4294967296, 4294967296", "")).error, "the limit is 1");
    VERIFY_CONTAINS(read_npy(npy("'<i2'", "-1,", "")).error, "is damaged");
    VERIFY_CONTAINS(read_npy(npy(std::string(5000, '['), "1,", "")).error, "is damaged");
    VERIFY_CONTAINS(read_npy(npy("'<i2'", "1,", "ab", false, 4)).error, "version 4.0");
    VERIFY_CONTAINS(read_npy(npy("'<i2'", "1,", "abc")).error, "goes on after the 1 row");
    const Trial cut = read_npy(npy("'<i2'", "999999999999,", "\1\0\2"s));
    QCOMPARE(cut.numbers(), Numbers{1});
    VERIFY_CONTAINS(cut.error, "is cut short: it ends in row 1");
    VERIFY_CONTAINS(files_.run("type: npy, path: [x.npy, é.npy]").error, "but the first file's are int64[4]");
  }

  void an_npz_gives_a_row_of_each_array() {
    Texts shuffled;
    for (const std::string name : {"stored.npz", "deflated.npz", "stored.npz.gz"}) {
      const Trial trial = files_.run("type: npy, path: " + name);
      QCOMPARE(signature_of(trial), "x: int64[4], é: int64");
      QCOMPARE(trial.numbers("x"), numbers_up_to(4 * kRows));
      QCOMPARE(trial.numbers("é"), numbers_up_to(kRows));
      // The first is fetched by position, and the others are not.
      const Texts order = files_.run("type: npy, path: " + name, kShuffle, {.limit = 500}).digests();
      if (shuffled.empty()) shuffled = order;
      QCOMPARE(order.size(), 500U);
      QCOMPARE(order, shuffled);
    }
    VERIFY_CONTAINS(files_.run("type: npy, path: uneven.npz").error, "x has 20,000 rows but fortran has 2");
    VERIFY_CONTAINS(files_.run("type: npy, path: uneven.npz, columns: fortan").error,
                    "Did you mean fortran?");
  }

  void files_are_matched_by_name_and_must_count_time_alike() {
    for (const std::string& after : {std::string(), std::string(kShuffle)}) {
      const Trial mixed = files_.run("type: npy, path: [stored.npz, reversed.npz]", after);
      QCOMPARE(mixed.error, "");
      QVERIFY(mixed.digests() == files_.run("type: npy, path: [stored.npz, stored.npz]", after).digests());
    }
    files_.write("days.npy", npy("'<M8[D]'", "1,", bytes_of(Numbers{1})));
    files_.write("seconds.npy", npy("'<M8[s]'", "1,", bytes_of(Numbers{1})));
    VERIFY_CONTAINS(files_.run("type: npy, path: [days.npy, seconds.npy]").error,
                    "counts time in s, but the first file's in D");
  }

  void an_npz_with_a_wrong_checksum_fails() {
    std::string bytes = files_.read("stored.npz");
    bytes[5000] ^= 1;
    files_.write("flipped.npz", bytes);
    VERIFY_CONTAINS(files_.run("type: npy, path: flipped.npz").error, "flipped.npz is damaged");
  }

  void shuffling_plain_files_moves_only_positions() {
    const RunOptions tight{.limit = 100, .memory_budget = 400 << 10};
    QCOMPARE(files_.run("type: npy, path: x.npy", kShuffle, tight).error, "");
    QCOMPARE(files_.run("type: npy, path: stored.npz", kShuffle, tight).error, "");
    VERIFY_CONTAINS(files_.run("type: npy, path: deflated.npz", kShuffle, tight).error, "the shuffle buffer");
  }

  void small_rows_are_held_only_where_there_is_room_and_come_out_the_same() {
    for (int part = 0; part < 3; ++part)
      files_.write(fmt::format("parts/{}.npy", part),
                   npy(part == 1 ? "'>i8'" : "'<i8'", "20000, 4", bytes_of(numbers_up_to(4 * kRows))));
    const std::string source = "type: npy, path: 'parts/*.npy'";
    const Trial buffered = files_.run(
        source, " ahead: {type: prefetch, input: a}\n b: {type: shuffle, input: ahead, buffer_size: all}");
    for (const int64_t budget : {2 << 20, 4 << 20, 64 << 20})
      QCOMPARE(files_.run(source, kShuffle, {.memory_budget = budget}).digests(), buffered.digests());
    const auto peak = [&](int64_t limit) {
      return files_.run(source, kShuffle, {.limit = limit}).node("a").peak_bytes;
    };
    QVERIFY(peak(20) < kRows && peak(3 * kRows) >= 3 * kRows * 32);
  }

  void held_rows_last_one_pass_and_share_a_quarter_of_the_budget() {
    const auto ledger = std::make_shared<MemoryLedger>(1, 4 << 20);
    const WorkScope scope({nullptr, {ledger.get(), 0}});
    const auto format = std::static_pointer_cast<const ArrayFormat>(numpy_of(files_.path("x.npy")));
    {
      std::array fetchers{ArrayFetcher(*format), ArrayFetcher(*format)};
      for (ArrayFetcher& fetcher : fetchers)
        QCOMPARE(fetcher.fetch(Numbers(1000, 7)).columns[0].dense().values<int64_t>().back(), 31);
      QCOMPARE(ledger->memos().bytes() / (kRows * 32), 1);
    }
    QCOMPARE(ledger->memos().bytes(), 0);
  }

  void held_rows_go_back_to_the_system() {
    const auto resident = [] {
      int64_t pages = 0;
      std::ifstream("/proc/self/statm") >> pages >> pages;
      return pages * sysconf(_SC_PAGESIZE);
    };
    files_.write("one.npy", npy("'|u1'", "250000, 256", std::string(64'000'000, 'x')));
    const auto format = std::static_pointer_cast<const ArrayFormat>(numpy_of(files_.path("one.npy")));
    const auto ledger = std::make_shared<MemoryLedger>(1);
    const WorkScope scope({nullptr, {ledger.get(), 0}});
    ArrayFetcher fetcher(*format);
    fetcher.fetch(Numbers(20'000, 7));
    const int64_t holding = resident();
    ledger->memos().shrink_to(0);
    QVERIFY(holding - resident() > 50'000'000);
  }

  void windows_are_those_of_a_plain_loop() {
    for (int round = 0; round < 30; ++round) {
      std::mt19937 random(round);
      const int64_t scale = round % 3 == 0 ? 3000 : 1;
      const int64_t size = random() % 40 * scale;
      const int64_t length = 1 + random() % 6 * scale;
      const int64_t stride = scale + random() % (8 * scale);
      files_.write("tokens", "abc" + bytes_of(numbers_up_to(size)));
      Numbers expected;
      for (int file = 0; file < 2; ++file) {
        for (int64_t first = 0; first + length <= size; first += stride)
          for (int64_t index = first; index < first + length; ++index) expected.push_back(index);
      }
      const std::string node = fmt::format(
          "type: binary, path: [tokens, tokens], dtype: int64, header_bytes: 3, length: {}, stride: {}",
          length, stride);
      const Trial trial = files_.run(node);
      QCOMPARE(trial.error, "");
      QCOMPARE(trial.numbers(), expected);
      Texts in_order = trial.digests();
      Texts fetched = files_.run(node, kShuffle).digests();
      std::sort(in_order.begin(), in_order.end());
      std::sort(fetched.begin(), fetched.end());
      QCOMPARE(fetched, in_order);
    }
  }

  void a_binary_file_that_does_not_fit_says_why() {
    files_.write("odd", "\0\1\0\2\0"s);
    const Trial odd = files_.run("type: binary, path: odd, dtype: uint16, length: 1, byte_order: big");
    QCOMPARE(odd.numbers(), (Numbers{1, 2}));
    VERIFY_CONTAINS(odd.error, "odd ends inside a value of 2 bytes");
    VERIFY_CONTAINS(files_.run("type: binary, path: odd, dtype: uint8, length: 6").log, "long enough");
    VERIFY_CONTAINS(files_.run("type: binary, path: x.npy, dtype: int64, length: 1").error, "NumPy's header");
    files_.write("bare.npy", "\1\2");
    QCOMPARE(files_.run("type: binary, path: bare.npy, dtype: uint8, length: 1").numbers(), (Numbers{1, 2}));
    VERIFY_CONTAINS(files_.run("type: binary, path: odd, dtype: uint8, length: 1, header_bytes: 6").error,
                    "shorter than its header_bytes");
  }

  void reading_resumes_at_any_block() {
    for (const std::string name : {"x.npy", "stored.npz", "deflated.npz"})
      QVERIFY(files_.sound_cursors(*numpy_of(files_.path(name)), name) > 2);
    const ArrayFormat two({{files_.path("x.npy"), files_.path("x.npy")}},
                          [](const std::string& file) { return open_numpy(file, "value", {}); });
    const BlockPlace place = two.locate(kRows + 7).value();
    QCOMPARE(place.file, 1U);
    QCOMPARE(place.cursor, Numbers{7});
  }

  void mutated_files_are_read_or_refused() {
    const Files small;
    small.write("x.npy", files_.read("records.npy"));
    small.write("é.npy", npy("'>U1'", "2,", "\0\0\0a\0\0\0b"s));
    small.write("fortran.npy", files_.read("fortran.npy"));
    QCOMPARE(small.make("arrays"), "");
    for (const std::string name : {"x.npy", "fortran.npy", "stored.npz", "uneven.npz"})
      QVERIFY(small.refused_mutations(name, numpy_of) > 50);
  }
};

HEADRACE_SUITE(ArraysTest);
#include "arrays_test.moc"
