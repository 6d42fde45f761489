#include "formats/records/record_formats.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/text.h"
#include "formats/records/budgeted_file.h"
#include "io/archive.h"

namespace headrace {
namespace {

constexpr size_t kMaxExtensions = 1024;
constexpr int64_t kSurveyedSamples = 100;
constexpr int64_t kSurveyedTarBytes = 16 << 20;
constexpr const char* kKeyField = "key";

std::string field_name(std::string_view extension) {
  std::string name = lower_ascii(extension);
  std::replace(name.begin(), name.end(), '.', '_');
  return name;
}

// A file of a sample.
struct Member {
  ArchiveEntry entry;
  std::string key;
  std::string field;
};

// The dot before the longest of the `listed` extensions that the name ends in, or else its first dot.
size_t dot_before_extension(const std::string& name, size_t base, const std::set<std::string>& listed) {
  const size_t first = name.find('.', base);
  for (size_t dot = first; dot != std::string::npos && !listed.empty(); dot = name.find('.', dot + 1)) {
    if (listed.contains(field_name(std::string_view(name).substr(dot + 1)))) return dot;
  }
  return first;
}

// As the webdataset library does, it passes over folders, files with no extension and __metadata__. Hidden
// files go too, as macOS adds them.
std::optional<Member> next_member(Archive& tar, const std::set<std::string>& listed = {}) {
  while (std::optional<ArchiveEntry> entry = tar.next_entry()) {
    const std::string name = entry->name;
    const size_t base = name.rfind('/') + 1;
    const size_t dot = dot_before_extension(name, base, listed);
    const std::string_view top = std::string_view(name).substr(0, name.find('/'));
    if (entry->kind == ArchiveEntry::Kind::Other || dot == std::string::npos || name[base] == '.' ||
        dot + 1 == name.size() || (top.starts_with("__") && top.ends_with("__"))) {
      continue;
    }
    return Member{std::move(*entry), name.substr(0, dot), field_name(name.substr(dot + 1))};
  }
  return std::nullopt;
}

std::vector<std::string> surveyed_fields(const SourcePaths& files, const DefaultOf& default_of) {
  std::vector<std::string> fields;  // in order of appearance
  std::unordered_map<std::string, int64_t> uses;
  int64_t samples = 0;
  files.learn_from([&](const std::string& path) {
    try {
      const auto tar = Archive::of_tar(path, open_reader(path), 0);
      std::string key;
      while (const std::optional<Member> member = next_member(*tar)) {
        if (member->key != std::exchange(key, member->key)) {
          if (samples == kSurveyedSamples || (samples > 2 && member->entry.header_offset > kSurveyedTarBytes))
            break;
          ++samples;
        }
        if (uses[member->field]++ == 0) fields.push_back(member->field);
        if (fields.size() > kMaxExtensions) break;
      }
    } catch (const Error&) {
      if (samples == 0) throw;  // otherwise the run reports it later
    }
    return samples > 0;
  });
  if (fields.size() > kMaxExtensions) {
    fail("the first samples have more than {} extensions. Name the ones to read in columns.",
         format_count(kMaxExtensions));
  }
  std::vector<std::string> usual;
  std::copy_if(fields.begin(), fields.end(), std::back_inserter(usual), [&](const std::string& field) {
    return 2 * uses[field] >= samples || default_of({field, {DType::Bytes}}).defined();
  });
  return usual.empty() ? fields : usual;
}

struct Schema {
  SignaturePtr signature;  // the key comes first, if it is read
  bool has_key = true;
  std::set<std::string> listed;    // the extensions in `columns`, read or not
  bool needs_listed_file = false;  // in each sample, so that no other file can start one
  std::unordered_map<std::string, size_t> field_by_name;
  std::vector<Tensor> defaults;
  bool ignores_others = false;
};

struct Sample {
  std::string key;
  std::vector<std::optional<Bytes>> values;
  std::string flaw;
  bool is_damaged = false;

  bool is_whole() const { return std::find(values.begin(), values.end(), std::nullopt) == values.end(); }
};

// Names the samples of one block by their keys.
struct SampleNames : RecordNames {
  std::string name(int64_t record) const override { return path + " sample " + keys.at(record - first); }

  std::string path;
  int64_t first = 0;
  std::vector<std::string> keys;
};

class Block {
 public:
  Block(const Schema& schema, const std::string& path, int64_t first_sample) : schema_(schema) {
    names_->path = path;
    names_->first = first_sample;
  }

  int64_t samples() const { return std::ssize(names_->keys); }
  size_t bytes() const { return bytes_; }

  void add_failure(std::string key, std::string why) {
    bad_.push_back({samples() - std::ssize(bad_), names_->first + samples(), std::move(why)});
    names_->keys.push_back(std::move(key));
    bytes_ += kBytesForAValue;
  }

