#include "io/remote/services/renewal.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "core/error.h"
#include "core/work.h"
#include "io/descriptor.h"

namespace headrace::remote {
namespace {

constexpr int kPollMilliseconds = 20;
constexpr std::chrono::seconds kLongestRun(120);  // a login may wait for a key to be touched
constexpr size_t kMostOutputBytes = 1 << 20;

// Killed, if it is still running when this goes.
struct Child {
  ~Child() {
    if (id > 0 && kill(id, SIGKILL) == 0) waitpid(id, nullptr, 0);
  }

  pid_t id = 0;
};

}  // namespace

std::optional<std::string> output_of(const std::vector<std::string>& command, std::string_view title) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_with_errno("run", std::string(title));
  const FileDescriptor reader(ends[0]);
  const FileDescriptor writer(ends[1]);
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(),
                         [](const std::string& each) { return const_cast<char*>(each.c_str()); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, writer.number(), STDOUT_FILENO);
  Child child;
  const int failure = posix_spawnp(&child.id, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) return std::nullopt;

  std::string output;
  int status = 0;
  blocking([&] {
    const auto deadline = std::chrono::steady_clock::now() + kLongestRun;
    std::array<char, 4096> part{};
    for (pollfd waiting{.fd = reader.number(), .events = POLLIN};;) {
      throw_if_cancelled();
      if (poll(&waiting, 1, child.id == 0 ? 0 : kPollMilliseconds) > 0) {
        output.append(part.data(), std::max<ssize_t>(read(reader.number(), part.data(), part.size()), 0));
      } else if (child.id == 0) {
        return;
      } else if (waitpid(child.id, &status, WNOHANG) != 0) {
        child.id = 0;
      }
      if (std::chrono::steady_clock::now() > deadline || output.size() > kMostOutputBytes)
        fail("{} did not finish within two minutes and 1 MiB.", title);
    }
  });
  if (status != 0) fail("{} failed. Run it yourself to see why; you may need to log in again.", title);
  return output;
}

std::unique_lock<std::mutex> Renewed::lock() {
  std::unique_lock lock(mutex_, std::try_to_lock);
  while (!lock) {
    wait_for_milliseconds(1);
    static_cast<void>(lock.try_lock());
  }
  return lock;
}

std::string Renewed::get(const std::string& name, const std::function<Secret()>& ask) {
  const auto locked = lock();
  Held& held = by_name_[name];
  if (const auto now = std::chrono::system_clock::now(); held.renew_at <= now) {
    const Secret fresh = ask();
    held = {fresh.text,
            now + std::chrono::milliseconds(static_cast<int>(900 * std::clamp(fresh.seconds, 0.0, 3600.0)))};
  }
  return held.text;
}

void Renewed::forget(const std::string& name, const std::string& text) {
  const auto locked = lock();
  if (by_name_[name].text == text) by_name_.erase(name);
}

}  // namespace headrace::remote
