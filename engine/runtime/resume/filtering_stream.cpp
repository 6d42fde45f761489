#include "runtime/resume/filtering_stream.h"

#include <algorithm>

namespace headrace {

Selection FilteringStream::restrict_to(const Selection& wanted) {
  const DropIndex::Route route = drops_.restrict_to(wanted);
  input_ = restricted(std::move(input_), route.inputs);
  return route.outputs;
}

Chunk FilteringStream::next(int64_t most) {
  // It asks for more each time that nothing is kept, so that a rare element is found quickly.
  for (int64_t wanted = most; kept_.empty(); wanted = multiply_counts(wanted, 2)) {
    const Chunk chunk = input_->next(std::min(request_size(wanted), drops_.input().run()));
    if (chunk.empty()) return {};
    keep_from(chunk, drops_.input().position(), kept_);
    drops_.note(chunk.size, kept_.size());
  }
  return kept_.take(most);
}

}  // namespace headrace
