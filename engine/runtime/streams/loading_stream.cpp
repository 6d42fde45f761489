#include "runtime/streams/loading_stream.h"

#include <algorithm>

#include "runtime/streams/chunk_queue.h"

namespace headrace {
bool has_deferred_bytes(const Chunk& chunk) {
  return std::ranges::any_of(chunk.columns, [](const Column& column) {
    return std::ranges::any_of(column.tensors(), &Tensor::has_deferred);
  });
}

namespace {

class LoadingStream : public Stream {
 public:
  explicit LoadingStream(StreamPtr input) : input_(std::move(input)) {}

  Selection restrict_to(const Selection& wanted) override { return input_->restrict_to(wanted); }

  Chunk next(int64_t most) override {
    if (unread_.empty()) {
      Chunk chunk = input_->next(most);
      if (!has_deferred_bytes(chunk)) return chunk;
      unread_.push(std::move(chunk));
    }
    Chunk element = unread_.take(1);
    try {
      for (Column& column : element.columns) {
        const Tensor value = loaded(column.row(0));
        column = Column(value.reshaped(value.shape().with_leading(1)));
      }
    } catch (const Error& error) {
      return element.failure_of(0, error.problem);
    }
    return element;
  }

 private:
  StreamPtr input_;
  ChunkQueue unread_;
};

}  // namespace

StreamPtr with_files_loaded(StreamPtr input) { return std::make_unique<LoadingStream>(std::move(input)); }

}  // namespace headrace
