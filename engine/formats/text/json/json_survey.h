#pragma once

#include <array>
#include <tuple>
#include <unordered_set>

#include "formats/text/json_line.h"
#include "formats/text/survey.h"

namespace headrace {

// What one name holds in all the records. A member of a nested object is called `parent_child`.
struct JsonKeySurvey {
  static constexpr size_t kKinds = static_cast<size_t>(JsonValue::Kind::Text) + 1;

  // Values whose lists are nested to one depth, with `?` where their lengths differ.
  struct Lists {
    Shape shape;
    int64_t values = 0;

    void add(const Shape& other, int64_t count);
  };

  std::string name;
  std::optional<std::string> parent;
  std::tuple<size_t, int64_t, size_t> start;  // its first file and block, and its order there
  std::array<Occurrence, kKinds> first;
  std::vector<Lists> filled;  // by depth, which does not count the lists around it
  std::vector<Lists> empty;   // likewise, for those with no leaves
  int64_t present = 0;        // how often it is there, and not null
  int64_t leaves = 0;
  size_t members = 0;
  bool has_objects = false;
  bool is_irregular = false;  // in some record it is no tensor
  bool is_partial = false;    // in some list of objects, one has it and another has nothing
  bool is_wide = false;       // float32 would change one of its numbers
  bool has_words = false;     // text that would not read as a number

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
  int find(std::string_view name);

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming): the standard's name
  };

  std::vector<std::string> names_;
  std::unordered_map<std::string, int, Hash, std::equal_to<>> places_;
  std::vector<int> successors_;  // of each name, when it was last found
  int last_ = 0;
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
