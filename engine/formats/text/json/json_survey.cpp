#include "formats/text/json/json_survey.h"

#include <algorithm>
#include <mutex>
#include <tuple>

#include "core/text.h"
#include "formats/text/columns.h"
#include "formats/text/json/json_file.h"
#include "formats/text/numbers.h"
#include "io/access_observer.h"

namespace headrace {
namespace {

using Kind = JsonValue::Kind;
using Lists = JsonKeySurvey::Lists;

// An object with more different keys than this uses them as data.
constexpr size_t kMostMembers = 16'384;
// float32 holds every whole number of this length.
constexpr size_t kSafeDigits = 7;

void add_lists(std::vector<Lists>& by_depth, const Shape& shape, int64_t values) {
  if (std::ssize(by_depth) <= shape.rank()) by_depth.resize(shape.rank() + 1);
  by_depth[shape.rank()].add(shape, values);
}

bool fits_float32(std::string_view text) {
  PlainNumber number;
  return number.scan(text.data(), '.', '.') && number.end == text.data() + text.size()
             ? number.fits_float32(text, NumberStyle::Point)
             : survives_float32(text, NumberStyle::Point);
}

// The keys of one block.
class BlockSummary {
 public:
  BlockSummary(const KeyFilter& filter, size_t file, const TextBlock& block, const JsonRecords& records)
      : parser_(
            block.text.view(), [&filter](std::string_view key) { return filter.passes(key); }, false),
        file_(file),
        offset_(block.offset) {
    if (const std::optional<JsonGrid> grid = records.grid_of(block)) {
      if (add_columns(*grid, filter, block.first_line)) return;
      found = {};
      finder_ = {};
      siblings_.clear();
    }
    records.for_each(block, [&](std::string_view record, int64_t line, const char* flaw) {
      ++found.records;
      line_ = line;
      try {
        if (flaw != nullptr) throw Error(flaw);
        parser_.parse(record).for_each_child([&](const JsonValue& member) {
          name_ = member.key;
          visit(member, -1, 1);
        });
      } catch (const Error& error) {
        note_invalid(error.what());
      }
      for (const int index : in_lists_) {
        const Siblings siblings = std::exchange(siblings_[index], {});
        found.keys[index].is_partial |= siblings.missing > 0 && siblings.shape[0] > 0;
      }
      in_lists_.clear();
    });
  }

  JsonSurvey found;

 private:
  // A key's values in one record's list of objects.
  struct Siblings {
    Shape shape;
    int64_t missing = 0;
  };

  // Returns false if some value is invalid.
  bool add_columns(const JsonGrid& grid, const KeyFilter& filter, int64_t first_line) {
    found.records = grid.rows();
    for (size_t column = 0; column < grid.keys().size(); ++column) {
      name_ = grid.keys()[column];
      const int index = filter.passes(name_) ? index_of_name(-1) : -1;
      if (index < 0) continue;
      JsonKeySurvey& key = found.keys[index];
      const scan::Cells cells = grid.column(column);
      key.present = grid.rows();
      for (int64_t row = 0; row < grid.rows(); ++row) {
        if (adds_nothing(cells[row], key)) [[likely]]
          continue;
        const JsonValue value = JsonGrid::value_of(cells[row]);
        if (value.kind == Kind::Invalid) return false;
        line_ = first_line + row;
        count(value, key);
        key.present -= value.kind == Kind::Null ? 1 : 0;
      }
      key.leaves = key.present;
      if (key.present > 0) add_lists(key.filled, {}, key.present);
    }
    return true;
  }

  // Whether the value is like those that have been counted.
  [[gnu::always_inline]] static bool adds_nothing(std::string_view cell, const JsonKeySurvey& key) {
    if (cell.front() == '"') return key.has_words;
    PlainNumber number;
    const bool is_plain =
        key.has(Kind::Float) ? number.read(cell, NumberStyle::Point) : number.read_whole(cell);
    return is_plain && !number.is_code(cell.data()) &&
           key.has(number.places == 0 ? Kind::Integer : Kind::Float) &&
           (key.is_wide || number.fits_float32(cell, NumberStyle::Point));
  }

