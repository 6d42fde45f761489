#include "runtime/measured_stream.h"

#include "core/text.h"
#include "profile/activity.h"
#include "runtime/skip_log.h"

namespace headrace {

template <typename Action>
auto MeasuredStream::measured(Action action) {
  throw_if_cancelled();
  const WorkScope scope(node_.work());
  try {
    if (!stream_) {
      const Activity opening(node_.record(), options_.is_source ? SpanKind::Open : SpanKind::Work);
      stream_ = open_();
    }
    const Activity working(node_.record(), options_.is_source ? SpanKind::Read : SpanKind::Work);
    return action();
  } catch (Error& error) {
    if (error.problem.node.empty()) error.problem.node = node_.id();
    throw;
  }
}

Chunk MeasuredStream::next(int64_t most) {
  assert(most >= 1);
  if (ended_) return {};
  Chunk chunk =
      measured([&] { return next_unskipped(node_.run->optimize ? std::min(most, kMaxChunkElements) : 1); });
  assert(chunk.size <= most);
  if (chunk.empty()) {
    ended_ = true;
    stream_.reset();
  }
  return delivered(std::move(chunk));
}

Chunk MeasuredStream::next_unskipped(int64_t most) {
  for (int64_t skipped = 0;; ++skipped) {
    Chunk chunk = stream_->next(most);
    if (!chunk.failed()) return chunk;
    if (chunk.error->node.empty()) {
      auto named = std::make_shared<Problem>(*chunk.error);
      named->node = node_.id();
      chunk.error = std::move(named);
    }
    if (!options_.skip_errors || chunk.error->node != node_.id()) return chunk;
    if (skipped == kMaxSkipsInARow) {
      fail("{} elements in a row failed, so skipping has stopped. The last: {}", format_count(skipped),
           chunk.error->message);
    }
    SkipLog::note(node_.index, *chunk.error);
    throw_if_cancelled();
  }
}

std::optional<int64_t> MeasuredStream::addressable_size() {
  return measured([&] { return stream_->addressable_size(); });
}

Chunk MeasuredStream::fetch(std::span<const int64_t> positions) {
  return delivered(measured([&] { return stream_->fetch(positions); }));
}

Chunk MeasuredStream::delivered(Chunk chunk) const {
  if (!chunk.failed()) node_.record().add_elements(chunk.size);
  chunk.hand_to(current_work().memory);
  return chunk;
}

}  // namespace headrace
