#pragma once

#include <mutex>

#include "python/pool.h"
#include "runtime/context.h"

namespace headrace {

// How a python_map divides up its work: the elements in one round trip, and the number of workers. All its
// passes share one. Thread-safe.
class PythonPace {
 public:
  // Without `fixed_workers` it starts with a few, and adds more while the consumer waits for them.
  PythonPace(const NodeContext& node, const python::Pool& pool, std::optional<int64_t> fixed_workers);

  struct Setting {
    int64_t job_size = 1;
    int workers = 1;
    bool computes = false;  // rather than waits, so that a call needs one of the run's CPUs
  };
  Setting setting() const;

  void note_job(int64_t elements, size_t bytes, double seconds, const python::ReplyHeader& usage);
  // The consumer has waited so long for this node.
  void note_starvation(double seconds);

 private:
  int most_workers() const;
  void set_workers(int workers, std::string reason);
  void start_period();

  const NodeContext node_;
  const python::Pool& pool_;
  const bool tuned_;

  mutable std::mutex mutex_;
  Setting setting_;
  double cpu_seconds_ = 0;  // these three fade, job by job
  double waited_seconds_ = 0;
  double job_seconds_ = 0;
  double period_began_ = 0;
  double starved_seconds_ = 0;
  double busy_seconds_ = 0;
};

}  // namespace headrace