  void note_invalid(std::string why) {
    if (!found.first_invalid.exists()) found.first_invalid = {file_, line_, std::move(why)};
  }

  int index_of_name(int parent) {
    if (const int index = finder_.find(name_); index >= 0) {
      if (parent < 0) found.keys[index].parent.reset();
      return index;
    }
    if (found.keys.size() > kMaxColumns || (parent >= 0 && found.keys[parent].members++ > kMostMembers))
      return -1;
    finder_.add(name_);
    siblings_.emplace_back();
    found.keys.push_back({name_,
                          parent < 0 ? std::nullopt : std::optional(found.keys[parent].name),
                          {file_, offset_, found.keys.size()}});
    return static_cast<int>(found.keys.size()) - 1;
  }

  // `places` is how many objects there are in the lists around it.
  void visit(const JsonValue& value, int parent, int64_t places) {
    const int index = index_of_name(parent);
    if (index < 0) return;
    JsonKeySurvey& key = found.keys[index];
    if (value.kind == Kind::Null) return count(value, key);
    const JsonLayout layout(value);
    ++key.present;
    key.is_irregular |= !layout.is_regular || (layout.has_text && layout.has_others);
    if (!layout.is_regular) return;
    if (places > 1) compare_with_siblings(index, layout.shape.rank() > 0 ? layout.shape : Shape{1}, places);
    const int64_t leaves = layout.shape.count();
    add_lists(leaves > 0 ? key.filled : key.empty, layout.shape, 1);
    key.leaves += leaves;
    key.has_objects |= layout.has_objects;
    if (!layout.has_objects) return value.for_each_leaf([&](const JsonValue& leaf) { count(leaf, key); });
    const size_t length = name_.size();
    value.for_each_leaf([&](const JsonValue& object) {
      object.for_each_child([&](const JsonValue& member) {
        (name_ += '_') += member.key;
        visit(member, index, places * leaves);
        name_.resize(length);
      });
    });
  }

  void compare_with_siblings(int index, const Shape& shape, int64_t places) {
    Siblings& siblings = siblings_[index];
    if (siblings.shape.rank() == 0) {
      siblings = {shape, places};
      in_lists_.push_back(index);
    }
    --siblings.missing;
    found.keys[index].is_irregular |= siblings.shape != shape;
  }

  void count(const JsonValue& value, JsonKeySurvey& key) {
    if (value.kind == Kind::Invalid) return note_invalid(parser_.why_invalid(value));
    if (value.kind == Kind::Text) {
      key.has_words = key.has_words || classify_number(value.text, NumberStyle::Point) >= NumberKind::Code;
    } else if (value.kind > Kind::Bool && (value.kind != Kind::Integer || value.text.size() > kSafeDigits)) {
      key.is_wide = key.is_wide || !fits_float32(value.text);
    }
    if (Occurrence& first = key.first[static_cast<size_t>(value.kind)]; !first.exists())
      first = {file_, line_, excerpt(value.text)};
  }

  JsonLineParser parser_;
  size_t file_;
  int64_t offset_;
  int64_t line_ = 0;
  std::string name_;
  KeyFinder finder_;
  std::vector<Siblings> siblings_;
  std::vector<int> in_lists_;  // the keys whose siblings are in use
};

class JsonSurveyor {
 public:
  JsonSurveyor(const TableFiles& files, TextOptions options, std::span<const std::string> columns)
      : files_(files), options_(std::move(options)), filter_(columns), numbers_(files) {}

  std::unique_ptr<TextFile> open(const std::string& path) {
    auto file = std::make_unique<TextFile>(path, options_);
    file->parse_by([this, number = numbers_.of(path), records = JsonRecords(*file)](const TextBlock& block) {
      merge(BlockSummary(filter_, number, block, records).found);
      return std::vector<Chunk>();
    });
    return file;
  }

  JsonSurvey& survey() { return *survey_; }

