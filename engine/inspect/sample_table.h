#pragma once

#include <atomic>
#include <mutex>

#include "inspect/node_reader.h"

namespace headrace::inspect {

// How many of a node's first elements can be browsed.
inline constexpr int64_t kMostRows = 5'000'000;

struct Query {
  std::string search;   // for a part of any text field, class name or origin, in any letter case
  std::string filter;   // an expression of the function language, over the fields
  std::string sort_by;  // a field: by its value, or else its length. Empty for the pass's own order
  bool descending = false;

  bool operator==(const Query&) const = default;
};

// A node's elements as the rows of a table. It keeps those that it has read for as long as they fit in a
// fixed amount of memory, and otherwise reads them again. Thread-safe; all of it throws Error and Cancelled.
class SampleTable {
 public:
  // It is told how many elements have been gone through.
  using Progress = std::function<void(int64_t elements)>;

  SampleTable(const NodeSetup& node, uint64_t seed);

  const NodeSetup& node() const { return reader_.node(); }
  int64_t count(const Progress& progress, const std::stop_token& stop);
  // The positions of the elements that match, in the query's order.
  std::vector<int64_t> select(const Query& query, const Progress& progress, const std::stop_token& stop);
  // A chunk for each position, with its files read. It may have failed, or be empty past the end.
  std::vector<Chunk> fetch(std::span<const int64_t> positions, const std::stop_token& stop);

 private:
  void scan(NodeReader& reader, const NodeReader::Visit& visit, const Progress& progress,
            const std::stop_token& stop);
  Chunk kept_at(int64_t position);

  NodeReader reader_;
  NodeReader cheap_reader_;  // of the node before its maps

  std::mutex mutex_;
  std::map<int64_t, Chunk> kept_;  // the first elements, by position
  int64_t kept_end_ = 0;
  size_t kept_bytes_ = 0;
  bool has_kept_all_ = false;
};

}  // namespace headrace::inspect