  // Adds one failure for a damaged stretch, which may have held any number of samples.
  void add_damage(std::string key, std::string why) {
    damaged_.insert(bad_.size());
    add_failure(std::move(key), std::move(why));
  }

  void add(Sample sample) {
    if (sample.is_damaged) return add_damage(std::move(sample.key), std::move(sample.flaw));
    for (size_t field = 0; field < sample.values.size() && sample.flaw.empty(); ++field) {
      if (sample.values[field]) continue;
      if (const Tensor& fallback = schema_.defaults[field]; fallback.defined()) {
        sample.values[field] = fallback.values<BytesView>()[0].loaded();
      } else {
        sample.flaw = fmt::format(
            "it has no {} file beside the others. Give a value in defaults, or if the tar is unsorted, make "
            "it "
            "again with --sort=name.",
            (*schema_.signature)[field].name);
      }
    }
    if (!sample.flaw.empty()) return add_failure(std::move(sample.key), std::move(sample.flaw));
    names_->keys.push_back(std::move(sample.key));
    bytes_ += kBytesForAValue;
    for (std::optional<Bytes>& value : sample.values) {
      bytes_ += value->view().size() + kBytesForAValue;
      values_.push_back(std::move(*value));
    }
  }

  std::vector<Chunk> finish() {
    const size_t fields = schema_.signature->size();
    Chunk good{.signature = schema_.signature, .size = samples() - std::ssize(bad_)};
    for (size_t field = 0; field < fields; ++field) {
      const Tensor column = Tensor::empty(DType::Bytes, {good.size});
      size_t index = field;
      for (BytesView& value : column.values<BytesView>())
        value = BytesView(values_[std::exchange(index, index + fields)]);
      column.keep_contents();
      good.columns.emplace_back(column);
    }
    std::vector<Chunk> chunks = in_record_order(std::move(good), bad_, names_, names_->first);
    size_t failures = 0;
    for (Chunk& chunk : chunks) {
      if (chunk.failed() && damaged_.contains(failures++)) chunk = Chunk::failure(*chunk.error);
    }
    return chunks;
  }

 private:
  static constexpr size_t kBytesForAValue = 256;  // beyond its contents

  const Schema& schema_;
  std::shared_ptr<SampleNames> names_ = std::make_shared<SampleNames>();
  std::vector<Bytes> values_;  // by sample, then field
  std::vector<BadRecord> bad_;
  std::set<size_t> damaged_;  // indices into the bad records
  size_t bytes_ = 0;
};

class Shard : public BudgetedFile {
 public:
  Shard(const Schema& schema, std::string path)
      : schema_(schema), path_(std::move(path)), reader_(open_reader(path_)) {}

  bool go_to(std::span<const int64_t> cursor) override {
    if (cursor.size() != 2 || cursor[0] < 0 || cursor[1] < 0) return false;
    start_ = cursor[0];
    samples_ = cursor[1];
    reader_ = open_reader(path_, {.offset = start_});
    return true;
  }

  std::optional<RecordBlock> next_block() override {
    if (!tar_) {
      tar_ = Archive::of_tar(path_, std::move(reader_), start_);
      advance();
    }
    std::vector<int64_t> cursor;
    if (member_ && !damage_) cursor = {member_->entry.header_offset, samples_};
    Block block(schema_, path_, samples_);
    const auto most = std::min<size_t>(kBlockBytes, allowance());
    while ((member_ || damage_) && block.bytes() < most) read_sample(block);
    if (block.samples() == 0) {
      if (failure_) std::rethrow_exception(failure_);
      return std::nullopt;
    }
    samples_ += block.samples();
    return RecordBlock{[chunks = block.finish()]() mutable { return std::move(chunks); }, block.bytes(),
                       std::move(cursor)};
  }

 private:
  // A damaged header means that some sample has lost a file. It is taken to be the neighbouring sample that
  // is incomplete, if there is one.
  void read_sample(Block& block) {
    std::optional<int64_t> damage = std::exchange(damage_, std::nullopt);
    if (!member_) return block.add_damage("at the end", damaged_at(*damage));

    Sample sample{member_->key, std::vector<std::optional<Bytes>>(schema_.signature->size())};
    if (schema_.has_key) sample.values.front() = Bytes(sample.key);
    while (member_ && member_->key == sample.key) {
      if (damage_) damage = std::exchange(damage_, std::nullopt);
      read_member(sample);
      advance();
    }
    if (sample.is_whole()) {
      if (damage) block.add_damage("before " + sample.key, damaged_at(*damage));
    } else if (damage || damage_) {
      sample.is_damaged = true;
      sample.flaw = damaged_at(damage ? *damage : *std::exchange(damage_, std::nullopt));
    } else if (failure_) {
      return;  // that failure stands for the sample
    }
    block.add(std::move(sample));
  }

  static std::string damaged_at(int64_t offset) {
    return fmt::format("the tar header at byte {} is damaged.", offset);
  }

