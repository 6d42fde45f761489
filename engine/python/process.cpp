#include "python/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <deque>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <sstream>
#include <thread>

#include "core/error.h"
#include "core/text.h"

namespace headrace::python {
namespace {

std::mutex path_mutex;
std::vector<std::string> host_path;

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::string_view kProgram =
#include "worker.inc"
    ;

// With -c the current folder comes first in the path, where a file could hide a module that the worker needs.
constexpr const char* kStartUp =
    "import os, sys; sys.path[:] = filter(None, os.environ.pop('HEADRACE_PATH').splitlines() or sys.path); "
    "exec(compile(open(8, 'rb').read(), '<headrace worker>', 'exec'))";

constexpr size_t kLongestLine = 64 << 10;
constexpr auto kTimeToExit = 100ms;

// The workers provide the parallelism, so the libraries in each get one thread, whatever the training job has
// set.
std::vector<std::string> environment(const Launch& launch) {
  std::vector<std::string> settings{"TOKENIZERS_PARALLELISM=false",
                                    "OPENCV_FOR_THREADS_NUM=1",
                                    "TF_NUM_INTRAOP_THREADS=1",
                                    "POLARS_MAX_THREADS=1",
                                    "PYTHONIOENCODING=utf-8:backslashreplace",
                                    "HEADRACE_PATH=" + join(launch.module_path, "\n")};
  for (const char* library : {"OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR", "NUMBA", "RAYON"})
    settings.push_back(fmt::format("{}_NUM_THREADS=1", library));
  // Without this, hash() and the order of a set would differ between workers.
  if (std::getenv("PYTHONHASHSEED") == nullptr) settings.emplace_back("PYTHONHASHSEED=0");
  const auto ours = std::ssize(settings);
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view name(*each, std::strcspn(*each, "=") + 1);
    if (std::none_of(settings.begin(), settings.begin() + ours,
                     [&](const std::string& setting) { return setting.starts_with(name); }))
      settings.emplace_back(*each);
  }
  return settings;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// The child stays unreaped until ~Process(), so that its id cannot pass to another process.
std::optional<siginfo_t> peek_at_child(int id) {
  siginfo_t status{};
  return waitid(P_PID, id, &status, WEXITED | WNOHANG | WNOWAIT) == 0 ? std::optional(status) : std::nullopt;
}

[[noreturn]] void fail_to_start() { fail_with_errno("start", "a Python worker"); }

}  // namespace

void share_module_path(std::vector<std::string> folders) {
  std::error_code ignored;
  for (std::string& folder : folders)
    folder = std::filesystem::absolute(folder.empty() ? "." : folder, ignored);
  const std::lock_guard lock(path_mutex);
  host_path = std::move(folders);
}

std::vector<std::string> shared_module_path() {
  const std::lock_guard lock(path_mutex);
  return host_path;
}

Process::Channel::Channel(bool both_ways) {
  std::array<int, 2> ends{};
  if ((both_ways ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                 : pipe2(ends.data(), O_CLOEXEC)) != 0)
    fail_to_start();
  reading.emplace(ends[0]);
  writing.emplace(ends[1]);
}

Process::Process(const Launch& launch) : crash_log_(memfd_create("headrace", MFD_CLOEXEC)) {
  spawn(launch);
  // When the lifeline's other end closes, the kernel itself kills the worker's group, even while the worker
  // is stuck in C. A parent-death signal would come too soon: when the thread that started it ends.
  const int lifeline = lifeline_.reading->number();
  fcntl(lifeline, F_SETOWN, -id_);
  fcntl(lifeline, F_SETSIG, SIGKILL);
  fcntl(lifeline, F_SETFL, O_ASYNC);
  fcntl(output_.reading->number(), F_SETFL, O_NONBLOCK);
  lifeline_.reading.reset();
  output_.writing.reset();
  socket_.reading.reset();
}

void Process::spawn(const Launch& launch) {
  const FileDescriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const FileDescriptor program(memfd_create("headrace", MFD_CLOEXEC));
  if (pwrite(program.number(), kProgram.data(), kProgram.size(), 0) != std::ssize(kProgram)) fail_to_start();

  // In the worker, each descriptor's number is its index here. They are first duplicated to higher numbers,
  // so that none overwrites another.
  const std::array given{nothing.number(),          output_.writing->number(),   output_.writing->number(),
                         socket_.reading->number(), requests_.descriptor(),      replies_.descriptor(),
                         crash_log_.number(),       lifeline_.reading->number(), program.number()};
  std::deque<FileDescriptor> moved;
  for (const int number : given) {
    if (moved.emplace_back(fcntl(number, F_DUPFD_CLOEXEC, given.size())).number() < 0) fail_to_start();
  }
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int place = 0; place < std::ssize(given); ++place)
    posix_spawn_file_actions_adddup2(&files, moved[place].number(), place);
  posix_spawn_file_actions_addclosefrom_np(&files, given.size());

