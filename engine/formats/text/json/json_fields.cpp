#include "formats/text/json/json_fields.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"
#include "formats/text/json/json_survey.h"

namespace headrace {
namespace {

using Kind = JsonValue::Kind;
using Lists = JsonKeySurvey::Lists;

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

// What is made of one key.
struct KeyPlan {
  const JsonKeySurvey* key;
  Shape outer;              // of the lists around it
  Shape shape;              // with its own
  int64_t places = 0;       // how many objects could have had it
  bool is_json = false;     // it is no tensor
  bool is_in_json = false;  // nor is something around it

  int depth() const { return shape.rank() - outer.rank(); }
  bool is_field() const { return is_json || !key->has_objects; }
};

using Plans = std::map<std::string_view, KeyPlan>;

// The shape of a key's own lists, at the depth of most values, and whether all the others can take it too.
std::pair<Shape, bool> own_lists(const JsonKeySurvey& key) {
  Lists usual;
  if (!key.filled.empty()) usual = *std::ranges::max_element(key.filled, {}, &Lists::values);
  if (key.filled.empty() && !key.empty.empty()) usual = key.empty.back();
  const bool has_lone_values = !key.filled.empty() && key.filled.front().values > 0;
  if (has_lone_values && std::max(key.filled.size(), key.empty.size()) == 2) {
    usual = key.filled.size() == 2 ? key.filled.back() : key.empty.back();
    usual.add({1}, 1);
  }
  const int depth = usual.shape.rank();
  bool agree = std::ssize(key.empty) <= depth + 1;
  for (const Lists& lists : key.filled)
    agree &= lists.values == 0 || lists.shape.rank() == depth || (lists.shape.rank() == 0 && depth == 1);
  for (const Lists& empty : key.empty) {
    if (empty.values == 0 || empty.shape.rank() > depth) continue;
    usual.add(empty.shape, empty.values);
    usual.shape[empty.shape.rank() - 1] = kUnknownSize;
  }
  return {usual.shape, agree};
}

// Keys that `types` calls bytes by name arrive as JSON text even if they are objects that could be opened.
Plans plan_keys(const JsonSurvey& survey, const ColumnOptions& options) {
  std::set<std::string> wanted_whole;
  for (const auto& [name, type] : options.types.named) {
    if (type.dtype == DType::Bytes) wanted_whole.insert(lower_ascii(name));
  }
  Plans plans;
  for (const JsonKeySurvey& key : survey.keys) {
    KeyPlan plan{.key = &key, .places = survey.records};
    if (const auto found = key.parent ? plans.find(*key.parent) : plans.end(); found != plans.end()) {
      const KeyPlan& parent = found->second;
      plan.outer = parent.shape;
      plan.places = parent.key->leaves + (parent.depth() == 0 ? parent.places - parent.key->present : 0);
      plan.is_in_json = parent.is_json || parent.is_in_json;
    }
    auto [own, agree] = own_lists(key);
    if (own.rank() > 0 && key.present < plan.places) own[0] = kUnknownSize;
    const bool is_too_deep = plan.outer.rank() + own.rank() > kMaxElementRank;
    plan.shape = plan.outer;
    for (int axis = 0; axis < own.rank() && !is_too_deep; ++axis) plan.shape.push_back(own[axis]);
    plan.is_json =
        key.is_irregular || !agree || is_too_deep || (key.is_partial && own.rank() > 0) ||
        (key.has_objects && (dtype_of_values(key) || wanted_whole.contains(lower_ascii(key.name))));
    plans.emplace(key.name, plan);
  }
  return plans;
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

bool arrives_as_json(const ChosenColumn& column, const KeyPlan& plan) {
  const TensorType* stated = column.type;
  return plan.is_json &&
         (stated == nullptr || (stated->dtype == DType::Bytes && stated->shape.rank() <= plan.outer.rank()));
}

// `plan` is null if no record that was looked at has the key.
TensorType type_of(const ChosenColumn& column, const KeyPlan* plan, bool sampled,
                   const ColumnOptions& options) {
  if (column.type != nullptr && column.type->shape.rank() > 0) return *column.type;
  TensorType type{DType::Bytes};
  if (plan == nullptr) {
    type.dtype = type_with_default(std::nullopt, column, options, true, sampled);
  } else if (arrives_as_json(column, *plan)) {
    type.shape = plan->outer;
  } else {
    const JsonKeySurvey& key = *plan->key;
    type = {type_with_default(dtype_of_values(key), column, options,
                              key.has(Kind::Null) || key.present < plan->places, key.is_wide || sampled),
            plan->shape};
  }
  if (column.type != nullptr) type.dtype = column.type->dtype;
  for (int axis = 0; sampled && axis < type.shape.rank(); ++axis) type.shape[axis] = kUnknownSize;
  if (const StatedDefault* stated = column.own_default; stated != nullptr && stated->is_list) {
    if ((plan == nullptr || plan->key->present == 0) && type.shape.rank() == 0) type.shape = {kUnknownSize};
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

// The first records will do if they show all the columns. Otherwise a misspelt one would be read as empty.
std::shared_ptr<const JsonSurvey> survey_for(const TableFiles& files, const TextOptions& options,
                                             const ColumnOptions& columns) {
  if (states_all(columns)) {
    auto sample = sample_jsonl(files, options, columns.columns);
    std::vector<std::string> names;
    for (const JsonKeySurvey& key : sample->keys) {
      if (key.present > 0) names.push_back(key.name);
    }
    for (const auto& [name, value] : columns.defaults.named) names.push_back(name);
    const NameIndex known(names);
    if (std::ranges::none_of(columns.columns,
                             [&](const std::string& name) { return known.find(name) == NameIndex::kAbsent; }))
      return sample;
  }
  return survey_jsonl(files, options, columns.columns);
}

// A member of what arrives as JSON text is a field only if `columns` names it.
std::vector<std::string> field_keys(const JsonSurvey& survey, const Plans& plans,
                                    const ColumnOptions& columns) {
  const NameIndex named(columns.columns);
  std::vector<std::string> names;
  for (const JsonKeySurvey& key : survey.keys) {
    const KeyPlan& plan = plans.at(key.name);
    if (plan.is_field() && (!plan.is_in_json || named.find(key.name) >= 0)) names.push_back(key.name);
  }
  return names;
}

}  // namespace

JsonFields infer_json_fields(const TableFiles& files, const TextOptions& options,
                             const ColumnOptions& columns, RecordFormat& format) {
  const auto survey = survey_for(files, options, columns);
  format.count = survey->count(files);
  if (survey->sound && survey->records == 0 && files.may_be_empty) {
    format.signature = make_signature({});
    return {};
  }
  const bool is_settled = states_all(columns);
  if (!is_settled && survey->keys.empty() &&
      (columns.columns.empty() || survey->first_invalid.exists() || survey->records == 0))
    fail_without_keys(files, options, *survey);

  const Plans plans = plan_keys(*survey, columns);
  std::vector<std::string> available = field_keys(*survey, plans, columns);
  if (available.empty() && columns.columns.empty()) fail_without_keys(files, options, *survey);
  ColumnOptions stated = columns;
  stated.columns = with_members(columns.columns, available);
  // One item's file may lack a key that the others have, and a file with no good record shows none.
  const bool may_lack_keys =
      is_settled && (files.may_be_empty || columns.defaults.all || survey->records == 0 ||
                     (survey->keys.empty() && survey->first_invalid.exists()));
  const NameIndex seen(available);
  for (const std::string& name : stated.columns) {
    if (may_lack_keys && seen.find(name) == NameIndex::kAbsent) available.push_back(name);
  }
  // Keys outside `columns` were not surveyed. Their names are needed if other parameters mention them, or for
  // a spelling suggestion.
  if (!columns.columns.empty() && names_others(stated, NameIndex(available))) {
    const auto sample = sample_jsonl(files, options, {});
    const NameIndex known(available);
    for (const JsonKeySurvey& key : sample->keys) {
      if (!plans.contains(key.name) && known.find(key.name) == NameIndex::kAbsent)
        available.push_back(key.name);
    }
  }

  Signature signature;
  JsonFields result;
  for (const ChosenColumn& column : choose_columns(stated, available, files.paths.front())) {
    JsonField field{.key = column.source >= 0 ? available[column.source] : column.name,
                    .is_stated = column.type != nullptr};
    const KeyPlan* plan = plans.contains(field.key) ? &plans.at(field.key) : nullptr;
    signature.push_back({column.name, type_of(column, plan, survey->sampled, stated)});
    field.fallback = fallback_for(column, signature.back().type, stated);
    if (plan != nullptr) {
      field.parent_size = plan->key->parent.value_or("").size();
      field.is_json = arrives_as_json(column, *plan);
      if (!field.is_stated) warn_if_mixed(*plan->key, files, format);
    }
    result.fields.push_back(std::move(field));
  }
  for (const auto& [name, plan] : plans) {
    if (plan.key->has_objects && plan.depth() == 1) result.lists_of_objects.emplace(name);
  }
  format.signature = make_signature(std::move(signature));
  return result;
}

}  // namespace headrace
