#include "runtime/measured_stream.h"

#include "profile/activity.h"
#include "runtime/narrowing.h"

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
  Visiting visiting(node_.record(), Visit::Kind::Delivery);
  Chunk chunk = measured([&] {
    if (wanted_) stream_ = narrowed(std::move(stream_), *std::exchange(wanted_, std::nullopt));
    return stream_->next(node_.run->optimize ? std::min(most, kMaxChunkElements) : 1);
  });
  assert(chunk.size <= most);
  if (chunk.failed() && chunk.error->node.empty()) {
    auto named = std::make_shared<Problem>(*chunk.error);
    named->node = node_.id();
    chunk.error = std::move(named);
  }
  if (chunk.empty()) {
    ended_ = true;
    stream_.reset();
  }
  visiting.end(chunk.origins);
  return delivered(std::move(chunk));
}

std::optional<int64_t> MeasuredStream::addressable_size() {
  return measured([&] { return stream_->addressable_size(); });
}

Chunk MeasuredStream::fetch(std::span<const int64_t> positions) {
  Visiting visiting(node_.record(), Visit::Kind::Delivery);
  Chunk chunk = measured([&] { return stream_->fetch(positions); });
  visiting.end(chunk.origins);
  return delivered(std::move(chunk));
}

Chunk MeasuredStream::delivered(Chunk chunk) const {
  if (!chunk.failed()) node_.record().add_elements(chunk.size);
  chunk.hand_to(current_work().memory);
  return chunk;
}

}  // namespace headrace
