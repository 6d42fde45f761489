#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "python/process.h"

namespace headrace::python {

// What importing the function has shown.
struct Interface {
  struct Parameter {
    std::string name;
    bool required = false;
  };
  std::vector<Parameter> parameters;
  bool takes_rest = false;
  std::vector<std::string> files;  // of the user's own modules
};

// A process that has imported the function, or is doing so.
class Worker {
 public:
  explicit Worker(const Launch& launch);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { request_exit(); }

  const Interface& interface() const { return interface_; }
  Process& process() { return process_; }

  // Sends a request that has been written to process().requests().
  void send(const RequestWriter& request);
  // As send(), for a clean-up request whose reply nobody awaits. It gets a moment to finish if the pool then
  // ends.
  void send_last(const RequestWriter& request);
  // Waits for the reply. If the worker dies or hangs instead, returns a message that says so, and the records
  // so far can still be read. Throws Cancelled.
  std::optional<std::string> await(const Log& log);

 private:
  friend class Pool;
  enum class State { Importing, Idle, Busy, Closing, Lost };

  // Returns whether the worker has replied. Throws Error if it has died or hangs.
  bool poll_reply(int milliseconds, const Log& log);
  void request_exit();
  void check_progress(const Log& log);
  void read_interface();
  double silent_seconds() const;

  const Launch& launch_;
  Process process_;
  Interface interface_;
  State state_ = State::Importing;
  int64_t steps_ = 0;
  std::chrono::steady_clock::time_point last_progress_at_;
  bool warned_of_slowness_ = false;
};

// A node's workers, which last for all its passes. They are started on demand. Thread-safe.
class Pool {
 public:
  explicit Pool(Launch launch) : launch_(std::move(launch)) {}
  ~Pool();

  struct Release {
    Pool* pool;
    void operator()(Worker* worker) const { pool->take_back(std::unique_ptr<Worker>(worker)); }
  };
  using Lease = std::unique_ptr<Worker, Release>;

  // Returns whichever worker is free first, so that a slow import delays nobody. It starts a new one unless
  // there are already `most`. Throws Error if that fails, and Cancelled.
  Lease lease(int most, const Log& log);

  const Launch& launch() const { return launch_; }
  bool is_growing() const;
  // One worker's private memory after its import, or 0 until that is known.
  int64_t bytes_each() const;

 private:
  void take_back(std::unique_ptr<Worker> worker);
  void collect(const Log& log);

  const Launch launch_;
  mutable std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Worker>> idle_;
  std::vector<std::unique_ptr<Worker>> occupied_;  // busy with an import or an abandoned call
  int leased_ = 0;
  int waiting_ = 0;
  int64_t bytes_each_ = 0;
};

}  // namespace headrace::python
