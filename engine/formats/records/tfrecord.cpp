#include "formats/records/record_formats.h"

#include <bit>
#include <cstring>

#include "core/count.h"
#include "core/text.h"
#include "core/work.h"
#include "formats/block_reader.h"
#include "formats/records/tf_example.h"
#include "formats/records/tfrecord_checksum.h"

namespace headrace {
namespace {

// A record is its length in 8 bytes, their checksum in 4, its data, and their checksum in 4.
constexpr size_t kLengthBytes = 8;
constexpr size_t kChecksumBytes = 4;
constexpr size_t kHeaderBytes = kLengthBytes + kChecksumBytes;
constexpr size_t kFramingBytes = kHeaderBytes + kChecksumBytes;

constexpr int64_t kSurveyedRecords = 10'000;
constexpr size_t kSurveyedBytes = size_t{16} << 20;
constexpr int64_t kSampledRecords = 1'000;  // of each further file, or one block
// Defaults and empty lists can make a row far larger than its record.
constexpr int64_t kMostParsedBytesInABlock = 4 << 20;

template <typename T>
T load(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// Whether `data` matches the checksum that follows it.
bool is_intact(std::string_view data) { return tfrecord_checksum(data) == load<uint32_t>(data.end()); }

bool starts_with_header(std::string_view bytes) {
  return bytes.size() >= kHeaderBytes && is_intact(bytes.substr(0, kLengthBytes));
}

bool starts_as_zlib(std::string_view bytes) {
  const unsigned mark = bytes.size() >= 2 ? __builtin_bswap16(load<uint16_t>(bytes.begin())) : 0;
  return (mark & 0x8f20) == 0x0800 && mark % 31 == 0;
}

// Whole records whose lengths have been verified, or else a damaged stretch of the file.
struct Frames {
  Bytes bytes;
  int64_t offset = 0;
  int64_t first_record = 0;
  std::string damage;

  // Calls `visit(data)` for each record, and returns those that are damaged or for which it throws.
  template <typename Visit>
  std::vector<BadRecord> for_each_record(Visit visit) const {
    if (!damage.empty()) return {{0, first_record, damage}};
    std::vector<BadRecord> bad;
    const std::string_view all = bytes.view();
    for (size_t place = 0, index = 0; place < all.size(); ++index) {
      const std::string_view data(all.data() + place + kHeaderBytes, load<uint64_t>(all.data() + place));
      try {
        if (!is_intact(data))
          fail("its checksum is wrong: the file is damaged after byte {}.", offset + place);
        visit(data);
      } catch (const Error& error) {
        bad.push_back({static_cast<int64_t>(index - bad.size()), first_record + static_cast<int64_t>(index),
                       error.what()});
      }
      place += kFramingBytes + data.size();
    }
    return bad;
  }
};

class RecordSplitter {
 public:
  RecordSplitter(std::string path, Compression compression)
      : path_(std::move(path)), compression_(compression), in_(nullptr) {
    if (compression != Compression::ByContent || path_.ends_with(".gz")) {
      go_to(0, 0);
      return;
    }
    // A record's length can look like gzip's magic number, so the file is first tried uncompressed.
    compression_ = Compression::None;
    go_to(0, 0);
    if (!in_.fill(kHeaderBytes) && in_.held().empty()) return;
    if (starts_with_header(in_.held())) return;
    compression_ = starts_as_zlib(in_.held()) ? Compression::Zlib : Compression::ByContent;
    go_to(0, 0);
  }

  void go_to(int64_t offset, int64_t record) {
    in_ = BlockReader(open_reader(path_, {offset, compression_}), offset);
    record_ = record;
  }

  std::optional<Frames> next(int64_t most_records) {
    if (std::exchange(is_lost_, false) && !find_a_header()) return std::nullopt;
    if (in_.held().size() < kHeaderBytes) in_.fill(kBlockBytes);
    if (in_.held().empty()) {
      in_.throw_if_damaged();
      return std::nullopt;
    }
    if (in_.held().size() < kHeaderBytes) fail_as_cut_short();
    Frames frames{.offset = in_.offset(), .first_record = record_};
    if (!starts_with_header(in_.held())) {
      frames.damage = damaged_header();
      is_lost_ = true;
      ++record_;
      return frames;
    }
    const auto length = load<uint64_t>(in_.held().begin());
    if (length > kMaxBinaryRecordBytes) {
      fail("{} record {} claims {} bytes: the limit is {}.", path_, record_, length,
           format_bytes(kMaxBinaryRecordBytes));
    }
    if (const size_t needed = kFramingBytes + length; in_.held().size() < needed) {
      in_.fill(std::max(needed + kHeaderBytes, kBlockBytes));
      if (in_.held().size() < needed) fail_as_cut_short();
    }
    frames.bytes = in_.take(pass_whole_records(most_records));
    return frames;
  }

 private:
  // Steps over whole records, and returns how many bytes they take. The first header has been verified.
  size_t pass_whole_records(int64_t most) {
    const std::string_view held = in_.held();
    const char* verified = held.data();
    size_t end = 0;
    for (; most > 0 && held.size() - end >= kFramingBytes; --most, ++record_) {
      const char* header = held.data() + end;
      // Records of equal length have equal headers, which need no second check.
      if (std::memcmp(header, verified, kHeaderBytes) != 0 && !is_intact({header, kLengthBytes})) break;
      verified = header;
      const auto length = load<uint64_t>(header);
      if (length > held.size() - end - kFramingBytes) break;
      end += kFramingBytes + length;
    }
    return end;
  }

  // After a damaged length, searches for the next length whose checksum is right.
  bool find_a_header() {
    in_.drop(1);
    while (in_.fill(kBlockBytes) || in_.held().size() >= kHeaderBytes) {
      throw_if_cancelled();
      for (; in_.held().size() >= kHeaderBytes; in_.drop(1)) {
        if (load<uint64_t>(in_.held().begin()) <= kMaxBinaryRecordBytes && starts_with_header(in_.held()))
          return true;
      }
    }
    return false;
  }

  std::string damaged_header() const {
    if (in_.offset() > 0)
      return fmt::format("its length's checksum is wrong: the file is damaged at byte {}.", in_.offset());
    return "its length's checksum is wrong: this is not a TFRecord file, or it is damaged, or compression is "
           "not what it was written with.";
  }

  [[noreturn]] void fail_as_cut_short() const {
    in_.throw_if_damaged();
    fail("{} is cut short: it ends in record {}, which starts at byte {}.", path_, record_, in_.offset());
  }

  std::string path_;
  Compression compression_;
  BlockReader in_;
  int64_t record_ = 0;
  bool is_lost_ = false;
};

Signature surveyed_features(const SourcePaths& files, const TfRecordOptions& options) {
  ExampleSurvey survey;
  size_t bytes = 0;
  const auto is_enough = [&] {
    return survey.records() >= kSurveyedRecords || (bytes >= kSurveyedBytes && survey.records() > 0);
  };
  files.learn_from([&](const std::string& path) {
    std::string first_damage;
    try {
      RecordSplitter cutter(path, options.compression);
      for (size_t begun = bytes; (!is_enough() || bytes == begun) && bytes - begun < kSurveyedBytes;) {
        const std::optional<Frames> frames =
            cutter.next(is_enough() ? kSampledRecords : kSurveyedRecords - survey.records());
        if (!frames) break;
        bytes += frames->bytes.view().size() + kHeaderBytes;
        const auto bad = frames->for_each_record([&](std::string_view data) { survey.add(data); });
        if (!bad.empty() && first_damage.empty())
          first_damage = fmt::format("{} record {}: {}", path, bad.front().record, bad.front().why);
        if (!bad.empty() && !files.skips_errors) break;
      }
    } catch (const Error&) {
      if (survey.records() == 0) throw;  // otherwise the run reports it later
    }
    if (survey.records() == 0 && !first_damage.empty()) throw Error(first_damage);
    if (options.samples_every_file) return false;
    return is_enough() || (survey.records() > 0 && !files.are_quick_to_survey());
  });
  Signature features = survey.signature(options.default_of);
  if (features.empty() && survey.records() > 0)
    fail("the first records of {} have no features. List them in features.", files.paths.front());
  return features;
}

class TfRecordFormat : public RecordFormat {
 public:
  TfRecordFormat(const SourcePaths& files, const TfRecordOptions& options)
      : compression_(options.compression) {
    if (options.raw) {
      signature = make_signature(raw_record_fields());
    } else {
      signature = make_signature(options.features ? *options.features : surveyed_features(files, options));
      schema_.emplace(signature, options.default_of, options.features.has_value());
    }
    int64_t row_bytes = 1;
    for (const Field& field : *signature) {
      const int64_t overhead = field.type.shape.is_known() ? 0 : 2 * sizeof(Tensor);
      row_bytes = add_counts(row_bytes, add_counts(footprint_of(field.type), overhead));
    }
    records_in_a_block_ = std::max<int64_t>(1, kMostParsedBytesInABlock / row_bytes);
  }

  std::shared_ptr<const RecordFormat> without(const std::set<std::string>& fields) const override {
    if (!schema_) return nullptr;
    auto format = std::make_shared<TfRecordFormat>(*this);
    format->signature = format->schema_.emplace(schema_->without(fields)).signature;
    return format;
  }

  std::unique_ptr<RecordFile> open(const std::string& path) const override {
    return std::make_unique<File>(*this, path);
  }

 private:
  class File : public RecordFile {
   public:
    File(const TfRecordFormat& format, const std::string& path)
        : format_(format), cutter_(path, format.compression_), names_(numbered_records(path + " record")) {}

    std::optional<RecordBlock> next_block() override {
      std::optional<Frames> frames = cutter_.next(format_.records_in_a_block_);
      if (!frames) return std::nullopt;
      RecordBlock block{.bytes = frames->bytes.view().size(),
                        .cursor = {frames->offset, frames->first_record}};
      block.parse = [&format = format_, frames = std::move(*frames), names = names_] {
        return format.parse(frames, names);
      };
      return block;
    }

    bool go_to(std::span<const int64_t> cursor) override {
      if (cursor.size() != 2 || cursor[0] < 0 || cursor[1] < 0) return false;
      cutter_.go_to(cursor[0], cursor[1]);
      return true;
    }

   private:
    const TfRecordFormat& format_;
    RecordSplitter cutter_;
    RecordNamesPtr names_;
  };

  std::vector<Chunk> parse(const Frames& frames, const RecordNamesPtr& names) const {
    // The failure has no origin, because the number of records in a damaged stretch is unknown.
    if (!frames.damage.empty())
      return {Chunk::failure({.message = names->name(frames.first_record) + ": " + frames.damage})};
    Chunk good;
    std::vector<BadRecord> bad;
    if (schema_) {
      ExampleParser parser(*schema_);
      bad = frames.for_each_record([&](std::string_view data) { parser.add(data); });
      good = parser.finish();
    } else {
      std::vector<Bytes> records;
      bad = frames.for_each_record(
          [&](std::string_view data) { records.emplace_back(frames.bytes.owner(), data); });
      good = {signature, std::ssize(records), {Column(Tensor::of_bytes(records))}};
    }
    return in_record_order(std::move(good), bad, names, frames.first_record);
  }

  Compression compression_;
  std::optional<ExampleSchema> schema_;  // none for raw records
  int64_t records_in_a_block_;
};

}  // namespace

std::shared_ptr<const RecordFormat> tfrecord_format(const SourcePaths& files,
                                                    const TfRecordOptions& options) {
  return std::make_shared<TfRecordFormat>(files, options);
}

}  // namespace headrace
