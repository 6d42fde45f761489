#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "profile/span_row.h"

namespace headrace {

// A second copy of a run's spans, grouped by the thread that they ran on. Thread-safe.
class ThreadLog {
 public:
  static constexpr size_t kMaxThreads = 256;  // later ones are left out

  explicit ThreadLog(size_t max_spans);

  // Adds to the calling thread's row. The first thread to call is the consumer's.
  void add(const Span& span);
  std::vector<ThreadLane> lanes(double from, double to, double resolution) const;
  // Adds the spans that end later than those already recorded.
  void absorb(const std::vector<ThreadLane>& lanes);

 private:
  struct Row {
    std::thread::id thread;
    std::mutex mutex;
    SpanRow spans;
    size_t max_spans = 0;
  };

  Row* own_row();
  Row& add_row(std::thread::id thread);
  static void append(Row& row, Span span);

  const size_t max_spans_;
  const uint64_t serial_;
  mutable std::mutex mutex_;
  std::vector<std::unique_ptr<Row>> rows_;
};

}  // namespace headrace
