#pragma once

#include "model/memory_model.h"
#include "pipeline/running/stream_context.h"
#include "runtime/scheduling/ordered_buffer.h"
#include "runtime/tuning/chunk_sizer.h"

namespace headrace {

// How one pass of a map or a filter divides up its work: the size of a job, and how many are under way.
class MapScheduler {
 public:
  explicit MapScheduler(const StreamContext& context);

  bool overlaps() const { return calls_ != 1; }

  struct Work {
    bool is_unbounded = false;  // an element's results may be of any size
    bool sleeps = false;
    // What one call takes besides its results, or nothing if that is not known before it runs.
    std::optional<int64_t> scratch_bytes = 0;
  };

  // Only the thread that makes the jobs calls these.
  void expect(const Signature& input, const Signature& output, Work work);
  int64_t job_size(int64_t room = kEndless) const;
  bool is_quick(int64_t elements) const;
  OrderedBuffer::Limits limits();

  // Measures one job on the thread that does it, and holds a CPU for it.
  class Call {
   public:
    explicit Call(const MapScheduler& scheduler);
    void finish(int64_t elements, size_t bytes);

   private:
    const MapScheduler& scheduler_;
    CpuSlot turn_;
    ChunkSizer::Sample sample_;
    PeakMeter memory_;
    double began_;
  };

 private:
  struct Statistics;

  OrderedBuffer::Limits limits_of_calls();

  StreamContext context_;
  NodeContext node_;
  std::optional<int64_t> calls_;
  std::shared_ptr<Statistics> statistics_;
  std::shared_ptr<TunedParameter> read_ahead_;
  bool waits_ = false;
  int64_t most_per_job_ = 1;
  int64_t output_bytes_ = 0;     // of one element, at least
  int64_t first_job_bytes_ = 0;  // a guess, until one has been measured
};

bool is_ragged(const Signature& signature);

model::MemoryUse map_memory(const model::StageView& view);

}  // namespace headrace
