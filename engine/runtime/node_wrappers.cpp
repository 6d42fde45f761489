#include "runtime/node_wrappers.h"

#include <algorithm>

#include "core/text.h"
#include "profile/activity.h"
#include "runtime/resume/restriction.h"
#include "runtime/streams/failures.h"
#include "runtime/streams/skip_log.h"

namespace headrace {
namespace {

class ErrorSkippingStream : public Stream {
 public:
  ErrorSkippingStream(StreamPtr input, const NodeContext& node, SeekIndexPtr seek_index)
      : input_(std::move(input)), node_(node), drops_(std::move(seek_index)) {}

  Selection restrict_to(const Selection& wanted) override {
    const DropIndex::Route route = drops_.restrict_to(wanted);
    input_ = restricted_past_failures(std::move(input_), route.inputs);
    return route.outputs;
  }

  Chunk next(int64_t most) override {
    for (int64_t skipped = 0;; ++skipped) {
      Chunk chunk = input_->next(std::min(most, drops_.input().run()));
      const bool ours = chunk.failed() && is_bad_data(*chunk.error) &&
                        (chunk.error->node.empty() || chunk.error->node == node_.id());
      drops_.note(chunk.size, ours ? 0 : chunk.size);
      if (!ours) return chunk;
      if (skipped == kMaxSkipsInARow) {
        fail("{} elements in a row failed, so skipping has stopped. The last: {}", format_count(skipped),
             chunk.error->message);
      }
      Problem why = *chunk.error;
      why.node = node_.id();
      SkipLog::note(node_.index, why);
      throw_if_cancelled();
    }
  }

  std::optional<RandomAccess> random_access() override { return input_->random_access(); }

 private:
  StreamPtr input_;
  NodeContext node_;
  DropIndex drops_;
};

}  // namespace

template <typename Action>
auto MeasuredStream::measured(Action action) {
  throw_if_cancelled();
  const WorkScope scope(node_.work());
  try {
    if (!stream_) {
      const Activity opening(node_.record(), is_source_ ? SpanKind::Open : SpanKind::Work);
      stream_ = open_();
    }
    const Activity working(node_.record(), is_source_ ? SpanKind::Read : SpanKind::Work);
    return action();
  } catch (Error& error) {
    if (error.problem.node.empty()) error.problem.node = node_.id();
    throw;
  }
}

Chunk MeasuredStream::next(int64_t most) {
  assert(most >= 1);
  if (ended_) return {};
  VisitScope visiting(node_.record(), Visit::Kind::Delivery);
  Chunk chunk = measured([&] {
    if (wanted_) stream_ = restricted(std::move(stream_), *std::exchange(wanted_, std::nullopt));
    return stream_->next(node_.run->optimize ? std::min(most, kMaxChunkElements) : 1);
  });
  assert(chunk.size <= most);
  if (chunk.failed() && chunk.error->node.empty()) chunk = blamed(chunk, &Problem::node, node_.id());
  if (chunk.empty()) {
    ended_ = true;
    stream_.reset();
  }
  visiting.end(chunk.origins);
  return delivered(std::move(chunk));
}

std::optional<RandomAccess> MeasuredStream::random_access() {
  std::optional<RandomAccess> access = measured([&] { return stream_->random_access(); });
  if (!access) return access;
  access->fetch = [this, fetch = std::move(access->fetch)](std::span<const int64_t> positions) {
    VisitScope visiting(node_.record(), Visit::Kind::Delivery);
    Chunk chunk = measured([&] { return fetch(positions); });
    visiting.end(chunk.origins);
    return delivered(std::move(chunk));
  };
  return access;
}

Chunk MeasuredStream::delivered(Chunk chunk) const {
  if (!chunk.failed()) node_.record().add_elements(chunk.size);
  chunk.hand_to(current_work().memory);
  return chunk;
}

StreamPtr skipping_errors(StreamPtr stream, const NodeContext& node, SeekIndexPtr seek_index) {
  return std::make_unique<ErrorSkippingStream>(std::move(stream), node, std::move(seek_index));
}

}  // namespace headrace
