#pragma once

#include "formats/record_format.h"
#include "pipeline/opening.h"

namespace headrace {

// What all sources that read records from files share. A node gives only its format:
//   .parameters = {path_parameter(), ...}, .describe = describe_records<make>, .open = open_records<make>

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

ParameterSpec path_parameter();

void describe_record_source(const NodeSetup& node, NodeFacts& facts, MakeFormat make);
StreamPtr open_record_source(const Opening& opening, MakeFormat make, WrapStream wrap = nullptr);

template <MakeFormat make>
void describe_records(const NodeSetup& node, NodeFacts& facts) {
  describe_record_source(node, facts, make);
}

template <MakeFormat make>
StreamPtr open_records(const Opening& opening) {
  return open_record_source(opening, make);
}

}  // namespace headrace
