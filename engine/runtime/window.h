#pragma once

#include <deque>
#include <exception>
#include <functional>

#include "runtime/chunk_queue.h"
#include "runtime/context.h"
#include "runtime/gauge.h"
#include "runtime/skip_log.h"

namespace headrace {

// The one place where a pipeline overlaps: an ordered, bounded, cancellable window of work ahead of a reader.
// A driver thread asks the producer for jobs while there is room, workers carry them out, and next() hands
// over their results. Prefetch, parallel map and parallel interleave are all uses of it.
class Window {
 public:
  struct Limits {
    int64_t capacity = 1;     // elements, finished or not
    int64_t refill = 1;       // once full, the driver rests until there is this much room
    int calls = 1;            // jobs under way at once
    bool calls_wait = false;  // jobs may sleep, so they stay off oneTBB
    Dial* dial = nullptr;     // where the capacity is automatic: it is told how that serves the reader
  };

  struct Job {
    // The elements, or with `work` those to work on. An empty chunk ends the stream.
    Chunk chunk;
    // It may return any number of elements. The window counts the job as those that it was given.
    std::function<std::vector<Chunk>(const Chunk&)> work;
    // From now on.
    Limits limits;
    // The work takes less time than waking a worker would, so the driver does it.
    bool quick = false;
  };

  // Runs on the driver thread, and may block. What it throws reaches the reader in its turn.
  using Producer = std::function<Job(int64_t room)>;

  enum class Order { Kept, AsFinished };

  // Starts at once. Whatever the producer and its jobs use must outlive the window, and so must
  // the doorbell, which rings whenever the window becomes ready().
  Window(const NodeContext& node, Producer produce, Order order = Order::Kept, Doorbell* doorbell = nullptr);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  // As Stream::next.
  Chunk next(int64_t most);
  // Whether next() would return without waiting.
  bool ready();

 private:
  struct Slot {
    Job job;
    ChunkQueue results;
    int64_t counted = 0;  // its share of held_
    SkipLog skips_before;
    std::exception_ptr failure;
    bool done = false;
    bool last = false;
  };
  using Slots = std::deque<std::unique_ptr<Slot>>;

  void drive();
  void admit(std::unique_ptr<Slot> slot);
  void run_jobs();
  void wake_reader();
  void retire_thread();
  bool over_budget() const;
  int64_t room() const;
  void gauge_stall();
  void show_fill(BufferFill fill);
  Slots::iterator deliverable();
  int64_t ready_in_a_row() const;
  void drop_if_barren(Slot& slot);

  const NodeContext node_;
  const Producer produce_;
  const Order order_;
  Doorbell* const doorbell_;
  FileWitness* const files_;
  std::stop_source stop_;
  const std::stop_callback<std::function<void()>> stop_with_run_;
  StopControl control_;

  std::mutex mutex_;
  std::condition_variable_any reader_wake_;
  std::condition_variable_any driver_wake_;
  Slots slots_;
  std::deque<Slot*> not_started_;
  SkipLog skips_before_next_;
  Limits limits_;
  int64_t held_ = 0;      // elements in the slots
  int64_t finished_ = 0;  // their results so far
  BufferFill shown_fill_;
  Gauge gauge_;
  bool driver_rests_ = false;
  int runners_ = 0;
  int threads_ = 0;  // the driver and the runners
};

}  // namespace headrace
