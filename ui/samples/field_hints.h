#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/document/value.h"
#include "ui/samples/figure_making.h"

namespace headrace {
class NodeSetup;
namespace fn {
class Tokenize;
}
}  // namespace headrace

namespace headrace::ui {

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

}  // namespace headrace::ui
