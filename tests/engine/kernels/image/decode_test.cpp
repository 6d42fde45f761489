#include "kernels/image/codecs/decode.h"

#include "core/memo_store.h"
#include "core/work.h"
#include "kernels/image/codecs/jpeg.h"
#include "kernels/image/codecs/png.h"
#include "kernels/image/pixels/bands.h"
#include "kernels/image/pixels/color.h"
#include "tests/engine/kernels/image/test_images.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace headrace::image;
using namespace headrace::testing;

namespace {

using Levels = std::vector<uint8_t>;

Image decode(const std::string& file, DecodeOptions options = {}) {
  return EncodedImage(file, options).decode();
}

std::string error_decoding(const std::string& file) {
  return error_of([&] { decode(file); });
}

JpegSettings any_settings(Dice& dice) {
  constexpr std::array<std::pair<int, int>, 8> kSubsampling{
      {{1, 1}, {2, 2}, {2, 1}, {1, 2}, {4, 1}, {1, 4}, {3, 1}, {3, 2}}};
  const auto [across, down] = kSubsampling.at(dice.between(0, kSubsampling.size() - 1));
  return {.quality = dice.coin() ? 100 : dice.between(5, 99),
          .across = across,
          .down = down,
          .restart_interval = dice.coin() ? 0 : dice.between(1, 9),
          .progressive = dice.between(0, 4) == 0,
          .arithmetic = dice.between(0, 9) == 0,
          .own_tables = dice.coin()};
}

std::vector<std::string> files_of_every_kind(Size size) {
  const Image picture = make_picture(size, 3);
  // A thumbnail has an end marker of its own, long before the file's.
  const std::string exif = exif_block(6) + encode_jpeg(make_picture({8, 8}, 1), {.own_tables = true});
  return {encode_jpeg(picture, {.across = 2, .down = 2, .exif = exif}),
          encode_jpeg(picture, {.restart_interval = 3, .own_tables = true}),
          encode_jpeg(picture, {.across = 2, .progressive = true}),
          encode_jpeg(picture, {.arithmetic = true}),
          encode_png(picture),
          encode_png(size, bytes_of(picture), {.interlaced = true}),
          encode_webp(picture),
          encode_webp(make_picture(size, 4), false),
          encode_bmp(picture)};
}

// Decoding keeps an index only within a run.
struct InRun {
  explicit InRun(int64_t budget = INT64_MAX) : ledger(std::make_shared<MemoryLedger>(1, budget)) {}

  std::shared_ptr<MemoryLedger> ledger;
  WorkScope scope{{.memory = {ledger.get(), 0}}};
};

class CancelledWork : public WorkControl {
 public:
  bool cancelled() const override { return true; }
  void wait_for(std::chrono::nanoseconds /*duration*/) override {}
};

}  // namespace

class DecodeTest : public QObject {
  Q_OBJECT

 private slots:
  void jpeg_and_its_regions_equal_libjpegs_whole_image() {
    Dice dice(1);
    for (int round = 0; round < 400; ++round) {
      const int channels = std::array{1, 3, 3, 4}.at(dice.between(0, 3));
      const std::string file = encode_jpeg(make_picture(dice.size(110), channels, round), any_settings(dice));
      const Image stock = decode_with_libjpeg(file);
      const DecodeOptions options{.channels = std::array{1, 3, 4}.at(dice.between(0, 2))};
      const Image expected = with_channels(channels == 4 ? rgb_from_inks(stock) : stock, options.channels);
      QVERIFY(bytes_of(decode(file, options)) == bytes_of(expected));
      for (int crop = 0; crop < 8; ++crop) {
        const Rect region = dice.rect_within(expected.size);
        QVERIFY(bytes_of(EncodedImage(file, options).decode(region)) == bytes_of(expected.part(region)));
      }
    }
  }

  void png_and_its_regions_equal_libspngs() {
    Dice dice(6);
    for (int round = 0; round < 600; ++round) {
      const auto [color_type, samples] =
          std::array{std::pair{0, 1}, std::pair{2, 3}, std::pair{4, 2}, std::pair{6, 4}, std::pair{3, 1}}.at(
              dice.between(0, 4));
      // The large ones are inflated in several bands.
      const Size size = round % 100 == 0 ? Size{700, 900} : dice.size(60);
      Levels levels(size.pixels() * samples);
      const int highest = dice.coin() ? 255 : 6;  // close levels give Paeth its ties
      for (uint8_t& level : levels) level = dice.between(0, highest);
      const std::string file =
          encode_png(size, levels,
                     {.color_type = color_type,
                      .palette = color_type == 3 ? bytes_of(make_picture({1, 200}, 3)) : Levels(),
                      .filter = dice.between(-1, 4)});
      QVERIFY(bytes_of(open_png(file)->samples()) == levels);
      const Rect region = dice.rect_within(size);
      const int channels = std::array{1, 3, 4}.at(dice.between(0, 2));
      QVERIFY(bytes_of(with_channels(open_png(file)->decode(region, channels), channels)) ==
              bytes_of(with_channels(open_stock_png(file)->decode(region, channels), channels)));
    }
  }

