#pragma once

#include <functional>

#include "runtime/context.h"
#include "runtime/stream.h"

namespace headrace {

// Wraps every node's stream, so that no node has to: it opens the stream when first read, times it, charges
// its memory, names the node in its errors, narrows it exactly, and frees the stream at its end.
class MeasuredStream : public Stream {
 public:
  struct Options {
    bool is_source = false;
  };

  MeasuredStream(const NodeContext& node, const Options& options, std::function<StreamPtr()> open)
      : node_(node), options_(options), open_(std::move(open)) {}

  Chunk next(int64_t most) override;
  std::optional<int64_t> addressable_size() override;
  Chunk fetch(std::span<const int64_t> positions) override;
  Selection narrow(const Selection& wanted) override { return wanted_.emplace(wanted); }

 private:
  template <typename Action>
  auto measured(Action action);
  Chunk delivered(Chunk chunk) const;

  NodeContext node_;
  Options options_;
  std::function<StreamPtr()> open_;
  StreamPtr stream_;
  std::optional<Selection> wanted_;  // until the first read
  bool ended_ = false;
};

}  // namespace headrace
