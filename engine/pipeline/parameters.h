#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "pipeline/descriptor.h"
#include "pipeline/document/variables.h"

namespace headrace {

// A file that a parameter names.
struct NamedFile {
  std::string path;  // for opening
  std::string name;  // for elements: relative to the pipeline file, or absolute
};

// One node's parameters, with variables and defaults put in, each checked against its declared type.
class Parameters {
 public:
  Parameters(const NodeDescriptor& descriptor, std::shared_ptr<const Variables> variables,
             std::filesystem::path directory);

  // Throws Error when the value does not suit the parameter.
  void set(const ParameterSpec& spec, const Value& written, bool from_command_line,
           const Chunk* item = nullptr);

  // Maps each parameter that uses ${item.FIELD} to those fields. Such a parameter has no value until an item
  // is given.
  const std::multimap<std::string, std::string>& item_fields() const { return item_fields_; }
  bool need_item() const { return !item_fields_.empty(); }
  Parameters with_item(const Chunk& item) const;

  bool has(std::string_view name) const { return values_.contains(name); }
  const Value& value(std::string_view name) const;
  const std::string& text(std::string_view name) const { return value(name).text; }  // a word in lower case
  int64_t integer(std::string_view name) const;
  std::optional<int64_t> optional_integer(std::string_view name) const;  // nothing if absent or a word
  double number(std::string_view name) const;
  bool boolean(std::string_view name) const;
  std::vector<std::string> texts(std::string_view name) const;
  std::vector<int64_t> integers(std::string_view name) const;
  std::vector<double> numbers(std::string_view name) const;
  // The same text however the value was spelt; empty if it is absent or the default.
  std::string canonical(const ParameterSpec& spec) const;
  NamedFile folder(std::string_view name) const;
  std::vector<NamedFile> files(std::string_view name) const;  // throws a data Error if any is missing
  // Their names alone, which takes far less memory.
  void for_each_file(std::string_view name, const std::function<void(const std::string&)>& visit) const;

  const Variables& variables() const { return *variables_; }
  const std::filesystem::path& directory() const { return directory_; }

 private:
  struct Pending {
    Value written;
    bool from_command_line;
  };

  const NodeDescriptor* descriptor_;
  std::shared_ptr<const Variables> variables_;
  std::filesystem::path directory_;
  std::map<std::string, Value, std::less<>> values_;
  std::map<std::string, Pending> pending_;
  std::multimap<std::string, std::string> item_fields_;
};

// Throws an Error that points at the parameter.
[[noreturn]] void fail_parameter(std::string_view name, std::string message,
                                 ProblemKind kind = ProblemKind::Design);

// Runs `action`, and points any Error from it at the parameter.
template <typename Action>
auto about_parameter(std::string_view name, ProblemKind kind, Action action) {
  try {
    return action();
  } catch (Error& error) {
    error.problem.parameter = name;
    error.problem.kind = kind;
    throw;
  }
}

}  // namespace headrace
