#include "runtime/read_ahead.h"

#include <algorithm>

namespace headrace {

ReadAhead::ReadAhead(const NodeContext& node, StreamPtr input, const Options& options)
    : input_(std::move(input)),
      options_(options),
      one_at_a_time_(!node.run->optimize),
      capacity_(options.elements),
      window_(
          node, [this](int64_t room) { return read(room); }, Window::Order::Kept, options.doorbell) {}

Window::Job ReadAhead::read(int64_t room) {
  std::optional<Permit> turn;
  if (options_.turns != nullptr) turn.emplace(*options_.turns);
  // Half at most, so that one chunk is made while the other is used.
  Chunk chunk = input_->next(one_at_a_time_ ? 1 : std::min({room, (capacity_ + 1) / 2, kMaxChunkElements}));
  if (options_.dial && !chunk.empty() && !chunk.failed()) {
    largest_element_ = std::max(largest_element_ - largest_element_ / 16,
                                static_cast<int64_t>(chunk.byte_size()) / chunk.size);
    capacity_ = options_.dial->room_for(largest_element_);
  }
  return {.chunk = std::move(chunk), .limits = {.capacity = capacity_, .dial = options_.dial.get()}};
}

}  // namespace headrace
