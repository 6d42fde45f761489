// The rarer image formats, sound, video, and the files of tokenizers.
#include "function/tokens/tokenize.h"
#include "kernels/audio/decode.h"
#include "kernels/image/codecs/decode.h"
#include "kernels/video/video.h"
#include "tests/engine/kernels/image/test_images.h"
#include "tests/fuzz/targets/target.h"

namespace headrace::fuzz {
namespace {

using namespace std::string_literals;

constexpr int64_t kMostPixels = 100'000;

// Numbers of `bytes` bytes each, the low byte first.
std::string packed(int bytes, std::initializer_list<uint64_t> numbers) {
  std::string text;
  for (const uint64_t number : numbers) text.append(reinterpret_cast<const char*>(&number), bytes);
  return text;
}

std::string counted(const std::string& tag, const std::string& body) {
  return tag + packed(4, {body.size()}) + body;
}

void feed_image(std::string_view file) {
  const size_t choice = file.size() % 4;
  image::EncodedImage encoded(file, {.channels = std::array{3, 1, 4, 0}[choice],
                                     .dtype = choice == 3 ? std::optional(DType::Float32) : std::nullopt});
  const image::Size size = encoded.size();
  if (size.pixels() > kMostPixels) return;
  const image::Rect region{size.height / 3, size.width / 2, size.height - size.height / 3,
                           size.width - size.width / 2};
  const image::Image pixels = encoded.decode(region);
  promise(pixels.size == region.size(), "the region has the size that was asked for");
  for (int y = 0; y < pixels.size.height; ++y)
    std::ignore = std::hash<std::string_view>()({pixels.row<char>(y), pixels.row_bytes()});
}

// 4 by 4 pixels, in one strip or one tile.
std::string tiff(uint64_t bits, uint64_t samples, uint64_t colours, uint64_t planes, bool tiled) {
  const uint64_t bytes = (tiled ? 256 : 16) * bits * samples / 8;
  std::map<uint64_t, uint64_t> tags{{256, 4},       {257, 4},       {258, bits},
                                    {259, 1},       {262, colours}, {274, 6},
                                    {277, samples}, {284, planes},  {339, bits == 32 ? 3 : 1}};
  const std::map<uint64_t, uint64_t> strips{{273, 8}, {278, 4}, {279, bytes}};
  const std::map<uint64_t, uint64_t> tiles{{322, 16}, {323, 16}, {324, 8}, {325, bytes}};
  tags.insert((tiled ? tiles : strips).begin(), (tiled ? tiles : strips).end());
  std::string file = "II*\0"s + packed(4, {8 + bytes}) + std::string(bytes, '<') + packed(2, {tags.size()});
  for (const auto& [tag, value] : tags) file += packed(2, {tag, 3}) + packed(4, {1, value});
  return file + packed(4, {0});
}

std::string bmp(uint64_t bits, uint64_t compression, const std::string& palette, const std::string& pixels) {
  const uint64_t start = 54 + palette.size();
  return "BM" + packed(4, {start + pixels.size(), 0, start, 40, 2, 2}) + packed(2, {1, bits}) +
         packed(4, {compression, pixels.size(), 0, 0, palette.size() / 4, 0}) + palette + pixels;
}

Seeds image_seeds() {
  return {tiff(8, 3, 2, 1, false),
          tiff(16, 1, 1, 1, true),
          tiff(8, 1, 0, 2, false),
          "GIF89a"s + packed(2, {1, 1}) + "\x80\0\0abcdef!\xf9\4\1\0\0\0\0,"s + packed(2, {0, 0, 1, 1}) +
              "\0\2\2D\1\0;"s,
          bmp(24, 0, "", "abcdef..ghijkl.."),
          bmp(8, 1, "abc.def.", "\2\1\0\0\2\0\0\1"s),
          "P5 2 2 255\nabcd",
          "P3\n# a note\n1 2\n255\n1 2 3 4 5 6\n"};
}

void feed_media(std::string_view file) {
  if (!video::is_video_file(file)) return static_cast<void>(audio::decode(file));
  video::Video clip(ffmpeg::File::of(file));
  const std::array<int64_t, 2> numbers{0, std::min<int64_t>(clip.frames() - 1, 20)};
  clip.decode(numbers, [](size_t /*place*/, const video::Frame& frame) {
    if (frame.size.pixels() <= kMostPixels) frame.pixels(image::Rect::all_of(frame.size));
  });
}

std::string avi() {
  const std::string frame =
      counted("00dc", testing::encode_jpeg(testing::make_picture({16, 16}, 3)) + "\0\0"s);
  const std::string even = frame + std::string(frame.size() % 2, '\0');
  const std::string stream =
      counted("strh", "vidsMJPG" + packed(4, {0, 0, 0, 1, 25, 0, 2, 0, 0, 0, 0, 0})) +
      counted("strf", packed(4, {40, 16, 16}) + packed(2, {1, 24}) + "MJPG" + packed(4, {0, 0, 0, 0, 0}));
  const std::string header = counted("avih", packed(4, {40'000, 0, 0, 0, 2, 0, 1, 0, 16, 16, 0, 0, 0, 0})) +
                             counted("LIST", "strl" + stream);
  return counted("RIFF", "AVI " + counted("LIST", "hdrl" + header) + counted("LIST", "movi" + even + even));
}

Seeds media_seeds() {
  const std::string samples = packed(2, {1, 200, 3000, 40'000, 5, 60, 700, 8000});
  std::string sphere =
      "NIST_1A\n   1024\nsample_count -i 8\nsample_rate -i 16000\nchannel_count -i 1\nsample_n_bytes -i "
      "2\nsample_byte_format -s2 01\nsample_coding -s3 pcm\nend_head\n";
  sphere.resize(1024, ' ');
  return {
      counted("RIFF",
              "WAVE" + counted("fmt ", packed(2, {1, 2}) + packed(4, {8000, 32'000}) + packed(2, {4, 16})) +
                  counted("data", samples)),
      "FORM\0\0\0\x3e"
      "AIFFCOMM\0\0\0\x12\0\1\0\0\0\x08\0\x10\x40\x0b\xfa\0\0\0\0\0\0\0SSND\0\0\0\x18\0\0\0\0\0\0\0\0"s +
          samples,
      sphere + samples, avi()};
}

// The first line is a text, and the rest is the file.
void feed_tokenizer(std::string_view input) {
  const size_t end = std::min(input.find('\n'), input.size());
  const fn::Tokenize tokenize(scratch_file("tokenizer.json", input.substr(end)), end % 2 == 0);
  const Tensor text = Tensor::scalar(Bytes(input.substr(0, end)));
  const Column texts(text.reshaped({1}));
  const std::array inputs{&texts};
  const Tensor ids = tokenize.run_ragged(inputs, {}).value().values();
  for (const int32_t id : ids.values<int32_t>()) tokenize.text_of(id);
}

Seeds tokenizer_seeds() {
  const std::string text = "The <s> mill's  wheels: 12 naïve 水車\n";
  const std::string added =
      R"("added_tokens": [{"id": 9, "content": "<s>", "lstrip": true, "normalized": false}],)";
  return {
      text + '{' + added +
          R"("normalizer": {"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true},
"pre_tokenizer": {"type": "BertPreTokenizer"}, "post_processor": {"type": "BertProcessing", "cls": ["a", 1], "sep": ["b", 2]},
"model": {"type": "WordPiece", "unk_token": "?", "continuing_subword_prefix": "##", "max_input_chars_per_word": 9,
"vocab": {"?": 0, "the": 1, "wheel": 2, "##s": 3}}})",
      text + '{' + added +
          R"("normalizer": {"type": "NFC"}, "pre_tokenizer": {"type": "Sequence", "pretokenizers": [
{"type": "Split", "pattern": {"Regex": "\\p{L}+| ?\\d"}, "behavior": "Isolated", "invert": false}, {"type": "Digits", "individual_digits": true},
{"type": "ByteLevel", "add_prefix_space": false, "use_regex": true}]},
"model": {"type": "BPE", "vocab": {"h": 0, "e": 1, "he": 2, "l": 3, "ll": 4, "hee": 5}, "merges": ["h e", "l l", "he e"]}})"};
}

}  // namespace

std::vector<Target> media_targets() {
  return {{"images", feed_image, image_seeds},
          {"media", feed_media, media_seeds},
          {"tokenizer", feed_tokenizer, tokenizer_seeds}};
}

}  // namespace headrace::fuzz
