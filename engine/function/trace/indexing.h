#pragma once

#include "function/trace/builder.h"

// Reading and replacing parts of lists, dicts and tensors.
namespace headrace::fn {

// As `tolist` gives it: nested lists of plain numbers.
Value as_python(Builder& builder, ValueId tensor);
// object[key]
Value subscript(Builder& builder, const Value& object, const Value& key);
// What `object` becomes after `object[key] = value`.
Value with_part(Builder& builder, const Value& object, const Value& key, const Value& value);
// len(value)
Value length_of(Builder& builder, const Value& value);

// What a loop over `source` takes in pass `index`.
Value item_at(Builder& builder, const Value& source, const Value& index);
// Everything that a loop over it would take. Throws Error when their number depends on the data.
std::vector<Value> items_of(Builder& builder, const Value& source);
// Whether item_at needs a literal index, as for a list of dicts.
bool needs_literal_index(const Value& source);

Value make_slice(Value start = {}, Value stop = {}, Value step = {});

// Builds a dict as Python does: a repeated key keeps its place and takes the later value.
class DictBuilder {
 public:
  void set(const Builder& builder, const Value& key, Value value);
  void spread(const Builder& builder, const Value& dict);
  Value finish() { return make_collection(Collection::Kind::Dict, std::move(items_), std::move(keys_)); }

 private:
  std::vector<std::string> keys_;
  std::vector<Value> items_;
  std::map<std::string, size_t> places_;
};

}  // namespace headrace::fn
