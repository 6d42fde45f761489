#pragma once

#include "pipeline/check.h"
#include "pipeline/parameters.h"

namespace headrace {

// A node as the file and --set give it, before anything is known of its neighbours.
struct NodeDraft {
  struct Link {
    std::string port;
    std::string target;
    bool is_branch = false;
  };

  std::string id;
  const NodeDescriptor* descriptor = nullptr;
  std::optional<Parameters> parameters;  // only if all of them are right
  std::vector<Link> links;
};

// The first half of checking: the file's keys, its variables and each node's parameters.
std::vector<NodeDraft> read_nodes(const Document& document, const Catalogue& catalogue,
                                  const std::vector<Override>& overrides, std::vector<Problem>& problems);

}  // namespace headrace