  std::shared_ptr<const JsonSurvey> finish() {
    if (survey_->keys.size() > kMaxColumns)
      fail("{} has more than {} different keys. Choose those to read with columns.", files_.paths.front(),
           format_count(kMaxColumns));
    std::ranges::sort(survey_->keys, {}, &JsonKeySurvey::start);
    return survey_;
  }

 private:
  void merge(const JsonSurvey& part) {
    const std::lock_guard lock(mutex_);
    survey_->records += part.records;
    keep_earlier(survey_->first_invalid, part.first_invalid);
    for (const JsonKeySurvey& key : part.keys) {
      if (const int index = finder_.find(key.name); index >= 0) {
        merge(key, survey_->keys[index]);
      } else if (has_room_for(key)) {
        finder_.add(key.name);
        survey_->keys.push_back(key);
        survey_->keys.back().members = 0;
      }
    }
  }

  bool has_room_for(const JsonKeySurvey& key) {
    if (survey_->keys.size() > kMaxColumns) return false;
    if (!key.parent) return true;
    const int index = finder_.find(*key.parent);
    if (index < 0) return false;
    JsonKeySurvey& parent = survey_->keys[index];
    parent.is_irregular |= ++parent.members > kMostMembers;
    return parent.members <= kMostMembers;
  }

  static void keep_earlier(Occurrence& kept, const Occurrence& other) {
    if (other.is_before(kept)) kept = other;
  }

  static void merge(const JsonKeySurvey& key, JsonKeySurvey& all) {
    if (!key.parent || (all.parent && key.start < all.start)) all.parent = key.parent;
    all.start = std::min(all.start, key.start);
    all.present += key.present;
    all.leaves += key.leaves;
    all.has_objects |= key.has_objects;
    all.is_irregular |= key.is_irregular;
    all.is_partial |= key.is_partial;
    all.is_wide |= key.is_wide;
    all.has_words |= key.has_words;
    for (size_t kind = 0; kind < all.first.size(); ++kind) keep_earlier(all.first[kind], key.first[kind]);
    for (const auto lists : {&JsonKeySurvey::filled, &JsonKeySurvey::empty}) {
      for (const Lists& each : key.*lists) {
        if (each.values > 0) add_lists(all.*lists, each.shape, each.values);
      }
    }
  }

  const TableFiles& files_;
  TextOptions options_;
  KeyFilter filter_;
  FileNumbers numbers_;
  std::mutex mutex_;
  KeyFinder finder_;
  std::shared_ptr<JsonSurvey> survey_ = std::make_shared<JsonSurvey>();
};

}  // namespace

void JsonKeySurvey::Lists::add(const Shape& other, int64_t count) {
  if (values == 0) shape = other;
  shape.loosen(other);
  values += count;
}

void KeyFinder::add(const std::string& name) {
  places_.emplace(name, static_cast<int>(names_.size()));
  names_.push_back(name);
  successors_.push_back(0);
}

int KeyFinder::find(std::string_view name) {
  if (names_.empty()) return -1;
  int& next = successors_[last_];
  if (names_[next] != name) {
    const auto found = places_.find(name);
    if (found == places_.end()) return -1;
    next = found->second;
  }
  return last_ = next;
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
    JsonSurveyor surveyor(files, options, columns);
    run_survey(
        files, [&](const std::string& path) { return surveyor.open(path); }, surveyor.survey());
    return surveyor.finish();
  }));
}

std::shared_ptr<const JsonSurvey> sample_jsonl(const TableFiles& files, const TextOptions& options,
                                               std::span<const std::string> columns) {
  JsonSurveyor surveyor(files, {options.encoding, kSampleBytes}, columns);
  for (auto path = files.paths.begin(); path != files.paths.end() && surveyor.survey().records == 0; ++path) {
    try {
      const auto file = surveyor.open(*path);
      for (std::optional<RecordBlock> block; surveyor.survey().records == 0 && (block = file->next_block());)
        block->parse();
    } catch (const Error& error) {
      if (!files.skip_errors || !is_bad_data(error.problem)) throw;
    }
  }
  surveyor.survey().sampled = true;
  return surveyor.finish();
}

}  // namespace headrace
