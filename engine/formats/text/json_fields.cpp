#include "formats/text/json_fields.h"

#include <algorithm>
#include <map>

#include "core/text.h"
#include "formats/text/json_survey.h"

namespace headrace {
namespace {

using Kind = JsonValue::Kind;
using Lists = JsonKeySurvey::Lists;
using KeysByName = std::map<std::string_view, const JsonKeySurvey*>;

bool has_members(const JsonKeySurvey& key, const KeysByName& keys) {
  const auto next = keys.lower_bound(key.name + '_');
  return next != keys.end() && is_within(next->first, key.name);
}

// `columns`, with an object's name replaced by those of its members.
std::vector<std::string> with_members(const std::vector<std::string>& columns,
                                      const std::vector<std::string>& available) {
  const NameIndex index(available);
  std::vector<std::string> names;
  for (const std::string& column : columns) {
    const size_t before = names.size();
    if (index.find(column) == NameIndex::kAbsent) {
      std::ranges::copy_if(available, std::back_inserter(names),
                           [&](const std::string& name) { return is_within(name, column); });
    }
    if (names.size() == before) names.push_back(column);
  }
  return names;
}

std::optional<DType> dtype_of_values(const JsonKeySurvey& key) {
  const bool numbers = key.has(Kind::Integer) || key.has(Kind::Float);
  if (key.has(Kind::Text) || (key.has(Kind::Bool) && numbers)) return DType::Bytes;
  if (key.has(Kind::Float)) return DType::Float32;
  if (key.has(Kind::HugeInteger)) return DType::Bytes;
  if (numbers) return DType::Int64;
  return key.has(Kind::Bool) ? std::optional(DType::Bool) : std::nullopt;
}

// It takes the nesting depth of most records, so that the order of records does not matter. The others fail
// when read.
Lists lists_of(const JsonKeySurvey& key, const KeysByName& keys) {
  Lists usual;
  if (!key.filled.empty()) {
    usual = *std::ranges::max_element(key.filled, {}, &Lists::records);
  } else if (!key.empty.empty()) {
    usual = {key.empty.back().shape};
  }
  // An empty list of objects counts as an empty list for each of their members.
  for (size_t end = key.name.size(); end != std::string::npos && end > 0;
       end = key.name.rfind('_', end - 1)) {
    const auto holder = keys.find(std::string_view(key.name).substr(0, end));
    if (holder == keys.end()) continue;
    for (const Lists& empty : holder->second->empty) {
      if (empty.records == 0 || empty.shape.rank() > usual.shape.rank()) continue;
      for (int axis = 0; axis < empty.shape.rank(); ++axis) {
        if (usual.shape[axis] != empty.shape[axis] || usual.shape[axis] == 0)
          usual.shape[axis] = kUnknownSize;
      }
      usual.records += empty.records;
    }
  }
  return usual;
}

void warn_if_mixed(const JsonKeySurvey& key, const TableFiles& files, RecordFormat& format) {
  const Occurrence& number = key.sighting(key.has(Kind::Integer) ? Kind::Integer : Kind::Float);
  const Occurrence& word = key.sighting(key.has(Kind::Text) ? Kind::Text : Kind::Bool);
  const Occurrence& other = number.exists() || !key.has(Kind::Text) ? number : key.sighting(Kind::Bool);
  if (key.has(Kind::Text) && !key.has_words && !other.exists()) {
    add_warning(format, "types",
                fmt::format("{} is read as text, because its numbers are in quotes, as {} is at {}. Say in "
                            "types what it should be.",
                            key.name, word.value, word.place(files)));
  }
  if (!word.exists() || !other.exists()) return;
  add_warning(
      format, "types",
      fmt::format("{} is read as text, because {} has {} and {} has {}. Say in types what it should be.",
                  key.name, other.place(files), other.value, word.place(files), word.value));
}

// `key` is null if no record that was looked at has it.
TensorType type_of(const ChosenColumn& column, const JsonKeySurvey* key, const KeysByName& keys,
                   const JsonSurvey& survey, bool sampled, const ColumnOptions& options) {
  if (column.type != nullptr && column.type->shape.rank() > 0) return *column.type;
  const Lists lists = key != nullptr ? lists_of(*key, keys) : Lists();
  const bool has_gaps = key == nullptr || key->has(Kind::Null) || lists.records < survey.records;
  TensorType type{column.type != nullptr
                      ? column.type->dtype
                      : type_with_default(key != nullptr ? dtype_of_values(*key) : std::nullopt, column,
                                          options, has_gaps),
                  lists.shape};
  for (int axis = 0; sampled && axis < type.shape.rank(); ++axis) type.shape[axis] = kUnknownSize;
  if (const StatedDefault* stated = column.own_default; stated != nullptr && stated->is_list) {
    if (lists.records == 0 && type.shape.rank() == 0) type.shape = {kUnknownSize};
    if (type.shape.rank() > 0 && type.shape[0] != std::ssize(stated->values)) type.shape[0] = kUnknownSize;
  }
  return type;
}

// Whether the parameters settle everything but the lists' depth, which any record shows.
bool states_all(const ColumnOptions& options) {
  std::vector<std::string> typed;
  typed.reserve(options.types.named.size());
  for (const auto& [name, type] : options.types.named) typed.push_back(name);
  const NameIndex index(typed);
  return !options.columns.empty() &&
         (options.types.all || std::ranges::all_of(options.columns, [&](const std::string& name) {
            return index.find(name) >= 0;
          }));
}

bool names_others(const ColumnOptions& options, const NameIndex& known) {
  const auto is_other = [&](const std::string& name) { return known.find(name) == NameIndex::kAbsent; };
  const auto names_other = [&](const auto& entry) { return is_other(entry.first); };
  return std::ranges::any_of(options.columns, is_other) ||
         std::ranges::any_of(options.types.named, names_other) ||
         std::ranges::any_of(options.defaults.named, names_other);
}

[[noreturn]] void fail_without_keys(const TableFiles& files, const TextOptions& options,
                                    const JsonSurvey& survey) {
  if (const Occurrence& invalid = survey.first_invalid; invalid.exists())
    fail("{}: {}", invalid.place(files), invalid.value);
  // The survey ignores an unreadable file, so the first is opened here to raise its error.
  TextFile first(files.paths.front(), options);
  while (first.next_block()) {
  }
  fail("{} has no keys, so there are no fields to read.", first.path());
}

}  // namespace

std::vector<JsonField> infer_json_fields(const TableFiles& files, const TextOptions& options,
                                         const ColumnOptions& columns, RecordFormat& format) {
  const bool sampled = states_all(columns);
  const auto survey = (sampled ? sample_jsonl : survey_jsonl)(files, options, columns.columns);
  if (survey->complete && !files.skip_errors) format.count = survey->records;
  if (survey->complete && survey->records == 0 && files.may_be_empty) return {};
  if (!sampled && survey->keys.empty() &&
      (columns.columns.empty() || survey->first_invalid.exists() || survey->records == 0))
    fail_without_keys(files, options, *survey);

  KeysByName keys;
  for (const JsonKeySurvey& key : survey->keys) keys.emplace(key.name, &key);
  std::vector<std::string> available;
  for (const JsonKeySurvey& key : survey->keys) {
    if (!key.filled.empty() || !has_members(key, keys)) available.push_back(key.name);
  }
  ColumnOptions stated = columns;
  stated.columns = with_members(columns.columns, available);
  const NameIndex seen(available);
  for (const std::string& name : stated.columns) {
    if (sampled && seen.find(name) == NameIndex::kAbsent) available.push_back(name);
  }
  // Keys outside `columns` were not surveyed. Their names are needed if other parameters mention them, or for
  // a spelling suggestion.
  if (!columns.columns.empty() && names_others(stated, NameIndex(available))) {
    const auto sample = sample_jsonl(files, options, {});
    const NameIndex known(available);
    for (const JsonKeySurvey& key : sample->keys) {
      if (!keys.contains(key.name) && known.find(key.name) == NameIndex::kAbsent)
        available.push_back(key.name);
    }
  }

  Signature signature;
  std::vector<JsonField> fields;
  for (const ChosenColumn& column : choose_columns(stated, available, files.paths.front())) {
    const std::string& name = column.source >= 0 ? available[column.source] : column.name;
    const JsonKeySurvey* key = keys.contains(name) ? keys.at(name) : nullptr;
    signature.push_back({column.name, type_of(column, key, keys, *survey, sampled, stated)});
    fields.push_back({name, fallback_for(column, signature.back().type, stated)});
    if (column.type != nullptr || key == nullptr) continue;
    warn_if_mixed(*key, files, format);
    if (signature.back().type.dtype == DType::Float32)
      warn_if_rounded(column.name, key->rounded, files, format);
  }
  format.signature = make_signature(std::move(signature));
  return fields;
}

}  // namespace headrace
