#include "formats/records/tf_example.h"

#include <algorithm>
#include <cstring>
#include <protozero/pbf_reader.hpp>

#include "core/text.h"

namespace headrace {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;

// The field numbers of a Feature.
enum class ListKind { Bytes = 1, Floats = 2, Integers = 3 };

constexpr uint32_t kFirstField = protozero::tag_and_type(1, pbf_wire_type::length_delimited);
constexpr uint32_t kSecondField = protozero::tag_and_type(2, pbf_wire_type::length_delimited);
constexpr uint32_t kUnpackedFloat = protozero::tag_and_type(1, pbf_wire_type::fixed32);
constexpr uint32_t kUnpackedInteger = protozero::tag_and_type(1, pbf_wire_type::varint);

[[noreturn]] void fail_as_no_example() {
  fail("it is not a tf.train.Example. To take each record as it is, set raw: true.");
}

std::string_view view_of(pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

pbf_reader message_of(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

ListKind kind_of(DType dtype) {
  return dtype == DType::Bytes ? ListKind::Bytes : is_float(dtype) ? ListKind::Floats : ListKind::Integers;
}

DType natural_type(ListKind kind) {
  return kind == ListKind::Bytes ? DType::Bytes : kind == ListKind::Floats ? DType::Float32 : DType::Int64;
}

// Calls `visit(name, value)` for a map from names to features, or to lists of them.
template <typename Visit>
void for_each_entry(pbf_reader map, Visit visit) {
  while (map.next()) {
    if (map.tag_and_type() != kFirstField) fail_as_no_example();
    std::string_view name;
    std::string_view value;
    for (pbf_reader entry = map.get_message(); entry.next();) {
      if (entry.tag_and_type() != kFirstField && entry.tag_and_type() != kSecondField) fail_as_no_example();
      std::string_view& part = entry.tag() == 1 ? name : value;
      part = view_of(entry);
    }
    visit(name, value);
  }
}

// Calls `visit(name, feature)`. Returns the feature lists of a SequenceExample, whose context this visits.
template <typename Visit>
std::string_view for_each_feature(std::string_view record, Visit visit) {
  std::string_view feature_lists;
  for (pbf_reader example = message_of(record); example.next();) {
    if (example.tag_and_type() == kSecondField) {
      feature_lists = view_of(example);
      continue;
    }
    if (example.tag_and_type() != kFirstField) fail_as_no_example();
    for_each_entry(example.get_message(), visit);
  }
  return feature_lists;
}

// Calls `visit(kind, list)`. A writer may split a list into several.
template <typename Visit>
void for_each_list(std::string_view feature, Visit visit) {
  for (pbf_reader lists = message_of(feature); lists.next();) {
    if (lists.tag() > 3 || lists.wire_type() != pbf_wire_type::length_delimited) fail_as_no_example();
    const auto kind = static_cast<ListKind>(lists.tag());
    visit(kind, lists.get_message());
  }
}

int64_t collect_bytes(pbf_reader list, RowCollector& values) {
  int64_t count = 0;
  for (; list.next(); ++count) {
    if (list.tag_and_type() != kFirstField) fail_as_no_example();
    values.append(view_of(list));
  }
  return count;
}

[[noreturn]] void fail_as_too_large(const Field& field, auto value) {
  fail("feature {} holds {}, which does not fit in {}. Give it a wider type in features.", field.name, value,
       name_of(field.type.dtype));
}

int64_t collect_floats(pbf_reader list, const Field& field, RowCollector& values) {
  const DType dtype = field.type.dtype;
  const auto collect = [&](float value) {
    if (!store_float(dtype, value, values.extend(1))) fail_as_too_large(field, value);
  };
  int64_t count = 0;
  while (list.next()) {
    if (list.tag_and_type() == kUnpackedFloat) {
      collect(list.get_float());
      ++count;
      continue;
    }
    if (list.tag_and_type() != kFirstField) fail_as_no_example();
    const std::string_view packed = view_of(list);
    if (packed.size() % sizeof(float) != 0) fail_as_no_example();
    count += static_cast<int64_t>(packed.size() / sizeof(float));
    if (dtype == DType::Float32) {
      std::memcpy(values.extend(packed.size() / sizeof(float)), packed.data(), packed.size());
      continue;
    }
    for (size_t offset = 0; offset < packed.size(); offset += sizeof(float)) {
      float value = 0;
      std::memcpy(&value, packed.data() + offset, sizeof value);
      collect(value);
    }
  }
  return count;
}

int64_t collect_integers(pbf_reader list, const Field& field, RowCollector& values) {
  int64_t count = 0;
  const auto collect = [&, dtype = field.type.dtype](int64_t value) {
    ++count;
    if (dtype == DType::Int64) {
      std::memcpy(values.extend(1), &value, sizeof value);
    } else if (!store_integer(dtype, value, values.extend(1))) {
      fail_as_too_large(field, value);
    }
  };
  while (list.next()) {
    if (list.tag_and_type() == kUnpackedInteger) {
      collect(list.get_int64());
      continue;
    }
    if (list.tag_and_type() != kFirstField) fail_as_no_example();
    const std::string_view packed = view_of(list);
    for (const char* next = packed.begin(); next != packed.end();)
      collect(static_cast<int64_t>(protozero::decode_varint(&next, packed.end())));
  }
  return count;
}

// Returns how many values it held.
int64_t collect(std::string_view feature, const Field& field, RowCollector& values) {
  int64_t count = 0;
  for_each_list(feature, [&](ListKind kind, pbf_reader list) {
    if (list.length() == 0) return;
    if (kind != kind_of(field.type.dtype)) {
      fail("feature {} holds {} values, not {}. Give its type in features, and convert it in a map.",
           field.name, name_of(natural_type(kind)), name_of(field.type.dtype));
    }
    count += kind == ListKind::Bytes    ? collect_bytes(list, values)
             : kind == ListKind::Floats ? collect_floats(list, field, values)
                                        : collect_integers(list, field, values);
  });
  return count;
}

// A feature list's steps lie along the field's first axis.
int64_t collect_steps(std::string_view feature_list, const Field& field, RowCollector& values) {
  const Shape& shape = field.type.shape;
  if (shape.rank() == 0)
    fail("{} is a feature list. Give it as {}[?] in features.", field.name, name_of(field.type.dtype));
  int64_t count = 0;
  int64_t each = shape.without_leading().is_known() ? shape.without_leading().count() : kUnknownSize;
  for (pbf_reader steps = message_of(feature_list); steps.next();) {
    if (steps.tag_and_type() != kFirstField) fail_as_no_example();
    const int64_t found = collect(view_of(steps), field, values);
    if (each == kUnknownSize) each = found;
    if (found != each) {
      fail(
          "a step of the feature list {} has {}, which is not a row of {}. If all have as many, give it as "
          "{}[?,{}] in features.",
          field.name, count_of(found, "value"), to_string(field.type), name_of(field.type.dtype), found);
    }
    count += found;
  }
  return count;
}

}  // namespace

ExampleSchema::ExampleSchema(SignaturePtr fields, const DefaultOf& default_of, bool ignores_others)
    : signature(std::move(fields)), ignores_others(ignores_others) {
  for (const Field& field : *signature) {
    field_by_name.emplace(field.name, static_cast<int>(default_rows.size()));
    default_rows.push_back(default_row(field.type, default_of(field)));
  }
}

ExampleSchema ExampleSchema::without(const std::set<std::string>& fields) const {
  Signature kept = *signature;
  std::erase_if(kept, [&](const Field& field) { return fields.contains(field.name); });
  ExampleSchema schema(
      make_signature(std::move(kept)), [](const Field& /*field*/) { return Tensor(); }, true);
  for (const auto& [name, place] : schema.field_by_name)
    schema.default_rows[place] = default_rows[field_by_name.at(name)];
  return schema;
}

ExampleParser::ExampleParser(const ExampleSchema& schema) : schema_(schema) {
  slots_.reserve(schema.signature->size());
  for (const Field& field : *schema.signature) {
    Slot& slot = slots_.emplace_back(Slot{&field, 1, -1, RowCollector(field.type)});
    for (int axis = 0; axis < field.type.shape.rank(); ++axis) {
      if (field.type.shape[axis] == kUnknownSize) {
        slot.unknown_axis = axis;
      } else {
        slot.count *= field.type.shape[axis];
      }
    }
  }
}

void ExampleParser::add(std::string_view record) {
  try {
    try {
      find_features(record);
      for (size_t index = 0; index < slots_.size(); ++index) {
        Slot& slot = slots_[index];
        const int64_t count = slot.is_list ? collect_steps(slot.feature, *slot.field, slot.values)
                                           : collect(slot.feature, *slot.field, slot.values);
        if (count != slot.count || slot.unknown_axis >= 0) end_row(slot, count, schema_.default_rows[index]);
      }
    } catch (const protozero::exception&) {
      fail_as_no_example();
    }
  } catch (const Error&) {
    for (Slot& slot : slots_) slot.values.keep(rows_);
    throw;
  }
  ++rows_;
}

void ExampleParser::find_features(std::string_view record) {
  for (Slot& slot : slots_) slot.feature = {};
  size_t place = 0;
  bool in_lists = false;
  const auto note = [&](std::string_view name, std::string_view feature) {
    if (const int field = field_named(name, place++); field >= 0) {
      if (in_lists && !slots_[field].is_list && !slots_[field].feature.empty())
        fail("{} is both a context feature and a feature list. Set raw: true.", name);
      slots_[field].feature = feature;
      slots_[field].is_list = in_lists;
    } else if (!schema_.ignores_others) {
      fail("it has a feature {}, which the first records lack. List the ones to read in features.",
           name.substr(0, 100));
    }
  };
  const std::string_view feature_lists = for_each_feature(record, note);
  in_lists = true;
  for_each_entry(message_of(feature_lists), note);
}

int ExampleParser::field_named(std::string_view name, size_t place) {
  if (place < last_order_.size() && last_order_[place].name == name) return last_order_[place].field;
  const auto found = schema_.field_by_name.find(name);
  const Guess guess{name, found == schema_.field_by_name.end() ? -1 : found->second};
  if (place < last_order_.size()) {
    last_order_[place] = guess;
  } else if (place < kMaxFeatures) {
    last_order_.push_back(guess);
  }
  return guess.field;
}

void ExampleParser::end_row(Slot& slot, int64_t count, const Tensor& fallback) const {
  const Field& field = *slot.field;
  const bool varies = slot.unknown_axis >= 0;
  if (fallback.defined() && (varies ? slot.feature.empty() : count == 0)) {
    slot.values.append(fallback);
    return slot.values.end_row(fallback.shape());
  }
  if (!varies && count == 0)
    fail("feature {} is missing. Check its name, or give it a value in defaults.", field.name);
  if (!varies || count % slot.count != 0) {
    fail("feature {} has {}, which do not make {}. For any number of them, give it as {}[?] in features.",
         field.name, count_of(count, "value"), to_string(field.type), name_of(field.type.dtype));
  }
  Shape shape = field.type.shape;
  shape[slot.unknown_axis] = count / slot.count;
  slot.values.end_row(shape);
}

Chunk ExampleParser::finish() const {
  if (rows_ == 0) return {};
  Chunk chunk{.signature = schema_.signature, .size = rows_};
  for (const Slot& slot : slots_) chunk.columns.push_back(slot.values.finish(rows_));
  return chunk;
}

void ExampleSurvey::add(std::string_view record) {
  std::map<std::string_view, Seen> found;
  try {
    const std::string_view feature_lists = for_each_feature(record, [&](std::string_view name,
                                                                        std::string_view feature) {
      Seen& seen = found[name] = {};
      if (found.size() > kMaxFeatures) fail("it has more than {} features.", format_count(kMaxFeatures));
      for_each_list(feature, [&](ListKind kind, pbf_reader /*list*/) { seen.dtype = natural_type(kind); });
      if (!seen.dtype) return;
      const Field field{std::string(name), {*seen.dtype}};
      RowCollector values(field.type);
      seen.count = collect(feature, field, values);
    });
    if (!feature_lists.empty()) {
      fail(
          "it is a tf.train.SequenceExample. List what to read in features, with a feature list as in "
          "int64[?], or set raw: true.");
    }
  } catch (const protozero::exception&) {
    fail_as_no_example();
  }

  ++records_;
  for (const auto& [name, now] : found) {
    if (features_.size() == kMaxFeatures && !features_.contains(name)) continue;
    Seen& seen = features_[std::string(name)];
    if (seen.records == 0 && now.dtype) seen.dtype = now.dtype;
    if (now.count == 0 || now.dtype != seen.dtype) continue;
    seen.count = seen.records++ == 0 || seen.count == now.count ? now.count : kUnknownSize;
  }
}

Signature ExampleSurvey::signature(const DefaultOf& default_of) const {
  Signature fields;
  for (const auto& [name, seen] : features_) {
    Field field{name, {seen.dtype.value_or(DType::Bytes)}};
    if (seen.count != 1) field.type.shape = {seen.count > 0 ? seen.count : kUnknownSize};
    if (seen.records < records_ && !default_of(field).defined()) field.type.shape = {kUnknownSize};
    fields.push_back(std::move(field));
  }
  return fields;
}

}  // namespace headrace
