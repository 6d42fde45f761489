#pragma once

#include <thread>

#include "plan/plan_streams.h"
#include "plan/run.h"
#include "runtime/streams/skip_log.h"

namespace headrace {

// What a Run and a Feed share: the plan, its threads, its profile and its position.
class RunCore {
 public:
  const std::shared_ptr<Profile>& profile() const { return profile_; }
  Progress progress() const;

 protected:
  // `reader` is the profile's name for whoever reads the output, where the pipeline has no consumer node.
  RunCore(CheckedPipeline pipeline, const RunOptions& options, const std::string& reader = {});
  ~RunCore();

  // Starts the profile's clock. Either number may be kEndless, which for epochs is reported as 0.
  void start(int64_t epochs, int64_t limit);
  // Stops the profile and the threads. The caller still has to close the streams.
  void finish();

  // Moves to another position. Call it only between epochs.
  void go_to(Progress place);

  // The work context for the thread that reads the output.
  WorkContext work_under(WorkControl& control) const;
  static StreamPtr open_epoch(PlanStreams& streams, const Progress& from, GpuDelivery delivery);
  void advance(int64_t elements);

  // What to tell the user of anything that a stream threw, other than Cancelled.
  static Problem problem_of(const std::exception& error);

  CheckedPipeline pipeline_;
  Plan plan_;
  std::shared_ptr<Profile> profile_;
  RunContext context_;
  NodeContext consumer_;
  uint64_t seed_;
  Progress progress_;
  SeekIndexStore seek_indexes_;
  SeekIndexStore lasting_indexes_;
  SkipLog skips_;

 private:
  std::jthread sampler_;
};

}  // namespace headrace
