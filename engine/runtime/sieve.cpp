#include "runtime/sieve.h"

#include <algorithm>

namespace headrace {

Selection Sieve::narrow(const Selection& wanted) {
  const DropTrail::Route route = drops_.narrow(wanted);
  input_ = narrowed(std::move(input_), route.inputs);
  return route.outputs;
}

Chunk Sieve::next(int64_t most) {
  // It asks for more each time that nothing is kept, so that a rare element is found quickly.
  for (int64_t wanted = most; kept_.empty(); wanted = multiply_counts(wanted, 2)) {
    const Chunk chunk = input_->next(std::min(appetite(wanted), drops_.input().run()));
    if (chunk.empty()) return {};
    sift(chunk, drops_.input().position(), kept_);
    drops_.note(chunk.size, kept_.size());
  }
  return kept_.take(most);
}

}  // namespace headrace
