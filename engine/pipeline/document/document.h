#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "pipeline/document/value.h"

namespace headrace {

inline constexpr int kFormatVersion = 1;

struct CanvasPoint {
  double x = 0;
  double y = 0;

  bool operator==(const CanvasPoint&) const = default;
};

// A pipeline file, right or wrong: anything that parses can be held, edited and saved, and check_document
// says what is amiss. It is a value: copy it to run it on another thread.
class Document {
 public:
  Document();  // no nodes, no file

  // These throw Error, with Problem::in_file, for what is not YAML, is not a map, or has a later version.
  static Document parse(std::string text, std::filesystem::path path = {});
  static Document load(const std::filesystem::path& path);

  // The text that it was parsed from, with the edits made since: comments, order and style are kept.
  std::string to_text() const;
  // Atomic. Throws Error. To save somewhere else, see move_document.
  void save() const;

  // Empty until it has a file.
  const std::filesystem::path& path() const { return path_; }
  void set_path(std::filesystem::path path) { path_ = std::move(path); }
  // What relative paths start from: the file's folder, or the current one (an empty path).
  std::filesystem::path directory() const { return path_.parent_path(); }

  const Value& root() const { return root_; }
  Value& root() { return root_; }

  std::vector<std::string> node_ids() const;  // in the file's order
  const Value* node(std::string_view id) const;
  std::string type_of(std::string_view id) const;
  const Value* parameter(std::string_view id, std::string_view name) const;
  std::optional<CanvasPoint> position(std::string_view id) const;

  // `stem`, or else `stem_2`, `stem_3`, ...
  std::string unused_id(std::string_view stem) const;
  void add_node(std::string_view id, std::string_view type);
  // A null value removes the parameter, which brings back its default.
  void set_parameter(std::string_view id, std::string_view name, Value value);
  void set_position(std::string_view id, std::optional<CanvasPoint> point);  // rounded to whole units
  // The edits that must follow references are in edits.h.

  // "train.yaml:14:9: batches: message"
  std::string describe(const Problem& problem) const;
  TextPosition locate(const Problem& problem) const;

 private:
  struct Original {
    std::string text;
    Value root;
  };

  Value root_;
  std::filesystem::path path_;
  std::shared_ptr<const Original> original_;
};

}  // namespace headrace
