#include "formats/text/json_survey.h"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "core/text.h"
#include "formats/text/columns.h"
#include "formats/text/numbers.h"
#include "io/access_observer.h"

namespace headrace {
namespace {

using Lists = JsonKeySurvey::Lists;

void add_lists(std::vector<Lists>& by_depth, const Shape& shape, int64_t records) {
  if (std::ssize(by_depth) <= shape.rank()) by_depth.resize(shape.rank() + 1);
  by_depth[shape.rank()].add(shape, records);
}

// The keys of one block.
class BlockSummary : public JsonVisitor {
 public:
  BlockSummary(const KeyFilter& filter, size_t file) : filter_(filter), here_{file} {}

  void add(const TextBlock& block) {
    JsonLineParser parser;
    block.for_each_line([&](std::string_view line, int64_t number) {
      if (is_blank(line)) return;
      ++found.records;
      here_.line = number;
      place_ = 0;
      try {
        parser.parse(line, *this);
      } catch (const Error& error) {
        if (!found.first_invalid.exists()) found.first_invalid = {here_.file, number, error.what()};
      }
    });
  }

  JsonSurvey found;

 private:
  bool wants(std::string_view key) override { return filter_.passes(key); }

  void values(const std::string& name, const Shape& lists, std::span<const JsonValue> values) override {
    ++place_;
    int index = finder_.find(name);
    if (index < 0) {
      if (found.keys.size() > kMaxColumns) return;
      index = static_cast<int>(found.keys.size());
      finder_.add(name);
      found.keys.push_back({name, here_, place_});
      last_lines_.push_back(0);
    }
    JsonKeySurvey& key = found.keys[index];
    for (const JsonValue& value : values) {
      key.has_words = key.has_words || (value.kind == JsonValue::Kind::Text &&
                                        classify_number(value.text, NumberStyle::Point) >= NumberKind::Code);
      Occurrence& first = key.first[static_cast<size_t>(value.kind)];
      if (!first.exists())
        first = {here_.file, here_.line,
                 value.kind == JsonValue::Kind::Text ? excerpt(value.text) : value.spelling()};
      const bool is_integer = value.kind == JsonValue::Kind::Integer;
      if (!key.rounded.exists() &&
          is_too_long_for_float32(is_integer ? static_cast<double>(value.integer) : value.number))
        key.rounded = {here_.file, here_.line, value.spelling()};
    }
    if (values.empty()) return add_lists(key.empty, lists, 1);
    // A null stands for a whole value of any shape, and a record counts once however many lists it has.
    if (lists.rank() == 0 && values.front().kind == JsonValue::Kind::Null) return;
    if (std::exchange(last_lines_[index], here_.line) != here_.line) add_lists(key.filled, lists, 1);
  }

  const KeyFilter& filter_;
  Occurrence here_;
  int place_ = 0;
  KeyFinder finder_;
  std::vector<int64_t> last_lines_;
};

class JsonSurveyor : public RecordFormat {
 public:
  JsonSurveyor(const TableFiles& files, TextOptions options, std::span<const std::string> columns)
      : files_(files), options_(std::move(options)), filter_(columns), numbers_(files) {}

  std::unique_ptr<RecordFile> open(const std::string& path) const override {
    auto file = std::make_unique<TextFile>(path, options_);
    file->parse_by([this, number = numbers_.of(path)](const TextBlock& block) {
      BlockSummary tally(filter_, number);
      tally.add(block);
      merge(tally.found);
      return std::vector<Chunk>();
    });
    return file;
  }

  int64_t records() const { return survey_->records; }

  std::shared_ptr<const JsonSurvey> finish(bool complete) const {
    survey_->complete = complete;
    std::ranges::sort(survey_->keys, {}, [](const JsonKeySurvey& key) {
      return std::tuple(key.start.file, key.start.line, key.place);
    });
    return survey_;
  }

