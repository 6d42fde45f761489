#pragma once

#include "formats/array_files.h"
#include "formats/typed_fields.h"
#include "nodes/record_source.h"

namespace headrace {

// What the sources of binary formats share.

SourcePaths paths_of(const RecordRequest& request);

// The names in the parameter `columns`, if any.
std::vector<std::string> columns_of(const Parameters& parameters);

ParameterSpec binary_defaults_parameter(std::string help);
// Reads the parameter `defaults`, which must outlive the result.
DefaultOf defaults_of(const Parameters& parameters);
// Throws Error if it names a field that the signature lacks.
void check_default_names(const Parameters& parameters, const Signature& signature);

ParameterSpec compression_parameter(std::string help);
Compression compression_of(const Parameters& parameters);

// A WrapStream for an ArrayFormat, which lets a reader fetch rows where they lie.
StreamPtr with_fetching(StreamPtr records, const std::shared_ptr<const RecordFormat>& format);

template <MakeFormat make>
StreamPtr open_arrays(const Opening& opening) {
  return open_record_source(opening, make, with_fetching);
}

}  // namespace headrace
