#pragma once

#include "formats/record_format.h"
#include "pipeline/running/stream_context.h"

namespace headrace {

// What all sources that read records from files share: parallel parsing, resuming, sharding by files and what
// the advisor needs. A node gives only its format to record_source().

// The files of the parameter `path`, and the node's other parameters with any item put in.
struct RecordRequest {
  const NodeSetup& node;
  const Parameters& parameters;
  const std::vector<NamedFile>& files;
  // The node's place in the run, where the files come from an interleave's item; null in the check.
  const NodeContext* running;

  // Whether a bad file is only to fail its own element.
  bool skips_errors() const { return parameters.text("on_error") == "skip"; }
  // Reads all the files through a format, in parallel, and drops what it gives. False if anything failed.
  bool scan(const std::shared_ptr<const RecordFormat>& format) const;
};

// Called once, by the check; or, where a parameter uses ${item.FIELD}, for each item, and then an Error is
// that item's one failed element.
using MakeFormat = std::shared_ptr<const RecordFormat> (*)(const RecordRequest& request);

// For a node that adds to the stream, such as fetching by position.
using WrapStream = StreamPtr (*)(StreamPtr records, const std::shared_ptr<const RecordFormat>& format);

// For a node that passes over some of the files that its `path` names. It removes those.
using ChooseFiles = void (*)(std::vector<NamedFile>& files);

// Returns the format, or null where the files come from an item.
const RecordFormat* describe_record_source(const NodeSetup& node, NodeFacts& facts, MakeFormat make,
                                           ChooseFiles choose = nullptr);
StreamPtr open_record_source(const StreamContext& context, MakeFormat make, WrapStream wrap = nullptr,
                             ChooseFiles choose = nullptr);

// NodeDescriptor::pin_fields for a source whose `columns` and `types`, where it has them, settle its fields.
std::optional<Settings> pin_columns(const NodeSetup& source);
// The names in the parameter `columns`, if any.
std::vector<std::string> columns_of(const Parameters& parameters);

// The parts of a NodeDescriptor in which such sources differ.
struct RecordSource {
  std::string type;
  std::string title;
  std::string help;
  std::vector<ParameterSpec> parameters;  // besides `path`
  Required<std::span<const FileKind>> recognises;
  // Only for a source that does more than the usual.
  decltype(NodeDescriptor::describe) describe = nullptr;
  decltype(NodeDescriptor::open) open = nullptr;
  decltype(NodeDescriptor::pin_fields) pin_fields = pin_columns;
};

NodeDescriptor descriptor_of(RecordSource source);

template <MakeFormat make>
NodeDescriptor record_source(RecordSource source) {
  if (source.describe == nullptr)
    source.describe = [](const NodeSetup& node, NodeFacts& facts) {
      describe_record_source(node, facts, make);
    };
  if (source.open == nullptr)
    source.open = [](const StreamContext& context) { return open_record_source(context, make); };
  return descriptor_of(std::move(source));
}

}  // namespace headrace
