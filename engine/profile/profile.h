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
class ThreadLog;
struct ProfileSnapshot;

// How much a profile records beyond its totals and its timeline.
struct Detail {
  // Threads, elements' journeys, buffers, resident size, and starved and blocked time.
  bool flow = false;
  // How many spans are kept before older ones are merged. 0 means 16,384 for each node.
  size_t spans = 0;
};

// The one record of a run, from which the table, the timeline and the charts are all drawn. Any thread may
// read it at any time, during the run or after it; readers get copies, and hold its locks only briefly.
class Profile : public std::enable_shared_from_this<Profile> {
 public:
  Profile(std::vector<NodeInfo> nodes, bool keep_spans, Detail detail = {});
  ~Profile();

  const std::vector<NodeInfo>& nodes() const { return nodes_; }
  // The time since the run began. It stops advancing once the run is over.
  double seconds() const;
  Report report() const;
  // What overlaps [from, to], calls still under way included. Neighbours are merged until each span is about
  // `resolution` seconds wide, so the cost follows pixels and not spans.
  Timeline timeline(double from, double to, double resolution) const;
  // At most about `points` samples in order. Each is the peak of its part of [from, to]. The nearest sample
  // outside each end is included.
  std::vector<MemorySample> memory(double from, double to, int points) const;

  // In the order of the nodes, and then of the kinds. It reads every span, so keep it off a GUI thread.
  std::vector<SpanStatistics> statistics(double from, double to) const;
  bool finished() const { return phase_ == Phase::Finished; }

  // Without Detail::flow these two are empty.
  std::vector<ThreadLane> threads(double from, double to, double resolution) const;
  // The path through the pipeline of the first element that `span` of `node` worked on. A batched element
  // continues as its batch. The path ends early if the element was dropped, or is no longer in the log.
  std::vector<JourneyStop> journey(int node, const Span& span) const;

  // Everything that has ended since the given time.
  ProfileSnapshot excerpt(double since = 0) const;
  // Adds an excerpt of another process's profile. Excerpts may overlap.
  void absorb(const ProfileSnapshot& excerpt);

  // The rest is for the runtime, which does the measuring.
  NodeRecord& node(int index) { return *records_[index]; }
  void start(int64_t planned_epochs, std::optional<int64_t> planned_elements, int threads,
             double seconds_so_far, int64_t memory_budget = 0);
  void set_rank(int64_t rank, int64_t ranks);
  void begin_epoch();
  void delivered(int64_t elements, double waited_seconds);
  void end_epoch();
  void finish();
  void sample_memory(const MemoryLedger& ledger);
  void count(std::string_view counter, int64_t amount);
  void decoded(std::string_view decoder);
  void skipped(int node, int64_t elements, const std::vector<Problem>& examples);
  void tuned(int node, std::string setting, int64_t value, std::string reason);
  // `taken` is called with each sample of memory.
  void watch_gpu(std::string name, std::function<GpuBytes()> taken);

 private:
  using Clock = std::chrono::steady_clock;
  enum class Phase { NotStarted, Running, Copying, Finished };

  Span epoch_span(double now) const;
  Timeline lanes(double from, double to, double resolution, std::optional<double> now) const;
  void share_idle_time(Report& report) const;
  void sample_flow(MemorySample& sample);

  std::vector<NodeInfo> nodes_;
  std::unique_ptr<ThreadLog> thread_log_;
  std::vector<std::unique_ptr<NodeRecord>> records_;
  Clock::time_point began_;
  std::atomic<double> total_seconds_ = 0;
  std::atomic<Phase> phase_ = Phase::NotStarted;

  mutable std::mutex mutex_;
  Report totals_;
  bool is_copy_ = false;
  int threads_ = 1;
  int64_t resident_before_ = 0;
  double sampled_at_ = -1;
  std::vector<double> buffered_seconds_;  // for each node, how long it has had a buffer
  std::optional<double> epoch_began_;
  double first_waits_ = 0;  // total wait for each epoch's first element
  std::unique_ptr<SpanRow> epochs_;
  std::unique_ptr<MemoryHistory> memory_;
  std::function<GpuBytes()> gpu_bytes_;
};

}  // namespace headrace
