#pragma once

#include <filesystem>
#include <stop_token>

#include "pipeline/value.h"

namespace headrace {

struct ProposedSource {
  std::string id;  // a name for it, which may be taken
  Value node;      // its type and parameters
};

// The sources that read these local files and folders, going by their names and, where those do not tell, by
// their first bytes. Shards become one source; train, validation and test data become one each. Paths under
// `base` are written relative to it. It lists folders, so keep it off a GUI thread. Throws Error for what no
// source reads, and Cancelled.
std::vector<ProposedSource> propose_sources(const std::vector<std::string>& paths,
                                            const std::filesystem::path& base = {},
                                            const std::stop_token& stop = {});

}  // namespace headrace
