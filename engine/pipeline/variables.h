#pragma once

#include <filesystem>
#include <set>

#include "core/chunk.h"
#include "pipeline/value.h"

namespace headrace {

// A pipeline's variables, and the putting in of `${name}`.
class Variables {
 public:
  struct Result {
    Value value;
    bool from_command_line =
        false;  // it starts with a value from --set, so a path is relative to the current folder
    std::vector<std::string> item_fields;  // those that it needs and that were not given
  };

  // The value may use earlier variables, or be `{file: path}` to be read from JSON. Throws Error.
  void define(const std::string& name, const Value& value, bool from_command_line,
              const std::filesystem::path& directory);

  const Value& all() const { return values_; }
  bool from_command_line(std::string_view name) const { return from_command_line_.contains(name); }

  // With an `item`, `${item.FIELD}` is put in too. Throws Error for an unknown name.
  Result substitute(const Value& value, const Chunk* item = nullptr) const;

 private:
  struct Substitution;

  Value values_ = Value::map();
  size_t stored_bytes_ = 0;
  std::set<std::string, std::less<>> from_command_line_;
};

// `path` as the process can open it: ~ is the home folder, and a relative one starts from `base`.
std::filesystem::path resolve_path(const std::string& path, const std::filesystem::path& base);

}  // namespace headrace
