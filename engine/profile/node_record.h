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
  // With `max_spans` 0 it keeps only totals. With `threads` it also keeps what Detail::flow asks for, under
  // the given node index.
  NodeRecord(const Profile& profile, size_t max_spans, ThreadLog* threads = nullptr, int index = 0);

  double now() const;

  // A span that live views show while it lasts. begin() returns the row to pass to end().
  int begin(SpanKind kind, double at, int64_t number = 0);
  void end(int row, double at);
  // Records a stage's own work after it has ended. A very short span adds to the node's time, but gets no row
  // of its own.
  void add_work(double from, double to);
  // Records what one of a GPU's streams did for this node. Calls come in order, after the work has ended.
  // `stream` names the lane.
  void add_gpu_work(std::string_view stream, SpanKind kind, double from, double to);

  void add_elements(int64_t count) { elements_.fetch_add(count, std::memory_order_relaxed); }
  void add_skipped(int64_t count) { skipped_.fetch_add(count, std::memory_order_relaxed); }
  // Records how long the node's reader waited. With unequal loads, one of the node's threads may limit it
  // while the rest are idle, which its busy share would not show.
  void add_reader_wait(double seconds) { reader_waits_.fetch_add(seconds, std::memory_order_relaxed); }
  void allow_parallel_calls(int calls);
  void set_traces(int traces, double seconds);

  // Reports a change to one of the node's buffers. It may have many at once.
  void change_buffer(BufferFill before, BufferFill after);
  // See VisitScope.
  bool keeps_flow() const { return threads_ != nullptr; }
  double begin_visit(Visit::Kind kind);
  void end_visit(Visit::Kind kind, double began, const Origins* origins);

  // A buffer can hold more than its capacity, by part of a job or after the capacity is lowered.
  FlowSample flow() const {
    const int64_t buffered = buffered_;
    return {elements_, {buffered, std::max<int64_t>(buffered, buffer_capacity_)}};
  }
  // How long its readers have spent asking it for elements.
  double asked_seconds(double at) const;
  std::vector<Visit> visits_after(double seconds) const;
  std::vector<SpanStatistics> statistics(double from, double to) const;
  // Adds the spans that end later than those already recorded.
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
  void note_if_slow(double began, double ended, const Origins& origins);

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
  std::vector<SlowCall> slowest_;
  int askers_ = 0;
  double asked_seconds_ = 0;  // minus the start times of the requests under way
  size_t stored_spans_ = 0;
  size_t fold_at_ = 0;
  double self_seconds_ = 0;
  int allowed_calls_ = 0;  // the current limit on overlapping calls
  int most_allowed_calls_ = 0;
  double allowed_since_ = 0;
  double earlier_call_seconds_ = 0;  // the limit, integrated over time until then
  int calls_ = 0;
  int peak_calls_ = 0;
  std::optional<int> traces_;
  double trace_seconds_ = 0;
};

}  // namespace headrace