 private:
  void merge(const JsonSurvey& part) const {
    const auto keep_earlier = [](Occurrence& kept, const Occurrence& other) {
      if (other.is_before(kept)) kept = other;
    };
    const std::lock_guard lock(mutex_);
    survey_->records += part.records;
    keep_earlier(survey_->first_invalid, part.first_invalid);
    for (const JsonKeySurvey& key : part.keys) {
      const int index = finder_.find(key.name);
      if (index < 0) {
        finder_.add(key.name);
        survey_->keys.push_back(key);
        continue;
      }
      JsonKeySurvey& all = survey_->keys[index];
      all.has_words = all.has_words || key.has_words;
      keep_earlier(all.rounded, key.rounded);
      if (key.start.is_before(all.start)) std::tie(all.start, all.place) = std::tie(key.start, key.place);
      for (size_t kind = 0; kind < all.first.size(); ++kind) keep_earlier(all.first[kind], key.first[kind]);
      for (const auto lists : {&JsonKeySurvey::filled, &JsonKeySurvey::empty}) {
        for (const Lists& each : key.*lists) {
          if (each.records > 0) add_lists(all.*lists, each.shape, each.records);
        }
      }
    }
    if (survey_->keys.size() > kMaxColumns)
      fail("{} has more than {} different keys. Choose those to read with columns.", files_.paths.front(),
           format_count(kMaxColumns));
  }

  const TableFiles& files_;
  TextOptions options_;
  KeyFilter filter_;
  FileNumbers numbers_;
  mutable std::mutex mutex_;
  mutable KeyFinder finder_;
  std::shared_ptr<JsonSurvey> survey_ = std::make_shared<JsonSurvey>();
};

}  // namespace

void JsonKeySurvey::Lists::add(const Shape& other, int64_t count) {
  if (records == 0) shape = other;
  for (int axis = 0; axis < other.rank(); ++axis) {
    if (shape[axis] != other[axis]) shape[axis] = kUnknownSize;
  }
  records += count;
}

void KeyFinder::add(const std::string& name) {
  places_.emplace(name, static_cast<int>(names_.size()));
  names_.push_back(name);
}

int KeyFinder::find(const std::string& name) {
  if (expected_ >= names_.size()) expected_ = 0;
  if (names_.empty() || names_[expected_] != name) {
    const auto found = places_.find(name);
    if (found == places_.end()) return -1;
    expected_ = found->second;
  }
  return static_cast<int>(expected_++);
}

KeyFilter::KeyFilter(std::span<const std::string> columns) {
  for (const std::string& column : columns) {
    const std::string name = lower_ascii(column);
    keys_.insert(name);
    for (size_t end = name.find('_'); end != std::string::npos; end = name.find('_', end + 1))
      keys_.insert(name.substr(0, end));
  }
}

bool KeyFilter::passes(std::string_view key) const {
  return keys_.empty() || keys_.contains(lower_ascii(key));
}

std::shared_ptr<const JsonSurvey> survey_jsonl(const TableFiles& files, const TextOptions& options,
                                               std::span<const std::string> columns) {
  const std::string method =
      fmt::format("jsonl {} {}\n{}", options.encoding, options.block_bytes, join(columns, "\n"));
  return std::static_pointer_cast<const JsonSurvey>(remembered_survey(files, method, [&] {
    const auto surveyor = std::make_shared<JsonSurveyor>(files, options, columns);
    return surveyor->finish(files.scan(surveyor));
  }));
}

std::shared_ptr<const JsonSurvey> sample_jsonl(const TableFiles& files, const TextOptions& options,
                                               std::span<const std::string> columns) {
  const JsonSurveyor surveyor(files, {options.encoding, kSampleBytes}, columns);
  for (auto path = files.paths.begin(); path != files.paths.end() && surveyor.records() == 0; ++path) {
    try {
      const auto file = surveyor.open(*path);
      for (std::optional<RecordBlock> block; surveyor.records() == 0 && (block = file->next_block());)
        block->parse();
    } catch (const Error& error) {
      if (!files.skip_errors || !is_bad_data(error.problem)) throw;
    }
  }
  return surveyor.finish(false);
}

}  // namespace headrace
