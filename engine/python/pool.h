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
  // The same, for tidying up. Nobody waits for that, but it is given a moment if the pool then ends.
  void send_last(const RequestWriter& request);
  // Waits for the reply. Where the worker dies or hangs instead, it says so in words, and the records so far
  // are still there. Throws Cancelled.
  std::optional<std::string> await(const Log& log);

 private:
  friend class Pool;
  enum class State { Importing, Idle, Busy, Closing, Lost };

  // Whether it is idle now. Throws Error if it is lost.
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

// A node's workers, which last for all its passes. They start when there is a call for them. Thread-safe.
class Pool {
 public:
  explicit Pool(Launch launch) : launch_(std::move(launch)) {}
  ~Pool();

  struct Release {
    Pool* pool;
    void operator()(Worker* worker) const { pool->take_back(std::unique_ptr<Worker>(worker)); }
  };
  using Lease = std::unique_ptr<Worker, Release>;

  // Whichever worker is free first, so a slow import holds nobody up. One is started unless there are `most`.
  // Throws Error if that fails, and Cancelled.
  Lease lease(int most, const Log& log);

  const Launch& launch() const { return launch_; }
  bool is_growing() const;
  // The private memory of one, after its import; 0 until then.
  int64_t bytes_each() const;

 private:
  void take_back(std::unique_ptr<Worker> worker);
  void collect(const Log& log);

  const Launch launch_;
  mutable std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::unique_ptr<Worker>> idle_;
  std::vector<std::unique_ptr<Worker>> occupied_;  // with an import, or a call that nobody wants any more
  int leased_ = 0;
  int waiting_ = 0;
  int64_t bytes_each_ = 0;
};

}  // namespace headrace::python