  void usual_files_take_the_fast_decoders() {
    const Image picture = make_picture({40, 50}, 3);
    const auto decoder_of = [](const std::string& file) {
      EncodedImage image(file);
      image.decode({5, 6, 20, 20});
      return std::string(image.decoder());
    };
    QCOMPARE(decoder_of(encode_jpeg(picture)), "JPEG, fast");
    QCOMPARE(decoder_of(encode_jpeg(picture, {.across = 2, .down = 2, .progressive = true})), "JPEG, fast");
    QCOMPARE(decoder_of(encode_jpeg(picture, {.arithmetic = true})), "JPEG, libjpeg");
    QCOMPARE(decoder_of(encode_png(picture)), "PNG, fast");
    QCOMPARE(decoder_of(encode_png(picture.size, bytes_of(picture), {.interlaced = true})), "PNG, libspng");
  }

  void an_index_changes_no_pixel() {
    Dice dice(5);
    int indexed = 0;
    for (int round = 0; round < 120; ++round) {
      const InRun run;
      const Size size{dice.between(60, 160), dice.between(60, 260)};
      JpegSettings settings = any_settings(dice);
      settings.restart_interval *= dice.between(1, 5);
      const std::string file =
          encode_jpeg(make_picture(size, dice.between(0, 3) == 0 ? 1 : 3, round), settings);
      const Image expected = with_channels(decode_with_libjpeg(file), 3);
      for (int crop = 0; crop < 10; ++crop) {
        const Rect region = dice.rect_within(size);
        QVERIFY(bytes_of(EncodedImage(file).decode(region)) == bytes_of(expected.part(region)));
      }
      indexed += run.ledger->memos().bytes() > 0 ? 1 : 0;
      QCOMPARE(run.ledger->bytes(0), run.ledger->total_bytes() + run.ledger->memos().bytes());
    }
    QVERIFY(indexed > 50);
  }

  void an_index_is_not_used_for_a_file_that_has_changed() {
    const InRun run;
    const Rect corner{100, 100, 20, 20};
    std::string file = encode_jpeg(make_picture({128, 128}, 3));
    EncodedImage(file).decode(corner);
    QVERIFY(run.ledger->memos().bytes() > 0);
    // In place and at the same length, but all before the corner.
    for (size_t at = 1000; at < 1040; at += 2) std::memcpy(&file[at], "\xFF", 2);
    for (int pass = 0; pass < 2; ++pass)
      VERIFY_CONTAINS(error_of([&] { EncodedImage(file).decode(corner); }), "damaged");
  }

