#pragma once

#include <deque>

#include "pipeline/running/stream_context.h"
#include "runtime/scheduling/ordered_buffer.h"

namespace headrace {

// One item's pass over an interleave's branch.
struct Branch {
  StreamPtr stream;
  ReadAhead* ahead = nullptr;  // the stream, when it reads ahead
  int64_t item = 0;            // its position among the items
  int64_t given = 0;           // elements handed on
  Chunk chunk;
  int64_t row = 0;
  bool has_been_read = false;
};

// An interleave's branches, in the order of their items. Unless num_parallel_calls is 1, the next ones open
// while those in the cycle are read, so that their opening is not waited for.
class BranchQueue {
 public:
  explicit BranchQueue(const StreamContext& context);

  bool overlaps() const { return turns_ != nullptr; }
  // Is notified when a branch or an item becomes ready.
  Notifier& notifier() { return notifier_; }

  // Call it before start(). The branches in `earlier` come first, each with only those positions, and then
  // those of the items from `next_item` on.
  void resume(std::map<int64_t, Selection> earlier, int64_t next_item);
  void start();
  // Opens what it can without waiting. `in_cycle` branches are being read.
  void open_ahead(size_t in_cycle);

  // Whether take() would return without waiting.
  bool ready() { return !waiting_.empty() || items_ended_ || items_ahead_->ready(); }
  bool ended() const { return waiting_.empty() && items_ended_; }
  // At the end, it returns a branch with no stream.
  Branch take();

  // Makes a branch's first read, and measures the wait that opening early is meant to avoid.
  Chunk read_first(Branch& branch, int64_t most);

 private:
  bool open_next();
  int64_t most_open() const;

  StreamContext context_;
  int64_t cycle_length_;
  bool opens_early_;
  std::unique_ptr<Semaphore> turns_;       // null when nothing overlaps
  std::shared_ptr<TunedParameter> calls_;  // null unless automatic
  std::shared_ptr<TunedParameter> read_ahead_;
  BufferStatistics statistics_;
  Notifier notifier_;
  StreamPtr items_;
  ReadAhead* items_ahead_ = nullptr;
  SelectionCursor item_positions_;
  std::map<int64_t, Selection> earlier_;
  bool items_ended_ = false;
  int64_t first_reads_ = 0;
  int64_t branch_bytes_ = 0;  // the least that a waiting branch holds
  size_t in_cycle_ = 0;
  SkipLog last_skips_;
  std::deque<std::pair<Branch, SkipLog>> waiting_;  // with the items that were skipped before each
};

}  // namespace headrace
