#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>

#include "profile/report.h"
#include "profile/span.h"

namespace headrace {

class MemoryHistory;
class MemoryLedger;
class NodeRecord;
class SpanRow;

// The one record of a run, from which the table, the timeline and the charts are all drawn. Any thread may
// read it at any time, during the run or after it; readers get copies, and hold its locks only briefly.
class Profile {
 public:
  Profile(std::vector<NodeInfo> nodes, bool keep_spans);
  ~Profile();

  const std::vector<NodeInfo>& nodes() const { return nodes_; }
  // Since the run began. It stands still once the run is over.
  double seconds() const;
  Report report() const;
  // What overlaps [from, to], calls still under way included. Neighbours are merged until each span is about
  // `resolution` seconds wide, so the cost follows pixels and not spans.
  Timeline timeline(double from, double to, double resolution) const;
  // At most about `points` samples in order, each the fullest of its share of [from, to], and one on either
  // side where there is one.
  std::vector<MemorySample> memory(double from, double to, int points) const;

  // The rest is for the runtime, which does the measuring.
  NodeRecord& node(int index) { return *records_[index]; }
  void start(int64_t planned_epochs, std::optional<int64_t> planned_elements, int threads,
             double seconds_so_far);
  void begin_epoch();
  void delivered(int64_t elements, double waited_seconds);
  void end_epoch();
  void finish();
  void sample_memory(const MemoryLedger& ledger);
  void count(std::string_view counter, int64_t amount);
  void skipped(int node, int64_t elements, const std::vector<Problem>& examples);
  void tuned(int node, std::string setting, int64_t value, std::string reason);
  // `taken` is called with each sample of memory.
  void watch_gpu(std::string name, std::function<GpuBytes()> taken);

 private:
  using Clock = std::chrono::steady_clock;
  enum class Phase { NotStarted, Running, Finished };

  Span epoch_span(double now) const;

  std::vector<NodeInfo> nodes_;
  std::vector<std::unique_ptr<NodeRecord>> records_;
  Clock::time_point began_;
  double total_seconds_ = 0;
  std::atomic<Phase> phase_ = Phase::NotStarted;

  mutable std::mutex mutex_;
  Report totals_;
  int threads_ = 1;
  std::optional<double> epoch_began_;
  double first_waits_ = 0;  // for each epoch's first element
  std::unique_ptr<SpanRow> epochs_;
  std::unique_ptr<MemoryHistory> memory_;
  std::function<GpuBytes()> gpu_bytes_;
};

}  // namespace headrace
