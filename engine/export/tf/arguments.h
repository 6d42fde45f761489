#pragma once

#include "export/job.h"

namespace headrace::tf {

// A node's parameters as Python. In an interleave's branch, `${item.FIELD}` becomes `item["FIELD"]`.
// Each throws Untranslated where an item could not be put in.
class Arguments {
 public:
  Arguments(const ExportJob& job, const NodeSetup& node) : job_(job), node_(node) {}

  std::string number(const std::string& name, std::string_view dtype = "tf.int64") const;
  // The patterns, separated by commas.
  std::string paths(const std::string& name) const;
  // A value whose scalars are read as this type.
  std::string data(const Value& value, DType dtype) const;
  // A dict for these fields, from a map by field or from one value for them all.
  std::string by_field(const std::string& name, const Signature& fields, bool as_tensors) const;
  // The parameter's value. One that uses an item is returned as written, without substitution.
  const Value& value(const std::string& name) const;

 private:
  bool uses_item(const std::string& name) const { return node_.parameters.item_fields().contains(name); }
  std::string text(const Value& scalar) const;

  const ExportJob& job_;
  const NodeSetup& node_;
};

}  // namespace headrace::tf
