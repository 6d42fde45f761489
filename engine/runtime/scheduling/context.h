#pragma once

#include <atomic>
#include <memory>

#include "profile/node_record.h"
#include "profile/profile.h"
#include "runtime/scheduling/control.h"
#include "runtime/scheduling/workers.h"

namespace headrace {

class SeekIndexStore;

// What all the streams of one run share.
struct RunContext {
  RunContext(Profile& profile, int threads, int64_t memory_budget, bool optimize);

  Profile& profile;
  const int threads;
  const int64_t memory_budget;
  const bool optimize;  // if false, one element moves at a time
  const std::shared_ptr<MemoryLedger> ledger;
  const std::shared_ptr<std::atomic<int64_t>> reserved_bytes = std::make_shared<std::atomic<int64_t>>(0);
  SeekIndexStore* seek_indexes = nullptr;     // only where a checkpoint is written or resumed
  SeekIndexStore* lasting_indexes = nullptr;  // for the passes that span epochs
  bool names_samples = false;  // a batch keeps the origin of each element, and not only of its first
  std::stop_source stop;
  Semaphore cpus;
  Workers workers;
};

// A node's place in a run.
struct NodeContext {
  RunContext* run = nullptr;
  int index = 0;

  const std::string& id() const { return run->profile.nodes()[index].id; }
  NodeRecord& record() const { return run->profile.node(index); }
  MemoryAccount account() const { return {run->ledger.get(), index}; }
  // The calling thread's context, but charging this node.
  WorkContext work() const { return {current_work().control, account(), current_work().files}; }
};

// A claim on the budget for memory that cannot be throttled: a cache, a shuffle's buffer, one batch.
class Reservation {
 public:
  // `what` and `remedy` go into the error, and must outlive this.
  Reservation(const NodeContext& node, std::string_view what, std::string_view remedy);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { *total_ -= bytes_; }

  // Throws Error when all the run's reservations together exceed its budget.
  void resize(int64_t bytes);
  int64_t bytes() const { return bytes_; }

 private:
  std::shared_ptr<std::atomic<int64_t>> total_;
  int64_t budget_;
  std::string_view what_;
  std::string_view remedy_;
  int64_t bytes_ = 0;
};

}  // namespace headrace
