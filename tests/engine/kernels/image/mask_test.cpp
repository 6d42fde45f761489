#include "kernels/image/codecs/mask.h"

#include "kernels/image/codecs/decode.h"
#include "tests/engine/kernels/image/test_images.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

using Levels = std::vector<uint8_t>;

Levels mask_of(const std::string& file, bool orient = true) {
  const Tensor mask = image::decode_mask(file, DType::UInt8, orient);
  return bytes_of(Image::of(mask));
}

}  // namespace

class MaskTest : public QObject {
  Q_OBJECT

 private slots:
  void palettes_and_greys_give_what_is_stored_at_every_depth() {
    constexpr Size kSize{11, 13};
    Dice dice(1);
    for (const int depth : {1, 2, 4, 8}) {
      const int row_bytes = (kSize.width * depth + 7) / 8;
      Levels numbers(kSize.pixels());
      Levels rows(size_t{1} * kSize.height * row_bytes);
      for (int i = 0; i < kSize.pixels(); ++i) {
        const int bit = i % kSize.width * depth;
        numbers[i] = dice.between(0, (1 << depth) - 1);
        rows[i / kSize.width * row_bytes + bit / 8] |= numbers[i] << (8 - depth - bit % 8);
      }
      for (const bool interlaced : {false, true}) {
        QCOMPARE(mask_of(encode_png(kSize, rows, {0, depth, interlaced})), numbers);
        QCOMPARE(mask_of(encode_png(kSize, rows, {3, depth, interlaced, Levels(3 << depth, 77), {0}})),
                 numbers);
      }
    }
  }

  void sixteen_bits_are_kept_or_refused() {
    const std::string file = encode_png({1, 2}, {0, 0, 1, 1}, {.color_type = 0, .bit_depth = 16});
    QCOMPARE(image::decode_mask(file, DType::UInt16, true).values<uint16_t>()[1], 257);
    VERIFY_CONTAINS(error_of([&] { mask_of(file); }), "decode_mask(data, uint16)");
  }

  void a_colour_file_must_be_grey() {
    const Image grey = make_image({1, 2}, 3, {4, 4, 4, 9, 9, 9});
    for (const std::string& file : {encode_png(grey), encode_webp(grey), encode_bmp(grey)})
      QCOMPARE(mask_of(file), (Levels{4, 9}));
    VERIFY_CONTAINS(error_of([] {
                      mask_of(encode_png(make_image({1, 1}, 3, {128, 0, 64})));
                    }),
                    "(128, 0, 64)");
  }

  void a_mask_turns_as_its_photo_does() {
    const Levels numbers{1, 2, 3, 4, 5, 6};
    for (int orientation = 1; orientation <= 8; ++orientation) {
      const std::string file =
          encode_png({2, 3}, numbers, {.color_type = 0, .exif = exif_block(orientation)});
      QCOMPARE(mask_of(file), bytes_of(image::EncodedImage(file, {.channels = 1}).decode()));
      QCOMPARE(mask_of(file, false), numbers);
    }
  }

  void a_file_cut_short_is_an_error() {
    const Image grey = make_image({1, 2}, 3, {4, 4, 4, 9, 9, 9});
    for (const std::string& file : {encode_png(grey), encode_bmp(grey)}) {
      // What follows the last pixel may be missing: a PNG's closing chunk, a BMP's padding.
      const size_t spare = file.starts_with("BM") ? 2 : 16;
      for (size_t size = 0; size + spare < file.size(); ++size)
        QVERIFY2(!error_of([&] { mask_of(file.substr(0, size)); }).empty(), std::to_string(size).c_str());
    }
  }
};

HEADRACE_SUITE(MaskTest);
#include "mask_test.moc"
