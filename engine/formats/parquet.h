#pragma once

#include "formats/source_paths.h"
#include "formats/typed_fields.h"

namespace headrace {

// Loads Apache Arrow, once. Throws Error in a build that lacks it.
void load_parquet_reader();

// `columns` names fields, or structs for all their members; none means all.
std::shared_ptr<const RecordFormat> parquet_format(const SourcePaths& files,
                                                   const std::vector<std::string>& columns,
                                                   const DefaultOf& default_of);

}  // namespace headrace
