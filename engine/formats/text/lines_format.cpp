#include "formats/text/json_line.h"
#include "formats/text/text_formats.h"

namespace headrace {
namespace {

class LinesFormat : public RecordFormat {
 public:
  explicit LinesFormat(TextOptions options) : options_(std::move(options)) {
    signature = make_signature({{"line", {DType::Bytes}}});
  }

  std::unique_ptr<RecordFile> open(const std::string& path) const override {
    auto file = std::make_unique<TextFile>(path, options_);
    file->parse_by([this](const TextBlock& block) { return parse(block); });
    return file;
  }

 private:
  std::vector<Chunk> parse(const TextBlock& block) const {
    if (block.has_undecodable(block.text.view())) return parse_with_failures(block);
    Tensor lines = Tensor::empty(DType::Bytes, {block.lines});
    BytesView* out = lines.values<BytesView>().data();
    block.for_each_line(
        [&](std::string_view line, int64_t /*number*/) { *out++ = BytesView(*block.text.owner(), line); });
    lines.keep_contents();
    return {{signature,
             block.lines,
             {Column(std::move(lines))},
             Origins(block.names, block.first_line, block.lines)}};
  }

  std::vector<Chunk> parse_with_failures(const TextBlock& block) const {
    const Tensor lines = Tensor::empty(DType::Bytes, {block.lines});
    Chunk good{signature};
    std::vector<BadRecord> bad;
    block.for_each_line([&](std::string_view line, int64_t number) {
      if (block.has_undecodable(line))
        return bad.push_back({good.size, number, excerpt(line) + ' ' + is_not_in(block.encoding)});
      lines.values<BytesView>()[good.size++] = BytesView(*block.text.owner(), line);
      good.origins.append(block.names, number);
    });
    lines.keep_contents();
    good.columns.emplace_back(lines.rows(0, good.size));
    return with_bad_records(good, bad, block.names);
  }

  TextOptions options_;
};

}  // namespace

std::shared_ptr<RecordFormat> lines_format(const TextOptions& options) {
  return std::make_shared<LinesFormat>(options);
}

std::optional<std::string> doubt_about_encoding(const std::string& path, const TextOptions& options) {
  if (options.encoding == kUndecoded) return std::nullopt;
  TextFile file(path, options);
  if (file.encoding() != "utf-8") return std::nullopt;
  const std::string_view start = file.peek(kSampleBytes);
  if (is_utf8(start.size() < kSampleBytes ? start : start.substr(0, start.find_last_of("\r\n") + 1)))
    return std::nullopt;
  return fmt::format(
      "{} is not UTF-8, so its lines keep the bytes that they have. {} If that is as it should be, set "
      "encoding: none.",
      path, kEncodingRemedy);
}

}  // namespace headrace
