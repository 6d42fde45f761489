#pragma once

#include <deque>
#include <exception>
#include <functional>

#include "runtime/scheduling/context.h"
#include "runtime/streams/chunk_queue.h"
#include "runtime/streams/skip_log.h"
#include "runtime/streams/stream.h"
#include "runtime/tuning/buffer_statistics.h"

namespace headrace {

// An ordered, bounded, cancellable buffer of work ahead of a reader, and the one place where a pipeline
// overlaps. A driver thread asks the producer for jobs while there is room, workers carry them out, and
// next() hands over their results. Prefetch, parallel map and parallel interleave all use it.
class OrderedBuffer {
 public:
  struct Limits {
    int64_t capacity = 1;             // elements, finished or not
    int64_t refill = 1;               // once full, the driver rests until there is this much room
    int calls = 1;                    // jobs under way at once
    bool calls_wait = false;          // jobs may sleep, so they stay off oneTBB
    TunedParameter* tuned = nullptr;  // an automatic capacity, which is told how well it serves the reader
    int64_t tuned_unit = 1;  // how many elements of capacity each step of the tuned parameter stands for
    int64_t job_bytes = 0;   // about the most that a job takes while it runs
  };

  struct Job {
    // The finished elements or, with `work`, its input. An empty chunk ends the stream.
    Chunk chunk;
    // It may return any number of elements. The buffer counts the job as those that it was given.
    std::function<std::vector<Chunk>(const Chunk&)> work;
    // The limits that apply from this job on.
    Limits limits;
    // The work takes less time than waking a worker would, so the driver does it.
    bool quick = false;
  };

  // Runs on the driver thread, and may block. What it throws reaches the reader in its turn.
  using Producer = std::function<Job(int64_t room)>;

  enum class Order { Kept, AsFinished };

  // Starts at once. Whatever the producer and its jobs use must outlive the buffer. So must the notifier,
  // which is notified whenever the buffer becomes ready().
  OrderedBuffer(const NodeContext& node, Producer produce, Order order = Order::Kept,
                Notifier* notifier = nullptr);
  OrderedBuffer(const OrderedBuffer&) = delete;
  OrderedBuffer& operator=(const OrderedBuffer&) = delete;
  ~OrderedBuffer();

  // As Stream::next.
  Chunk next(int64_t most);
  // Whether next() would return without waiting.
  bool ready();

 private:
  struct Slot {
    Job job;
    ChunkQueue results;
    int64_t counted = 0;  // its share of held_
    int64_t promised_bytes = 0;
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
  bool lacks_memory() const;
  int64_t room() const;
  void note_stall();
  void show_fill(BufferFill fill);
  Slots::iterator deliverable();
  int64_t ready_in_a_row() const;
  void drop_if_empty(Slot& slot);

  const NodeContext node_;
  const Producer produce_;
  const Order order_;
  Notifier* const notifier_;
  AccessObserver* const files_;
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
  BufferStatistics statistics_;
  int64_t part_of_unit_ = 0;  // elements taken that the statistics has not been told of
  bool driver_rests_ = false;
  bool rests_for_memory_ = false;
  int runners_ = 0;
  int threads_ = 0;  // the driver and the runners
};

// Runs a producer's jobs: in an OrderedBuffer that starts at the first read or, without `overlaps`, on the
// reader's thread.
class JobRunner {
 public:
  JobRunner(const NodeContext& node, bool overlaps, OrderedBuffer::Producer produce,
            OrderedBuffer::Order order = OrderedBuffer::Order::Kept)
      : node_(node), overlaps_(overlaps), produce_(std::move(produce)), order_(order) {}

  Chunk next(int64_t most);

 private:
  NodeContext node_;
  bool overlaps_;
  OrderedBuffer::Producer produce_;
  OrderedBuffer::Order order_;
  ChunkQueue done_;
  std::optional<OrderedBuffer> buffer_;
};

// Reads a stream ahead of its reader, from the moment that it is made.
class ReadAhead : public Stream {
 public:
  struct Options {
    int64_t elements = 1;
    std::shared_ptr<TunedParameter> tuned;  // if given, it sets the number of elements instead
    // If given, a permit is held during each read.
    Semaphore* turns = nullptr;
    Notifier* notifier = nullptr;  // see OrderedBuffer
  };

  ReadAhead(const NodeContext& node, StreamPtr input, const Options& options);

  Chunk next(int64_t most) override { return buffer_.next(most); }
  bool ready() { return buffer_.ready(); }

 private:
  OrderedBuffer::Job read(int64_t room);

  StreamPtr input_;
  Options options_;
  bool one_at_a_time_;
  int64_t capacity_;
  int64_t largest_element_ = 1;
  OrderedBuffer buffer_;
};

}  // namespace headrace