  void no_index_is_kept_when_memory_is_short_or_all_is_wanted() {
    const std::string file = encode_jpeg(make_picture({128, 128}, 3));
    const InRun ample;
    decode(file);
    QCOMPARE(ample.ledger->memos().bytes(), 0);
    const InRun tight(50'000);
    EncodedImage(file).decode({9, 9, 9, 9});
    QCOMPARE(tight.ledger->memos().bytes(), 0);
  }

  void regions_equal_the_whole_when_turned_or_drafted() {
    const InRun run;
    Dice dice(2);
    for (int round = 0; round < 400; ++round) {
      JpegSettings settings = any_settings(dice);
      settings.exif = exif_block(dice.between(1, 8));
      const std::string file = encode_jpeg(make_picture(dice.size(150), 3), settings);
      EncodedImage whole(file);
      EncodedImage part(file);
      if (dice.coin()) {
        const Rect wanted = dice.rect_within(whole.size());
        const Size target = dice.size(6);
        const Rect drafted = whole.draft(wanted, target);
        QVERIFY(part.draft(wanted, target) == drafted);
        QVERIFY(drafted.top >= 0 && drafted.bottom() <= whole.size().height);
        QVERIFY(drafted.left >= 0 && drafted.right() <= whole.size().width);
        QVERIFY(drafted == wanted || (drafted.height >= target.height && drafted.width >= target.width));
      }
      const Rect region = dice.rect_within(whole.size());
      if (dice.coin()) EncodedImage(file).decode({});  // which leaves an index
      QVERIFY(bytes_of(part.decode(region)) == bytes_of(whole.decode().part(region)));
    }
  }

  void draft_takes_the_smallest_scale_that_is_enough() {
    const std::string file = encode_jpeg(make_picture({160, 322}, 3));
    EncodedImage image(file);
    QVERIFY(image.draft({40, 80, 120, 240}, {30, 30}) == (Rect{10, 20, 30, 60}));
    QVERIFY(image.size() == (Size{40, 81}));
  }

  void orientations_turn_the_image_upright() {
    const std::array<Levels, 10> upright{{{1, 2, 3, 4, 5, 6},
                                          {1, 2, 3, 4, 5, 6},
                                          {3, 2, 1, 6, 5, 4},
                                          {6, 5, 4, 3, 2, 1},
                                          {4, 5, 6, 1, 2, 3},
                                          {1, 4, 2, 5, 3, 6},
                                          {4, 1, 5, 2, 6, 3},
                                          {6, 3, 5, 2, 4, 1},
                                          {3, 6, 2, 5, 1, 4},
                                          {1, 2, 3, 4, 5, 6}}};
    for (int tag = 0; tag < 10; ++tag) {
      const std::string file =
          encode_png({2, 3}, upright[1], {.color_type = 0, .exif = exif_block(tag, tag % 2 == 0)});
      QCOMPARE(bytes_of(decode(file, {.channels = 1})), upright.at(tag));
      QCOMPARE(EncodedImage(file).size().height, tag >= 5 && tag <= 8 ? 3 : 2);
      QCOMPARE(bytes_of(decode(file, {.channels = 1, .orient = false})), upright[1]);
    }
    QVERIFY(decode(encode_jpeg(make_picture({5, 9}, 3), {.exif = exif_block(6)})).size == (Size{9, 5}));
  }

  void inks_become_rgb() {
    const Image inks = make_image({1, 1}, 4, {255, 100, 0, 128});
    for (const bool ycck : {false, true}) {
      const Image rgb = decode(encode_jpeg(inks, {.quality = 100, .ycck = ycck}));
      QVERIFY(largest_difference(rgb, make_image({1, 1}, 3, {128, 50, 0})) <= 1);
    }
  }

  void lossless_formats_give_back_their_pixels() {
    Dice dice(3);
    for (int round = 0; round < 20; ++round) {
      const Image rgb = make_picture(dice.size(40), 3, round);
      for (const std::string& file :
           {encode_png(rgb), encode_png(rgb.size, bytes_of(rgb), {.interlaced = true}), encode_webp(rgb),
            encode_bmp(rgb), encode_bmp(rgb, true)}) {
        for (const int channels : {1, 3, 4}) {
          const Rect region = dice.rect_within(rgb.size);
          QCOMPARE(bytes_of(EncodedImage(file, {channels}).decode(region)),
                   bytes_of(with_channels(rgb.part(region), channels)));
        }
      }
    }
  }

  void alpha_is_kept_or_dropped() {
    const Image rgba = make_image({1, 2}, 4, {255, 0, 0, 9, 10, 20, 30, 200});
    for (const std::string& file : {encode_png(rgba), encode_webp(rgba)}) {
      QCOMPARE(bytes_of(decode(file, {4})), bytes_of(rgba));
      QCOMPARE(bytes_of(decode(file, {3})), (Levels{255, 0, 0, 10, 20, 30}));
      QCOMPARE(bytes_of(decode(file, {1})), (Levels{76, 18}));
    }
    QCOMPARE(bytes_of(decode(encode_bmp(rgba), {4})), (Levels{255, 0, 0, 255, 10, 20, 30, 255}));
  }

  void png_depths_and_palettes_are_expanded() {
    QCOMPARE(bytes_of(decode(encode_png({1, 4}, {0b00011011}, {.color_type = 0, .bit_depth = 2}), {1})),
             (Levels{0, 85, 170, 255}));
    QCOMPARE(bytes_of(decode(encode_png({1, 2}, {0x80, 0x80, 0xFF, 0xFF}, {.color_type = 0, .bit_depth = 16}),
                             {1})),
             (Levels{128, 255}));
    QCOMPARE(bytes_of(decode(encode_png({1, 1}, {7, 7, 9, 9}, {.color_type = 4, .bit_depth = 16}), {4})),
             (Levels{7, 7, 7, 9}));
    const std::string paletted =
        encode_png({1, 2}, {0b10000000},
                   {.color_type = 3, .bit_depth = 1, .palette = {1, 2, 3, 4, 5, 6}, .palette_alpha = {7}});
    QCOMPARE(bytes_of(decode(paletted, {4})), (Levels{4, 5, 6, 255, 1, 2, 3, 7}));
    QCOMPARE(bytes_of(decode(paletted)), (Levels{4, 5, 6, 1, 2, 3}));
  }

  void trailing_bytes_are_ignored() {
    for (const std::string& file : files_of_every_kind({20, 30})) {
      QCOMPARE(bytes_of(decode(file + "\xFF\xD8 more \xFF\xD9\xFF")), bytes_of(decode(file)));
    }
  }

  void every_truncation_is_refused_whatever_the_region() {
    for (const std::string& file : files_of_every_kind({20, 16})) {
      // A file that lacks only its end mark is whole.
      const size_t needed = file.size() - (file.starts_with("\x89PNG")    ? 12
                                           : file.starts_with("\xFF\xD8") ? 2
                                                                          : 0);
      for (size_t length = 12; length < needed; ++length) {
        const std::string cut = file.substr(0, length);
        VERIFY_CONTAINS(error_of([&] { EncodedImage(cut).decode({0, 0, 1, 1}); }), "truncated");
      }
    }
  }

  void a_jpeg_that_was_cut_and_closed_is_refused() {
    for (const JpegSettings& settings : {JpegSettings{}, {.restart_interval = 2}, {.progressive = true}}) {
      const std::string file = encode_jpeg(make_picture({64, 64}, 3), settings);
      const std::string cut = file.substr(0, file.size() - 40) + "\xFF\xD9";
      VERIFY_CONTAINS(error_of([&] { EncodedImage(cut).decode({0, 0, 1, 1}); }), "damaged");
      VERIFY_CONTAINS(error_of([&] { EncodedImage(cut).decode({}); }), "damaged");
    }
  }

  void other_data_is_named() {
    VERIFY_CONTAINS(error_decoding(""), "empty");
    VERIFY_CONTAINS(error_decoding("GIF89a"), "GIF file is truncated");
    VERIFY_CONTAINS(error_decoding("\x01\x02"), "starts with 01 02");
    VERIFY_CONTAINS(error_decoding("cats/1.jpg"), "read_file");
  }

  void too_many_pixels_are_refused_from_the_header() {
    std::string jpeg = encode_jpeg(make_picture({8, 8}, 1));
    jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\xF0\x01\xF0\x01");
    std::string bmp = encode_bmp(make_picture({8, 8}, 3));
    bmp.replace(18, 4, "\xFF\xFF\xFF\x7F");
    for (const std::string& file : {jpeg, bmp}) {
      VERIFY_CONTAINS(error_of([&] { EncodedImage(file).size(); }), "too large");
    }
  }

  void damaged_files_fail_or_decode_alike_for_every_region() {
    Dice dice(4);
    const int rounds = std::max(qEnvironmentVariableIntValue("HEADRACE_FUZZ_ROUNDS"), 400);
    int refused = 0;
    int accepted = 0;
    for (const std::string& sound : files_of_every_kind({40, 56})) {
      for (int round = 0; round < rounds; ++round) {
        std::string file = sound;
        for (int changes = dice.between(1, 3); changes > 0; --changes) {
          const int last = static_cast<int>(file.size()) - 1;
          file[dice.between(0, dice.coin() ? last : std::min(last, 300))] ^=
              static_cast<char>(dice.coin() ? 1 << dice.between(0, 7) : dice.between(1, 255));
        }
        Size size;
        if (!error_of([&] { size = EncodedImage(file).size(); }).empty() || size.pixels() > 1'000'000)
          continue;
        const Rect region = dice.rect_within(size);
        Image whole;
        Image part;
        const std::string error = error_of([&] { whole = decode(file); });
        QCOMPARE(error_of([&] { part = EncodedImage(file).decode(region); }), error);
        if (file.starts_with("\xFF\xD8"))
          QCOMPARE(error_of([&] { open_stock_jpeg(file)->decode({0, 0, 1, 1}, 3); }), error);
        ++(error.empty() ? accepted : refused);
        if (!error.empty()) continue;
        QVERIFY(bytes_of(part) == bytes_of(whole.part(region)));
        if (file.starts_with("\xFF\xD8")) {
          QVERIFY(bytes_of(decode(file, {.orient = false})) ==
                  bytes_of(with_channels(decode_with_libjpeg(file), 3)));
        }
      }
    }
    QVERIFY(refused > 100 && accepted > 100);
  }

  void decoding_can_be_cancelled() {
    const Image flat = make_image({600, 600}, 3, Levels(size_t{600} * 600 * 3, 9));
    const std::array files{encode_jpeg(flat), encode_jpeg(flat, {.progressive = true}), encode_png(flat),
                           encode_webp(flat, false), encode_bmp(flat)};
    CancelledWork control;
    const WorkScope scope({&control});
    for (const std::string& file : files) QVERIFY_THROWS_EXCEPTION(Cancelled, decode(file));
  }
};

HEADRACE_SUITE(DecodeTest);
#include "decode_test.moc"
