#pragma once

#include <stop_token>

#include "pipeline/descriptor.h"
#include "pipeline/document/document.h"

namespace headrace {

// Nodes to add to `design` that read these local files and folders, going by their names and, where those do
// not tell, by their first bytes. Shards become one source; train, validation and test data become one each,
// and the training data is the `output`. A source that only names photos or sounds gets a map that opens
// them. It lists folders, so keep it off a GUI thread. Throws Error for what no source reads, and Cancelled.
Document propose_sources(const std::vector<std::string>& paths, const Document& design,
                         const Catalogue& catalogue, const std::stop_token& stop = {});

}  // namespace headrace
