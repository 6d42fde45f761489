#pragma once

#include "formats/source_paths.h"
#include "formats/typed_fields.h"

namespace headrace {

// Tar files in which neighbours that share a name up to its first dot make one sample. With no `columns`,
// the fields are the extensions that at least half of the first samples have, or that have a default.
std::shared_ptr<const RecordFormat> webdataset_format(const SourcePaths& files,
                                                      const std::vector<std::string>& columns,
                                                      const DefaultOf& default_of);

}  // namespace headrace
