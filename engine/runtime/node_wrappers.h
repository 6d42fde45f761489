#pragma once

#include <functional>

#include "runtime/resume/seek_index.h"
#include "runtime/scheduling/context.h"
#include "runtime/streams/stream.h"

namespace headrace {

// Wraps every node's stream, so that no node has to: it opens the stream when first read, times it, charges
// its memory, names the node in its errors, restricts it exactly, and frees the stream at its end.
class MeasuredStream : public Stream {
 public:
  MeasuredStream(const NodeContext& node, bool is_source, std::function<StreamPtr()> open)
      : node_(node), is_source_(is_source), open_(std::move(open)) {}

  Chunk next(int64_t most) override;
  std::optional<RandomAccess> random_access() override;
  Selection restrict_to(const Selection& wanted) override { return wanted_.emplace(wanted); }

 private:
  template <typename Action>
  auto measured(Action action);
  Chunk delivered(Chunk chunk) const;

  NodeContext node_;
  bool is_source_;
  std::function<StreamPtr()> open_;
  StreamPtr stream_;
  std::optional<Selection> wanted_;  // until the first read
  bool ended_ = false;
};

inline constexpr int64_t kMaxSkipsInARow = 100'000;

// `on_error: skip`: the node's stream without the elements that fail at that node. They go to the SkipLog.
StreamPtr skipping_errors(StreamPtr stream, const NodeContext& node, SeekIndexPtr seek_index);

}  // namespace headrace
