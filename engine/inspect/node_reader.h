#pragma once

#include "pipeline/running/dry_run.h"

namespace headrace::inspect {

// Reads any part of one pass over a node, failed elements included, and leaves no trace. Several threads may
// read at once, and each read starts from the seek points of those before it.
class NodeReader {
 public:
  // Is given each chunk with its first element's position, and returns whether to go on.
  using Visit = std::function<bool(const Chunk& chunk, int64_t position)>;

  struct Options {
    uint64_t seed = 0;
    int64_t epoch = 0;
    std::set<NodeRole> left_out = {NodeRole::Repeat};
    bool names_samples = false;
  };

  // The node must outlive it.
  NodeReader(const NodeSetup& node, const Options& options);

  const NodeSetup& node() const { return node_; }
  // How many elements the pass has, where the check knows.
  std::optional<int64_t> count() const;
  // What `on_error: skip` has dropped so far.
  Report report() { return run_.profile().report(); }

  // Files stay deferred. Returns whether it came to the end of what is wanted. Like `visit`, `finish` runs
  // as the pass's work, which may reach the network only if the check could. Throws Error and Cancelled.
  bool read(const Selection& wanted, const Visit& visit, const std::stop_token& stop,
            const std::function<void()>& finish = {});

 private:
  const NodeSetup& node_;
  const int64_t epoch_;
  DryRun run_;
};

// The last node up to `node` whose elements are the data's own samples, each once: before any batch, random
// draw or decoding of images, and before the nodes at the end that only reorder or store them.
const NodeSetup& samples_of(const NodeSetup& node);
// The last node up to `node` whose elements are not batches.
const NodeSetup& unbatched(const NodeSetup& node);
// The earliest node that has the same samples at the same positions.
const NodeSetup& before_maps(const NodeSetup& node);

// Whether the field is as before_maps() gives it.
bool passes_through_maps(const NodeSetup& node, const std::string& field);

// A row's values, with no Tensor made for them.
std::span<const std::byte> values_of(const Column& column, int64_t row);
inline const BytesView& text_of(std::span<const std::byte> values) {
  return *reinterpret_cast<const BytesView*>(values.data());
}

}  // namespace headrace::inspect
