#pragma once

#include <array>
#include <unordered_set>

#include "formats/text/json_line.h"
#include "formats/text/survey.h"
#include "formats/text/text_file.h"

namespace headrace {

// What one name holds in all the records.
struct JsonKeySurvey {
  static constexpr size_t kKinds = static_cast<size_t>(JsonValue::Kind::Text) + 1;

  // Lists nested to one depth, with `?` where their lengths differ.
  struct Lists {
    Shape shape;
    int64_t records = 0;

    void add(const Shape& other, int64_t count);
  };

  std::string name;
  Occurrence start;  // its first record
  int place = 0;     // its order within that record
  std::array<Occurrence, kKinds> first;
  Occurrence rounded;         // the first that is too long for float32
  bool has_words = false;     // text that would not read as a number
  std::vector<Lists> filled;  // by depth
  std::vector<Lists> empty;   // likewise, for those with no values

  const Occurrence& sighting(JsonValue::Kind kind) const { return first[static_cast<size_t>(kind)]; }
  bool has(JsonValue::Kind kind) const { return sighting(kind).exists(); }
};

struct JsonSurvey : Survey {
  size_t columns() const override { return keys.size(); }

  std::vector<JsonKeySurvey> keys;  // in the order in which they first appear
  Occurrence first_invalid;         // its value holds the reason
};

// Finds names quickly, as records mostly have the same ones in the same order.
class KeyFinder {
 public:
  void add(const std::string& name);
  // Returns the name's index in the order of adding, or -1.
  int find(const std::string& name);

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, int> places_;
  size_t expected_ = 0;
};

// Decides which top-level keys lead to any of the given columns, ignoring letter case.
class KeyFilter {
 public:
  // With no columns, every key is accepted.
  explicit KeyFilter(std::span<const std::string> columns);
  bool passes(std::string_view key) const;

 private:
  std::unordered_set<std::string> keys_;
};

// Whether `name` is a member of `parent`, at any depth.
inline bool is_within(std::string_view name, std::string_view parent) {
  return name.size() > parent.size() && name[parent.size()] == '_' && name.starts_with(parent);
}

// Surveys the keys that lead to `columns`. Throws Error past kMaxColumns.
std::shared_ptr<const JsonSurvey> survey_jsonl(const TableFiles& files, const TextOptions& options,
                                               std::span<const std::string> columns);
// As survey_jsonl(), but reads only the first records.
std::shared_ptr<const JsonSurvey> sample_jsonl(const TableFiles& files, const TextOptions& options,
                                               std::span<const std::string> columns);

}  // namespace headrace