  void read_member(Sample& sample) {
    const auto known = schema_.field_by_name.find(member_->field);
    const bool is_wanted = known != schema_.field_by_name.end();
    if ((!is_wanted && schema_.ignores_others) || !sample.flaw.empty()) return;
    const ArchiveEntry& entry = member_->entry;
    if (!is_wanted) {
      sample.flaw = fmt::format(
          "it has {}, but most of the first samples have no such file. Name the extensions to read in "
          "columns.",
          entry.name);
    } else if (sample.values[known->second]) {
      sample.flaw = fmt::format("{} is its second {} file.", entry.name, member_->field);
    } else if (entry.kind == ArchiveEntry::Kind::Link) {
      sample.flaw = entry.name + " is a link. Make the tar with --dereference --hard-dereference.";
    } else if (entry.size > kMaxBinaryRecordBytes) {
      sample.flaw = fmt::format("{} takes {}: the limit is {}.", entry.name, format_bytes(entry.size),
                                format_bytes(kMaxBinaryRecordBytes));
    } else {
      sample.values[known->second] = read_contents(entry);
    }
  }

  std::optional<Bytes> read_contents(const ArchiveEntry& entry) {
    try {
      const auto buffer = std::make_shared<Buffer>(entry.size);
      for (size_t filled = 0; filled < buffer->size();) {
        const size_t got = tar_->read({buffer->data() + filled, buffer->size() - filled});
        if (got == 0) fail("{} is damaged: {} is shorter than its header says.", path_, entry.name);
        filled += got;
      }
      return Bytes(buffer, {reinterpret_cast<const char*>(buffer->data()), buffer->size()});
    } catch (const Error&) {
      failure_ = std::current_exception();
      return std::nullopt;
    }
  }

  // An error is held back until the samples before it have been returned.
  void advance() {
    member_.reset();
    if (failure_) return;
    try {
      do {
        member_ = next_member(*tar_, schema_.listed);
      } while (member_ && schema_.needs_listed_file && !schema_.listed.contains(member_->field));
      damage_ = tar_->take_damage();
    } catch (const Error&) {
      failure_ = std::current_exception();
    }
  }

  const Schema& schema_;
  std::string path_;
  std::unique_ptr<Reader> reader_;  // until the first block
  int64_t start_ = 0;
  int64_t samples_ = 0;
  std::unique_ptr<Archive> tar_;
  std::optional<Member> member_;   // whose contents come next
  std::optional<int64_t> damage_;  // the offset of damage just before `member_`
  std::exception_ptr failure_;
};

class WebDatasetFormat : public RecordFormat {
 public:
  WebDatasetFormat(const SourcePaths& files, const std::vector<std::string>& columns,
                   const DefaultOf& default_of) {
    Signature fields{{kKeyField, {DType::Bytes}}};
    schema_.defaults.emplace_back();
    schema_.ignores_others = !columns.empty();
    for (const std::string& column : columns.empty() ? surveyed_fields(files, default_of) : columns) {
      const std::string name = field_name(column);
      if (name == kKeyField && columns.empty())
        fail("the extension .key clashes with the field key. Name the other extensions in columns.");
      if (name == kKeyField || !schema_.field_by_name.emplace(name, fields.size()).second) continue;
      schema_.defaults.push_back(default_of(fields.emplace_back(Field{name, {DType::Bytes}})));
      if (columns.empty()) continue;
      schema_.listed.insert(name);
      schema_.needs_listed_file |= !schema_.defaults.back().defined();
    }
    signature = schema_.signature = make_signature(std::move(fields));
  }

  std::shared_ptr<const RecordFormat> without(const std::set<std::string>& unread) const override {
    auto format = std::make_shared<WebDatasetFormat>(*this);
    Schema& schema = format->schema_;
    schema.has_key = schema_.has_key && !unread.contains(kKeyField);
    schema.ignores_others = true;
    schema.field_by_name.clear();
    schema.defaults.clear();
    Signature fields;
    for (size_t index = 0; index < signature->size(); ++index) {
      const Field& field = (*signature)[index];
      if (unread.contains(field.name)) continue;
      if (field.name != kKeyField) schema.field_by_name.emplace(field.name, fields.size());
      schema.defaults.push_back(schema_.defaults[index]);
      fields.push_back(field);
    }
    format->signature = schema.signature = make_signature(std::move(fields));
    return format;
  }

  std::unique_ptr<RecordFile> open(const std::string& path) const override {
    return std::make_unique<Shard>(schema_, path);
  }

 private:
  Schema schema_;
};

}  // namespace

std::shared_ptr<const RecordFormat> webdataset_format(const SourcePaths& files,
                                                      const std::vector<std::string>& columns,
                                                      const DefaultOf& default_of) {
  return std::make_shared<WebDatasetFormat>(files, columns, default_of);
}

}  // namespace headrace
