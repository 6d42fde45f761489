#pragma once

#include <map>
#include <set>

#include "pipeline/descriptor.h"
#include "pipeline/document/document.h"

namespace headrace {

// `to` reads `from` through its parameter `port`. An `inputs` port holds several, told apart by `index`.
struct Wire {
  std::string from;
  std::string to;
  std::string port;
  int index = 0;

  bool operator==(const Wire&) const = default;
};

// Lists the wires between nodes that exist. A node of unknown type is taken to have the usual ports.
std::vector<Wire> wires_of(const Document& document, const Catalogue& catalogue);

// Wires indexed by their reader, for walking upstream. Loops are tolerated.
class Wiring {
 public:
  explicit Wiring(const std::vector<Wire>& wires) {
    for (const Wire& wire : wires) inputs_.emplace(wire.to, wire.from);
  }

  // The node and every node that it reads, directly or not.
  std::set<std::string> upstream_of(const std::string& id) const;

 private:
  std::multimap<std::string, std::string> inputs_;
};

// A single port loses its old wire; an `inputs` port gains one at the end.
void connect(Document& document, const Catalogue& catalogue, const Wire& wire);
void disconnect(Document& document, const Wire& wire);

// Adds a node with its parameters' starter values, and returns its id.
std::string add_starter_node(Document& document, const NodeDescriptor& descriptor);
// Also renames the references to it. Throws Error for a name that is taken or not allowed.
void rename_node(Document& document, const Catalogue& catalogue, std::string_view id,
                 std::string_view new_id);

// Gives the document a new file, and rewrites its relative paths so that they name the same data from there.
void move_document(Document& document, const Catalogue& catalogue, const std::filesystem::path& path);

}  // namespace headrace
