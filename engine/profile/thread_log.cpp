#include "profile/thread_log.h"

#include <atomic>

namespace headrace {
namespace {

std::atomic<uint64_t> logs_made = 0;

}  // namespace

ThreadLog::ThreadLog(size_t max_spans) : max_spans_(max_spans), serial_(++logs_made) {}

void ThreadLog::add(const Span& span) {
  Row* row = own_row();
  if (row == nullptr) return;
  const std::lock_guard lock(row->mutex);
  append(*row, span);
}

ThreadLog::Row* ThreadLog::own_row() {
  thread_local uint64_t known_log = 0;
  thread_local Row* known_row = nullptr;
  if (known_log == serial_) return known_row;
  const std::lock_guard lock(mutex_);
  const auto thread = std::this_thread::get_id();
  const auto found = std::ranges::find(rows_, thread, &Row::thread);
  known_log = serial_;
  known_row = found != rows_.end() ? found->get() : rows_.size() < kMaxThreads ? &add_row(thread) : nullptr;
  return known_row;
}

// Later threads get smaller shares, so that all of them together stay within twice the limit.
ThreadLog::Row& ThreadLog::add_row(std::thread::id thread) {
  Row& row = *rows_.emplace_back(std::make_unique<Row>());
  row.thread = thread;
  row.max_spans = std::max<size_t>(256, max_spans_ / std::max<size_t>(8, rows_.size() * 4 / 3 * 2));
  return row;
}

void ThreadLog::append(Row& row, Span span) {
  span.begin = std::max(span.begin, row.spans.latest());
  span.end = std::max(span.end, span.begin);
  row.spans.append(span);
  if (row.spans.size() >= row.max_spans) row.spans.fold();
}

std::vector<ThreadLane> ThreadLog::lanes(double from, double to, double resolution) const {
  const std::lock_guard lock(mutex_);
  std::vector<ThreadLane> lanes;
  lanes.reserve(rows_.size());
  for (const auto& row : rows_) {
    const std::lock_guard row_lock(row->mutex);
    lanes.push_back({lanes.empty() ? "consumer's thread" : "thread " + std::to_string(lanes.size()),
                     row->spans.slice(from, to, resolution)});
  }
  return lanes;
}

void ThreadLog::absorb(const std::vector<ThreadLane>& lanes) {
  const std::lock_guard lock(mutex_);
  for (size_t index = 0; index < std::min(lanes.size(), kMaxThreads); ++index) {
    Row& row = index < rows_.size() ? *rows_[index] : add_row({});
    const std::lock_guard row_lock(row.mutex);
    const double known = row.spans.latest();
    for (const Span& span : lanes[index].spans) {
      if (span.end > known) append(row, span);
    }
  }
}

}  // namespace headrace
