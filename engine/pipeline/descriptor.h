#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/count.h"
#include "core/error.h"
#include "core/signature.h"

namespace headrace {

enum class ParameterType {
  Integer,
  Number,
  Boolean,
  Text,
  Choice,    // one of `words`
  TextList,  // a list of names
  Folder,
  Files,     // a file, a glob, a brace range, or a list of those
  Function,  // several lines of the function language
  Table,     // a map from names to lists of rows
  IntegerList,
  NumberList,
  ByName,  // a map from names to values, or one value for all; the node checks the values
  Input,   // a port: the id of the node to read
  Inputs,  // a port: a list of ids
  Branch,  // a port: the id of a node that is opened once for each item
};

constexpr bool is_list(ParameterType type) {
  return type == ParameterType::TextList || type == ParameterType::IntegerList ||
         type == ParameterType::NumberList;
}
constexpr bool is_port(ParameterType type) { return type >= ParameterType::Input; }

struct ParameterSpec {
  std::string name;
  ParameterType type = ParameterType::Text;
  std::string help;
  // As it would be written in the file. With neither this nor `when_absent`, the parameter is required.
  std::optional<std::string> default_value;
  // What leaving it out means, for an optional parameter that has no default: "for ever".
  std::optional<std::string> when_absent;
  // A Choice's or a TextList's choices, or what an Integer accepts besides numbers, such as `auto`.
  std::vector<std::string> words;
  double minimum = -std::numeric_limits<double>::infinity();
  double maximum = std::numeric_limits<double>::infinity();
  // What a node fresh from the palette has: YAML, or a Function's own text.
  std::string starter;
  // False for one that changes only speed or memory, and so spoils no checkpoint or cache.
  bool decides_elements = true;

  bool required() const { return !default_value && !when_absent; }
};

// The palette's groups, in its order.
enum class NodeFamily { Source, Transform, Order, Group, Buffer, Output };

std::string_view name_of(NodeFamily family);

class NodeSetup;

// What is known of a node's output before it runs.
struct NodeFacts {
  SignaturePtr signature;        // null when only running can tell
  std::optional<int64_t> count;  // may be kEndless
  std::string summary;           // a few words for the canvas: "250 images · 10 classes"
  std::vector<Problem> warnings;
  // What decides its elements besides its parameters, for checkpoints and caches to compare: "rank", "2 of
  // 8".
  std::vector<std::pair<std::string, std::string>> settled;

  // For the nodes downstream. These start as the input's, and the ids are of this node or one upstream.
  bool by_first_item = false;  // the signature is that of an interleave's first item, and others may differ
  std::string varied_by;       // makes each epoch different
  std::string moved_by;        // leaves an element no one position in all epochs, ranks and runs
  std::string reshuffled_by;   // gives the same elements in a new order each epoch
  std::string sharded_by;
  std::string continued_by;                 // goes on, each epoch, where the last one stopped
  const NodeSetup* uneven_shard = nullptr;  // leaves it to the next batch to give ranks as many steps
  bool may_fall_short = false;              // of `count`, as failed elements are skipped
  uint64_t shard_label = 0;  // tells this rank's draws from the others'; 0 before any shard, and on rank 0
  bool on_gpu = false;       // some fields are in a GPU's memory
  int64_t class_run = 0;     // elements come sorted by class, in runs about this long

  // What a run may rely on; null if it has to go by the elements themselves.
  SignaturePtr certain_signature() const { return by_first_item ? nullptr : signature; }
  // Of every pass, and perhaps kEndless.
  std::optional<int64_t> certain_count() const { return may_fall_short ? std::nullopt : count; }
};

class Opening;
class Stream;

// What a node does to the number and order of its input's elements, failed ones aside.
enum class ElementFlow {
  Other,
  KeepsPositions,  // one for one, in order
  KeepsCount,
  DependsOnData,  // how many it gives does
};

// All that the product knows of a type of node. Loading, checking, the palette, the inspector, the JSON
// Schema and the manual are drawn from it.
struct NodeDescriptor {
  std::string type;   // image_folder
  std::string title;  // Image folder
  NodeFamily family = NodeFamily::Source;
  std::string help;
  std::vector<ParameterSpec>
      parameters;  // ports too; the catalogue adds `accept`, `note`, `bypass` and a source's `on_error`

  // `facts` starts as the first input's, less its summary. Throws Error if the node cannot run as it is set
  // up.
  void (*describe)(const NodeSetup& node, NodeFacts& facts) = nullptr;
  // Starts one pass. The consumer, which is the run's own loop, has none.
  std::unique_ptr<Stream> (*open)(const Opening& opening) = nullptr;
  // Optional: whether this node can also do its input's work, given Opening::fused_input.
  bool (*absorbs)(const NodeSetup& node, const NodeSetup& input) = nullptr;
  // With a Branch port: gives a node in the branch the signature that `describe` could not, by trying it.
  void (*describe_in_branch)(const NodeSetup& node, NodeFacts& facts) = nullptr;
  // Whether it copes with elements in a GPU's memory. Any other node is given copies in the host's.
  bool takes_gpu_elements = false;
  ElementFlow flow = ElementFlow::Other;

  const ParameterSpec* find(std::string_view name) const;
  bool is_consumer() const { return open == nullptr; }
};

// Parameters that many nodes have.
ParameterSpec input_parameter();
ParameterSpec on_error_parameter();

class Catalogue {
 public:
  explicit Catalogue(std::vector<NodeDescriptor> descriptors);

  const std::vector<NodeDescriptor>& descriptors() const { return descriptors_; }  // by family
  const NodeDescriptor* find(std::string_view type) const;
  // The message for a type that it does not have.
  std::string unknown_type(std::string_view type) const;

 private:
  std::vector<NodeDescriptor> descriptors_;
};

}  // namespace headrace
