#pragma once

#include <filesystem>

#include "core/data/chunk.h"
#include "pipeline/document/value.h"

namespace headrace {

// Holds the values of a pipeline's variables, and substitutes them for `${name}`.
class Variables {
 public:
  struct Result {
    Value value;
    std::vector<std::string> item_fields;  // the item's fields that it needs, if no item was given
  };

  // The value may use earlier variables, or be `{file: path}` to be read from JSON. Throws Error.
  void define(const std::string& name, const Value& value, bool from_command_line,
              const std::filesystem::path& directory);

  const Value& all() const { return values_; }
  // The file's `functions`, which every `fn` sees as it does the variables.
  struct Functions {
    std::string source;
    std::vector<std::string> names;  // of its defs
    bool has_more = false;           // such as values and imports
  };
  void define_functions(Functions functions) { functions_ = std::move(functions); }
  const Functions& functions() const { return functions_; }
  // The texts within a variable that start with something from --set.
  std::vector<std::string> texts_from_command_line(const std::string& name) const;

  // With an `item`, `${item.FIELD}` is substituted too. Throws Error for an unknown name.
  Result substitute(const Value& value, const Chunk* item = nullptr) const;
  // Substitutes in a path. A path from --set starts from the current folder and is made absolute; any other
  // relative path starts from the pipeline file.
  Result substitute_paths(const Value& value, bool from_command_line, const Chunk* item = nullptr) const;

 private:
  struct Substitution;

  Value values_ = Value::map();
  Functions functions_;
  size_t stored_bytes_ = 0;
  Value as_paths_ = Value::map();  // the variables whose value differs when it starts a path
};

// Cuts the first key off a name such as `data.train`. A key that has dots of its own stays whole.
std::string_view take_member_name(const Value& map, std::string_view& name);

}  // namespace headrace
