#include "runtime/streams/loading_stream.h"

#include <algorithm>
#include <chrono>

#include "core/work.h"
#include "io/location.h"
#include "runtime/streams/chunk_queue.h"

namespace headrace {
bool has_deferred_bytes(const Chunk& chunk) {
  return std::ranges::any_of(chunk.columns, [](const Column& column) {
    return std::ranges::any_of(column.tensors(), &Tensor::has_deferred);
  });
}

namespace {

constexpr int64_t kFirstGroup = 8;
constexpr int64_t kLargestGroup = 128;
constexpr int64_t kBytesOfAGroup = 32 << 20;
constexpr int kSlowReadsToOverlap = 4;
// A read that takes longer than this has waited for a disk or a network.
constexpr double kSlowSeconds = 1e-3;
constexpr double kSlowSecondsPerByte = 2e-9;

bool is_chosen(const Chunk& chunk, size_t field, const std::set<std::string>* fields) {
  return fields == nullptr || fields->contains((*chunk.signature)[field].name);
}

Chunk with_contents(Chunk element, const std::set<std::string>* fields) {
  try {
    for (size_t field = 0; field < element.columns.size(); ++field) {
      if (!is_chosen(element, field, fields)) continue;
      const Tensor value = loaded(element.columns[field].row(0));
      element.columns[field] = Column(value.reshaped(value.shape().with_leading(1)));
    }
  } catch (const Error& error) {
    return element.failure_of(0, error.problem);
  }
  return element;
}

class LoadingStream : public Stream {
 public:
  explicit LoadingStream(StreamPtr input) : input_(std::move(input)) {}

  Selection restrict_to(const Selection& wanted) override { return input_->restrict_to(wanted); }

  Chunk next(int64_t most) override {
    if (!read_.empty()) return read_.take(1);
    if (unread_.empty()) {
      if (failure_) std::rethrow_exception(failure_);
      if (has_ended_) return {};
      Chunk chunk = input_->next(most);
      if (!has_deferred_bytes(chunk)) return chunk;
      unread_.push(std::move(chunk));
    }
    if (!has_deferred_bytes(unread_.front())) return unread_.take(most);
    const int64_t group = loader_.overlaps(unread_.front()) ? loader_.group() : 1;
    gather(group);
    std::vector<Chunk> elements;
    while (std::ssize(elements) < group && !unread_.empty()) elements.push_back(unread_.take(1));
    read_.push(loader_.load(std::move(elements)));
    return read_.take(1);
  }

 private:
  void gather(int64_t count) {
    try {
      while (unread_.size() < count && !has_ended_ && !failure_) {
        Chunk chunk = input_->next(count - unread_.size());
        has_ended_ = chunk.empty();
        if (!has_ended_) unread_.push(std::move(chunk));
      }
    } catch (const Error&) {
      failure_ = std::current_exception();  // it is thrown in its turn
    }
  }

  StreamPtr input_;
  FileLoader loader_;
  ChunkQueue unread_;
  ChunkQueue read_;
  bool has_ended_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void load_files(std::span<Chunk> elements, const std::set<std::string>* fields) {
  if (std::ranges::none_of(elements, has_deferred_bytes)) return;
  wait_for_all(elements.size(),
               [&](size_t index) { elements[index] = with_contents(std::move(elements[index]), fields); });
}

bool FileLoader::overlaps(const Chunk& chunk, const std::set<std::string>* fields) {
  for (size_t field = 0; field < chunk.columns.size(); ++field) {
    const Tensor& first = chunk.columns[field].tensors().front();
    if (!is_chosen(chunk, field, fields) || !first.has_deferred()) continue;
    const BytesView& value = first.values<BytesView>().front();
    return overlaps_ = overlaps_ || (value.is_deferred() && is_remote(value.identity()));
  }
  return false;
}

int64_t FileLoader::group() const {
  if (!overlaps_) return 1;
  return largest_bytes_ == 0 ? kFirstGroup
                             : std::clamp<int64_t>(kBytesOfAGroup / largest_bytes_, 1, kLargestGroup);
}

std::vector<Chunk> FileLoader::load(const Chunk& chunk, const std::set<std::string>* fields) {
  std::vector<Chunk> elements(chunk.size);
  for (int64_t row = 0; row < chunk.size; ++row) elements[row] = chunk.slice(row, 1);
  return load(std::move(elements), fields);
}

std::vector<Chunk> FileLoader::load(std::vector<Chunk> elements, const std::set<std::string>* fields) {
  const auto began = std::chrono::steady_clock::now();
  load_files(elements, fields);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  int64_t bytes = 1;
  for (const Chunk& element : elements) bytes = std::max(bytes, static_cast<int64_t>(element.byte_size()));
  largest_bytes_ = std::max(bytes, largest_bytes_ / 2);
  slow_reads_ =
      took.count() > kSlowSeconds + kSlowSecondsPerByte * static_cast<double>(bytes) ? slow_reads_ + 1 : 0;
  overlaps_ = overlaps_ || slow_reads_ >= kSlowReadsToOverlap;
  return elements;
}

StreamPtr with_files_loaded(StreamPtr input) { return std::make_unique<LoadingStream>(std::move(input)); }

}  // namespace headrace