  // Its own session keeps Ctrl-C from reaching it, so that the engine decides when it stops.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  // The last argument is only there to show in lists of processes.
  std::vector<std::string> arguments{launch.interpreter, "-u", "-c", kStartUp, launch.callable};
  std::vector<std::string> settings = environment(launch);
  const int error = posix_spawnp(&id_, launch.interpreter.c_str(), &files, &attributes,
                                 pointers_to(arguments).data(), pointers_to(settings).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    fail("cannot start {}: {}. Install it, or {}", launch.interpreter, std::strerror(error),
         kHowToNameAnInterpreter);
  }
}

Process::~Process() {
  if (getpid() != parent_) return;  // a forked copy
  request_exit();
  while (!has_ended() && Clock::now() < *exit_deadline_) std::this_thread::sleep_for(1ms);
  kill_now();
  while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Process::request_exit() {
  if (exit_deadline_ || getpid() != parent_) return;
  exit_deadline_ = Clock::now() + kTimeToExit;
  shutdown(socket_.writing->number(), SHUT_RDWR);
}

void Process::kill_now() const {
  if (getpid() == parent_) kill(-id_, SIGKILL);
}

bool Process::has_ended() const {
  const std::optional<siginfo_t> status = peek_at_child(id_);
  return !status || status->si_pid != 0;
}

std::optional<int> Process::exit_status() const {
  const std::optional<siginfo_t> status = peek_at_child(id_);
  return status && status->si_code == CLD_EXITED ? std::optional(status->si_status) : std::nullopt;
}

std::string Process::how_it_ended() const {
  if (const auto status = exit_status()) return fmt::format("exited with status {}", *status);
  const std::optional<siginfo_t> status = peek_at_child(id_);
  if (!status) return "ended";
  return fmt::format("was killed by signal {} ({}){}", status->si_status, strsignal(status->si_status),
                     status->si_status == SIGKILL ? ", as happens when memory runs out," : "");
}

void Process::notify(size_t bytes) {
  const ReplyHeader blank;
  std::memcpy(replies_.reserve(sizeof blank), &blank, sizeof blank);
  busy_ = true;
  const auto size = static_cast<int64_t>(bytes);
  send(socket_.writing->number(), &size, sizeof size, MSG_NOSIGNAL);  // wait() detects a worker that has died
}

Process::State Process::wait(int milliseconds, const Log& log) {
  std::array<pollfd, 2> watched{{{socket_.writing->number(), POLLIN}, {output_.reading->number(), POLLIN}}};
  poll(watched.data(), watched.size(), milliseconds);
  char byte = 0;
  if (watched[0].revents != 0 && recv(watched[0].fd, &byte, 1, MSG_DONTWAIT) == 1) busy_ = false;
  // The socket cannot show that the worker has ended, because a child of the worker may hold it open.
  const bool ended = busy_ && has_ended();
  pass_on_output(log, ended || !busy_);
  if (!busy_) return State::Replied;
  if (ended) return State::Ended;
  if (((watched[0].revents | watched[1].revents) & POLLHUP) != 0) std::this_thread::sleep_for(1ms);
  return State::Busy;
}

void Process::pass_on_output(const Log& log, bool whole) {
  std::array<char, kLongestLine> block;  // as much as a pipe holds
  if (const ssize_t size = read(output_.reading->number(), block.data(), block.size()); size > 0)
    open_line_.append(block.data(), size);
  size_t begin = 0;
  while (begin < open_line_.size()) {
    const size_t end = std::min(open_line_.find('\n', begin), open_line_.size());
    if (end == open_line_.size() && !whole && end - begin < kLongestLine) break;
    if (log) log(std::string_view(open_line_).substr(begin, end - begin));
    begin = end + 1;
  }
  open_line_.erase(0, begin);
}

ReplyHeader Process::header() {
  ReplyHeader header;
  std::memcpy(&header, replies_.reserve(sizeof header), sizeof header);
  return header;
}

std::string_view Process::records() {
  const int64_t end = header().end;
  if (end < int64_t{sizeof(ReplyHeader)} || end > 4 * kMaxTensorBytes) ReplyReader::refuse();
  return std::string_view(reinterpret_cast<const char*>(replies_.reserve(end)), end)
      .substr(sizeof(ReplyHeader));
}

std::string Process::stack() {
  const auto written = [&] {
    std::string text(16 << 10, '\0');
    text.resize(std::max<ssize_t>(0, pread(crash_log_.number(), text.data(), text.size(), 0)));
    return text;
  };
  if (!has_ended()) {
    kill(id_, SIGUSR1);
    const auto until = Clock::now() + 200ms;
    while (written().find("<string>") == std::string::npos && Clock::now() < until)
      std::this_thread::sleep_for(2ms);
  }
  std::string frames;
  std::istringstream lines(written());
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("  File \"") && !line.starts_with("  File \"<")) frames.insert(0, '\n' + line);
  }
  return frames.empty() ? "" : "\nTraceback (most recent call last):" + frames;
}

int64_t Process::resident_bytes() const {
  int64_t mapped = 0;
  int64_t resident = 0;
  int64_t shared = 0;
  std::ifstream(fmt::format("/proc/{}/statm", id_)) >> mapped >> resident >> shared;
  return (resident - shared) * sysconf(_SC_PAGESIZE);
}

}  // namespace headrace::python
