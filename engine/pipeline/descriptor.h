#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/count.h"
#include "core/data/signature.h"
#include "core/error.h"
#include "pipeline/traits.h"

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

inline bool is_path(ParameterType type) {
  return type == ParameterType::Folder || type == ParameterType::Files;
}

constexpr bool is_list(ParameterType type) {
  return type == ParameterType::TextList || type == ParameterType::IntegerList ||
         type == ParameterType::NumberList;
}
constexpr bool is_port(ParameterType type) { return type >= ParameterType::Input; }

struct ParameterSpec {
  std::string name;
  ParameterType type = ParameterType::Text;
  std::string help;
  // The default, as it would be written in the file. A parameter with neither this nor `when_absent` is
  // required.
  std::optional<std::string> default_value;
  // What leaving it out means, for an optional parameter that has no default: "for ever".
  std::optional<std::string> when_absent;
  // A Choice's or a TextList's choices, or what an Integer accepts besides numbers, such as `auto`.
  std::vector<std::string> words;
  double minimum = -std::numeric_limits<double>::infinity();
  double maximum = std::numeric_limits<double>::infinity();
  // The value that the palette gives a new node: YAML, or a Function's own text.
  std::string starter;
  // False for a parameter that affects only speed or memory, so that changing it spoils no checkpoint or
  // cache.
  bool decides_elements = true;

  bool required() const { return !default_value && !when_absent; }
};

// The palette's groups, in its order.
enum class NodeFamily { Source, Transform, Order, Group, Buffer, Output };

std::string_view name_of(NodeFamily family);

// Whether a pass from the start has Stream::random_access().
enum class Access {
  Sequential,
  Unknown,  // only opening it tells, as for a cache that may be full by then
  Random,
};

// What a source tells other nodes of its data.
struct SourceFacts {
  int64_t record_files = 0;  // how many files of records it reads, which a shard may deal out
  bool seekable = false;     // it finds a record by its position, without reading the files before it
  std::vector<std::string> class_names;    // by label
  std::string class_folder;                // a local folder, in which any new sub-folder would be a class
  std::vector<std::string> path_prefixes;  // the folders that its `path` field starts with
  int64_t window_length = 0;               // where its elements are windows over one long array
  int64_t window_stride = 0;
};

// What is known of a node's output before it runs.
struct NodeFacts {
  SignaturePtr signature;        // null when only running can tell
  std::optional<int64_t> count;  // may be kEndless
  std::string summary;           // a few words for the canvas: "250 images · 10 classes"
  std::vector<Problem> warnings;
  // Settings from outside the file that decide its elements, such as {"rank", "2 of 8"}. Checkpoints and
  // caches compare them.
  std::vector<std::pair<std::string, std::string>> settled;
  Access access = Access::Sequential;
  SourceFacts source;  // empty for any other node

  // The rest is inherited from the input. Each id names this node or one upstream, and is empty if there is
  // none.
  bool by_first_item = false;  // the signature is that of an interleave's first item, and others may differ
  std::string varied_by;       // the node that makes each epoch different
  std::string moved_by;        // the node after which an element's position varies by epoch, rank or run
  std::string reshuffled_by;   // the node that gives the same elements in a new order each epoch
  std::string sharded_by;
  std::string continued_by;                 // the take that goes on where it last stopped
  const NodeSetup* uneven_shard = nullptr;  // a shard whose ranks the next batch must even out
  bool may_fall_short = false;              // skipped errors may leave fewer than `count`
  uint64_t shard_label = 0;  // makes each rank draw differently; 0 before any shard, and on rank 0
  // The source whose items these are, while only their positions have been moved. See PassRequest.
  const NodeSetup* dataset = nullptr;
  bool on_gpu = false;    // some fields are in a GPU's memory
  int64_t class_run = 0;  // elements come sorted by class, in runs about this long

  // The signature that every element is sure to have, or null.
  SignaturePtr certain_signature() const { return by_first_item ? nullptr : signature; }
  // The length that every pass is sure to have. It may be kEndless.
  std::optional<int64_t> certain_count() const { return may_fall_short ? std::nullopt : count; }
};

struct NodeInfo;
class StreamContext;
class Stream;

// All that the product knows of a type of node. Loading, checking, the palette, the inspector, the JSON
// Schema and the manual are drawn from it.
struct NodeDescriptor {
  std::string type;   // image_folder
  std::string title;  // Image folder
  std::string help;
  std::vector<ParameterSpec>
      parameters;  // ports too; the catalogue adds `accept`, `note`, `bypass` and a source's `on_error`
  NodeTraits traits;

  // Works out the node's facts, which start as its first input's. Throws Error if it cannot run with its
  // settings.
  void (*describe)(const NodeSetup& node, NodeFacts& facts) = nullptr;
  // Starts one pass. It is null for the consumer, which is the run's own loop.
  std::unique_ptr<Stream> (*open)(const StreamContext& context) = nullptr;
  // Whether it can also do the work of an input of its own type, given StreamContext::fused_input.
  bool fuses = false;
  // Whether it can be given the positions of a data set in place of its items, unless `describe` says
  // otherwise.
  bool moves_positions = false;
  // For a node with a Branch port: runs a node in the branch to learn the signature that `describe` could not
  // give.
  void (*describe_in_branch)(const NodeSetup& node, NodeFacts& facts) = nullptr;
  // For a source whose files an interleave could read instead: the settings with which each file alone gives
  // the fields that all give together. It returns nothing if there are none.
  std::optional<Settings> (*pin_fields)(const NodeSetup& node) = nullptr;

  const ParameterSpec* find(std::string_view name) const;
  NodeRole role() const { return traits.role; }
  NodeFamily family() const;
  // Whether an interleave may open a branch that has it before the branch's turn. Nodes that reorder or group
  // hold memory which the budget cannot throttle.
  bool may_open_early() const;
  // Copies the traits that a profile goes by.
  void describe_for_profile(NodeInfo& info) const;
  bool is_consumer() const { return role() == NodeRole::Consumer; }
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
