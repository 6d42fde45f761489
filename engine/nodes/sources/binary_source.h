#pragma once

#include "formats/arrays/array_files.h"
#include "formats/typed_fields.h"
#include "nodes/sources/record_source.h"

namespace headrace {

// What the sources of binary formats share.

SourcePaths paths_of(const RecordRequest& request);

ParameterSpec binary_defaults_parameter(std::string help);
// Reads the parameter `defaults`, which must outlive the result.
DefaultOf defaults_of(const Parameters& parameters);
// Throws Error if it names a field that the signature lacks.
void check_default_names(const Parameters& parameters, const Signature& signature);

ParameterSpec compression_parameter(std::string help);
Compression compression_of(const Parameters& parameters);

// A WrapStream for an ArrayFormat, which lets a reader fetch rows where they lie.
StreamPtr with_fetching(StreamPtr records, const std::shared_ptr<const RecordFormat>& format);

void describe_arrays(const NodeSetup& node, NodeFacts& facts, MakeFormat make);

// As record_source(), where `make` gives an ArrayFormat.
template <MakeFormat make>
NodeDescriptor array_source(RecordSource source) {
  if (source.describe == nullptr)
    source.describe = [](const NodeSetup& node, NodeFacts& facts) { describe_arrays(node, facts, make); };
  source.open = [](const StreamContext& context) { return open_record_source(context, make, with_fetching); };
  source.pin_fields = nullptr;  // after an interleave, a shuffle could no longer hold only positions
  return descriptor_of(std::move(source));
}

// FileKind::suggest for a file of one array. Files such as x.npy and y.npy get their own fields, to be
// zipped.
Settings suggest_field(const std::string& path, const std::string& written);

}  // namespace headrace
