#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "profile/report.h"
#include "profile/span_row.h"

namespace headrace {

class Profile;

// What is measured of one node, from any number of threads. Spans come a chunk at a time, not an element at a
// time, so its lock is rarely contended.
class NodeRecord {
 public:
  // With `max_spans` 0 it keeps totals only.
  NodeRecord(const Profile& profile, size_t max_spans) : profile_(profile), max_spans_(max_spans) {}

  double now() const;

  // A span that live views show while it lasts. begin() returns the row to pass to end().
  int begin(SpanKind kind, double at, int64_t number = 0);
  void end(int row, double at);
  // Bookkeeping, told after the fact. A sliver of it adds to the node's time but earns no row of its own.
  void add_work(double from, double to);
  // What one of a GPU's streams did for this node, told after the fact and in order. `stream` names its lane,
  // and must be a literal.
  void add_gpu_work(std::string_view stream, SpanKind kind, double from, double to);

  void add_elements(int64_t count) { elements_.fetch_add(count, std::memory_order_relaxed); }
  void add_skipped(int64_t count) { skipped_.fetch_add(count, std::memory_order_relaxed); }
  // For a node that works ahead on threads of unequal load, where one may limit it while the rest are idle.
  void add_reader_wait(double seconds) { reader_waits_.fetch_add(seconds, std::memory_order_relaxed); }
  void allow_parallel_calls(int calls);
  void set_traces(int traces, double seconds);

  void fill(NodeReport& report, double at) const;
  Lane lane(double from, double to, double resolution, double at) const;
  std::vector<Lane> gpu_lanes(double from, double to, double resolution) const;

 private:
  struct Row {
    SpanRow spans;
    std::optional<Span> under_way;
    double free_since = 0;
  };

  struct GpuStream {
    SpanRow spans;
    double free_since = 0;
    double seconds = 0;
  };

  void store(Row& row, Span span, double at);

  const Profile& profile_;
  const size_t max_spans_;
  std::atomic<int64_t> elements_ = 0;
  std::atomic<int64_t> skipped_ = 0;
  std::atomic<double> reader_waits_ = 0;

  mutable std::mutex mutex_;
  std::vector<Row> rows_;
  std::map<std::string_view, GpuStream> gpu_streams_;
  size_t stored_spans_ = 0;
  size_t fold_at_ = 0;
  double self_seconds_ = 0;
  int allowed_calls_ = 0;  // now
  int most_allowed_calls_ = 0;
  double allowed_since_ = 0;
  double earlier_call_seconds_ = 0;  // that were allowed before then
  int calls_ = 0;
  int peak_calls_ = 0;
  std::optional<int> traces_;
  double trace_seconds_ = 0;
};

}  // namespace headrace
