#include "nodes/python_pace.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "runtime/machine.h"

namespace headrace {
namespace {

// A round trip costs about 0.1 ms.
constexpr double kJobSeconds = 0.005;
constexpr int64_t kJobBytes = 2 << 20;
constexpr int64_t kMostPerJob = 4096;
constexpr int kFastestGrowth = 4;

constexpr int kWorkersToStartWith = 4;
constexpr int kMostWaitingWorkers = 32;
constexpr double kComputingShare = 0.8;
constexpr double kShortestPeriod = 0.1;
constexpr double kToleratedLoss = 0.05;
constexpr double kBusyShare = 0.6;
constexpr double kFading = 0.9;

}  // namespace

PythonPace::PythonPace(const NodeContext& node, const python::Pool& pool,
                       std::optional<int64_t> fixed_workers)
    : node_(node), pool_(pool), tuned_(!fixed_workers) {
  set_workers(static_cast<int>(fixed_workers.value_or(std::min(node.run->threads, kWorkersToStartWith))),
              "to start with");
}

PythonPace::Setting PythonPace::setting() const {
  const std::lock_guard lock(mutex_);
  return setting_;
}

void PythonPace::note_job(int64_t elements, size_t bytes, double seconds, const python::ReplyHeader& usage) {
  const std::lock_guard lock(mutex_);
  cpu_seconds_ = kFading * cpu_seconds_ + usage.cpu_seconds;
  waited_seconds_ = kFading * waited_seconds_ + usage.waited_seconds;
  job_seconds_ = std::max(seconds, kFading * job_seconds_);
  busy_seconds_ += seconds;
  setting_.computes = cpu_seconds_ > kComputingShare * (cpu_seconds_ + waited_seconds_);
  if (!node_.run->optimize) return;
  const double each =
      std::max(usage.cpu_seconds + usage.waited_seconds, 1e-9) / static_cast<double>(elements);
  const int64_t ideal = std::min({static_cast<int64_t>(kJobSeconds / each),
                                  kJobBytes * elements / static_cast<int64_t>(bytes + 1),
                                  std::max(setting_.job_size, kFastestGrowth * elements)});
  setting_.job_size = std::clamp<int64_t>(ideal, 1, kMostPerJob);
}

void PythonPace::note_starvation(double seconds) {
  if (!tuned_) return;
  const std::lock_guard lock(mutex_);
  starved_seconds_ += seconds;
  const double period = node_.run->profile.seconds() - period_began_;
  if (period < std::max(kShortestPeriod, 3 * job_seconds_)) return;
  const int workers = setting_.workers;
  const int most = most_workers();
  const double loss = starved_seconds_ / period;
  if (setting_.computes && workers > most) {
    set_workers(most, "its calls compute, so there is one for each core");
  } else if (workers < most && loss > kToleratedLoss && busy_seconds_ > kBusyShare * period * workers &&
             !pool_.is_growing()) {
    const double needed = 1.25 * workers / std::max(1 - loss, 0.01);
    set_workers(std::min({static_cast<int>(std::ceil(needed)), kFastestGrowth * workers, most}),
                fmt::format("at {}, the consumer waited {} of the time for calls that {}", workers,
                            format_percent(std::min(loss, 1.0)), setting_.computes ? "compute" : "wait"));
  }
  start_period();
}

// As many as keep the cores busy, within a quarter of the machine's memory.
int PythonPace::most_workers() const {
  static const int64_t memory = default_memory_budget() / 2;
  const double cores = node_.run->threads;
  const double cpu_share =
      setting_.computes ? 1 : (cpu_seconds_ + 1e-9) / (cpu_seconds_ + waited_seconds_ + 1e-9);
  const double useful =
      std::min(std::ceil(cores / cpu_share), std::max<double>(2 * cores, kMostWaitingWorkers));
  return static_cast<int>(
      std::clamp<int64_t>(memory / (pool_.bytes_each() + 1), 1, static_cast<int64_t>(useful)));
}

void PythonPace::set_workers(int workers, std::string reason) {
  setting_.workers = workers;
  node_.record().allow_parallel_calls(workers);
  if (tuned_) node_.run->profile.tuned(node_.index, "num_parallel_calls", workers, std::move(reason));
  start_period();
}

void PythonPace::start_period() {
  period_began_ = node_.run->profile.seconds();
  starved_seconds_ = busy_seconds_ = 0;
}

}  // namespace headrace
