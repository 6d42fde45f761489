#pragma once

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>

#include "profile/report.h"
#include "profile/span_row.h"
#include "profile/visits.h"

namespace headrace {

class Profile;
class ThreadLog;

// What is measured of one node, from any number of threads. Spans come a chunk at a time, not an element at a
// time, so its lock is rarely contended.
class NodeRecord {
 public:
  // With `max_spans` 0 it keeps totals only.
  // With `threads` it also keeps what Detail::flow asks for, as the node of that index.
  NodeRecord(const Profile& profile, size_t max_spans, ThreadLog* threads = nullptr, int index = 0);

  double now() const;

  // A span that live views show while it lasts. begin() returns the row to pass to end().
  int begin(SpanKind kind, double at, int64_t number = 0);
  void end(int row, double at);
  // Bookkeeping, told after the fact. A sliver of it adds to the node's time but earns no row of its own.
  void add_work(double from, double to);
  // What one of a GPU's streams did for this node, told after the fact and in order. `stream` names its lane.
  void add_gpu_work(std::string_view stream, SpanKind kind, double from, double to);

  void add_elements(int64_t count) { elements_.fetch_add(count, std::memory_order_relaxed); }
  void add_skipped(int64_t count) { skipped_.fetch_add(count, std::memory_order_relaxed); }
  // For a node that works ahead on threads of unequal load, where one may limit it while the rest are idle.
  void add_reader_wait(double seconds) { reader_waits_.fetch_add(seconds, std::memory_order_relaxed); }
  void allow_parallel_calls(int calls);
  void set_traces(int traces, double seconds);

  // A node may have many buffers at once; this is one of them.
  void change_buffer(BufferFill before, BufferFill after);
  // See Visiting.
  bool keeps_flow() const { return threads_ != nullptr; }
  double begin_visit(Visit::Kind kind);
  void end_visit(Visit::Kind kind, double began, const Origins* origins);

  // A window may overrun its limit by part of a job, and holds what it has when the limit is lowered.
  FlowSample flow() const {
    const int64_t buffered = buffered_;
    return {elements_, {buffered, std::max<int64_t>(buffered, buffer_capacity_)}};
  }
  // How long its readers have spent asking it for elements.
  double asked_seconds(double at) const;
  std::vector<Visit> visits_after(double seconds) const;
  std::vector<SpanStatistics> statistics(double from, double to) const;
  // What ends later than its own.
  void absorb(const Lane& lane);
  void absorb(const std::vector<Visit>& visits);

  void fill(NodeReport& report, double at) const;
  // Given `at`, the calls under way are included, as ending then.
  Lane lane(double from, double to, double resolution, std::optional<double> at) const;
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
  void keep(Row& row, const Span& span);

  const Profile& profile_;
  const size_t max_spans_;
  ThreadLog* const threads_;
  const int index_;
  std::atomic<int64_t> buffered_ = 0;
  std::atomic<int64_t> buffer_capacity_ = 0;
  std::atomic<int64_t> elements_ = 0;
  std::atomic<int64_t> skipped_ = 0;
  std::atomic<double> reader_waits_ = 0;

  mutable std::mutex mutex_;
  std::vector<Row> rows_;
  std::map<std::string, GpuStream, std::less<>> gpu_streams_;
  VisitLog visits_;
  int askers_ = 0;
  double asked_seconds_ = 0;  // less the moments at which the present askers began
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
