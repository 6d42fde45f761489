#include "runtime/error_skipping.h"

#include <algorithm>

#include "core/text.h"
#include "runtime/narrowing.h"
#include "runtime/skip_log.h"

namespace headrace {
namespace {

class ErrorSkippingStream : public Stream {
 public:
  ErrorSkippingStream(StreamPtr input, const NodeContext& node, TrailPtr trail)
      : input_(std::move(input)), node_(node), drops_(std::move(trail)) {}

  Selection narrow(const Selection& wanted) override {
    const DropTrail::Route route = drops_.narrow(wanted);
    input_ = narrowed_past_failures(std::move(input_), route.inputs);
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

  std::optional<int64_t> addressable_size() override { return input_->addressable_size(); }
  Chunk fetch(std::span<const int64_t> positions) override { return input_->fetch(positions); }

 private:
  StreamPtr input_;
  NodeContext node_;
  DropTrail drops_;
};

}  // namespace

StreamPtr skipping_errors(StreamPtr stream, const NodeContext& node, TrailPtr trail) {
  return std::make_unique<ErrorSkippingStream>(std::move(stream), node, std::move(trail));
}

}  // namespace headrace
