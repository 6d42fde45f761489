#pragma once

#include <functional>
#include <stop_token>

#include "core/data/chunk.h"
#include "pipeline/check.h"
#include "plan/progress.h"
#include "profile/profile.h"

namespace headrace {

struct RunOptions {
  std::optional<int64_t> epochs;         // default: the consumer's
  std::optional<int64_t> limit;          // elements, over all epochs
  std::optional<uint64_t> seed;          // default: the document's
  int threads = 0;                       // 0: this rank's share of the cores
  int64_t memory_budget = 0;             // 0: this rank's share of half the memory
  bool trace = true;                     // keep spans
  bool sink_takes_gpu_elements = false;  // it orders its own work after the GPU's, as export_dlpack does
  // Where to start. If it is set, even to the very beginning, the run also records seek points for
  // Run::progress().
  std::optional<Progress> resume;
  Detail detail;               // with `trace`
  int64_t first_step = 0;      // without `resume`: the element to start at, counted over all epochs
  bool names_samples = false;  // see Origins::samples()
};

struct RunOutcome {
  enum class Status { Done, Stopped, Failed };

  Status status = Status::Done;
  Problem problem;  // why it failed
};

// What a sink throws when it is stopped after it has passed on only some of its elements.
struct PartlyDelivered : Cancelled {
  explicit PartlyDelivered(int64_t elements) : elements(elements) {}
  int64_t elements;
};

// One run of a checked pipeline.
class Run {
 public:
  // Receives the output in order, on the thread that called execute(). It may throw Error to fail the run.
  using Sink = std::function<void(const Chunk& elements)>;

  // The pipeline must be runnable. Its nodes' state, such as a cache, serves this run alone: check the
  // document again for another.
  explicit Run(CheckedPipeline pipeline, const RunOptions& options = {});
  ~Run();

  // It outlives the run, and holds none of its data.
  std::shared_ptr<const Profile> profile() const;

  // Call it once. It returns when the run is over and all its threads are idle: soon after a stop request.
  RunOutcome execute(const Sink& sink = {}, const std::stop_token& stop = {});

  // Call it from the sink, for the position before those elements, or once execute() has returned.
  Progress progress() const;

 private:
  class Driver;
  std::unique_ptr<Driver> driver_;
};

}  // namespace headrace
