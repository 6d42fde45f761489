#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "python/message.h"

namespace headrace::python {

inline constexpr int kUsualTimeoutSeconds = 600;
inline constexpr std::string_view kHowToNameAnInterpreter =
    "name another Python in the node's `interpreter`, or in HEADRACE_PYTHON.";

// Which function, and how to run it.
struct Launch {
  std::string interpreter;
  std::vector<std::string> module_path;  // its sys.path; empty: the interpreter's own
  std::string folder;    // absolute; the worker runs there, and looks there first for the module
  std::string callable;  // module:function
  std::string pickle;    // a file that holds it, if it is a live object
  double timeout_seconds = kUsualTimeoutSeconds;  // for one element
};

// A Python host shares its sys.path here, so that the workers of pipelines checked afterwards import the same
// modules. Both functions are thread-safe.
void share_module_path(std::vector<std::string> folders);
std::vector<std::string> shared_module_path();

// Takes each line that a worker prints. It may be empty.
using Log = std::function<void(std::string_view line)>;

// An interpreter that runs the program in worker/. It and whatever it starts end with this object, or with
// this process, however that ends.
class Process {
 public:
  // Throws Error.
  explicit Process(const Launch& launch);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  SharedMemory& requests() { return requests_; }
  // Tells the worker that a request of so many bytes is ready.
  void notify(size_t bytes);

  enum class State { Busy, Replied, Ended };
  State wait(int milliseconds, const Log& log);

  // Both may be read while it is busy, and after it has ended.
  ReplyHeader header();
  std::string_view records();

  // "was killed by signal 9 (Killed)", once it has ended.
  std::string how_it_ended() const;
  // Nothing if it still runs, or was killed.
  std::optional<int> exit_status() const;
  // The lines of the user's code at which it crashed, or where it is now; empty if it cannot say.
  std::string stack();
  int64_t resident_bytes() const;

  // Asks the worker to exit by itself. The destructor waits a moment for that before killing it.
  void request_exit();
  void kill_now() const;

 private:
  // The ends of a pipe or a socket.
  struct Channel {
    explicit Channel(bool both_ways);
    std::optional<FileDescriptor> reading;
    std::optional<FileDescriptor> writing;
  };

  void spawn(const Launch& launch);
  bool has_ended() const;
  void pass_on_output(const Log& log, bool whole);

  SharedMemory requests_;
  SharedMemory replies_;
  FileDescriptor crash_log_;
  Channel socket_{true};
  Channel output_{false};
  Channel lifeline_{false};
  const int parent_ = getpid();
  int id_ = 0;
  bool busy_ = false;
  std::optional<std::chrono::steady_clock::time_point> exit_deadline_;
  std::string open_line_;
};

}  // namespace headrace::python
