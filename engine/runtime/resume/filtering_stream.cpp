#include "runtime/resume/filtering_stream.h"

#include <algorithm>

#include "runtime/storage/footprint.h"

namespace headrace {

Selection FilteringStream::restrict_to(const Selection& wanted) {
  const DropIndex::Route route = drops_.restrict_to(wanted);
  input_ = restricted(std::move(input_), route.inputs);
  return route.outputs;
}

Chunk FilteringStream::next(int64_t most) {
  // It asks for more each time that nothing is kept, so that a rare element is found quickly.
  for (int64_t wanted = most; kept_.empty(); wanted = multiply_counts(wanted, 2)) {
    const Chunk chunk = input_->next(std::min({wanted, kMaxChunkElements, drops_.input().run()}));
    if (chunk.empty()) return {};
    keep_from(chunk, drops_.input().position(), picked_);
    surplus_ += chunk.size - 2 * picked_.size();
    // Where most is dropped, a row that shared its block with the others would keep them all in memory.
    while (!picked_.empty())
      kept_.push(surplus_ > 0 ? compacted(picked_.take(kEndless)) : picked_.take(kEndless));
    drops_.note(chunk.size, kept_.size());
  }
  return kept_.take(most);
}

}  // namespace headrace
