#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/document/value.h"

namespace headrace {

class NodeSetup;
namespace fn {
class Tokenize;
}

// The values that show as black and as white, by colour.
struct Levels {
  std::array<double, 3> low{0, 0, 0};
  std::array<double, 3> high{255, 255, 255};
  bool stretched = false;  // no usual range fitted, so these are the values' own limits
};

// What a field was computed from, which says how to show it.
struct FieldHint {
  enum class Source { Unknown, Classes, Mask, Clip, Sound, Spectrogram, Tokens };

  Source source = Source::Unknown;
  std::vector<std::string> names;  // of the classes
  int rate = 0;                    // of a sound, where the function names it
  std::optional<Levels> levels;    // of a picture that a function has normalized
  bool renumbered = false;         // arithmetic changed it, so an integer no longer indexes `names`
  std::shared_ptr<const fn::Tokenize> tokenizer;
};

struct FieldHints {
  std::map<std::string, FieldHint> fields;
  int batch_axes = 0;
  std::optional<Value> pad_value;  // of the last node that pads

  const FieldHint& of(const std::string& field) const;
};

// Follows each field back through the nodes and their traced functions.
FieldHints hints_of(const NodeSetup& node);
// The names of an integer field's values; empty if they have none.
std::vector<std::string> class_names_of(const NodeSetup& node, const std::string& field);

}  // namespace headrace
