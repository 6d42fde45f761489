#include "recording/watching.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "recording/messages.h"
#include "recording/sockets.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;
using namespace watching;

constexpr int kStopCheckMs = 40;

std::string title_of(const fs::path& socket) {
  const fs::path file_and_process = socket.stem();
  if (!file_and_process.has_extension()) return socket.filename().string();
  return fmt::format("{} (process {})", file_and_process.stem().string(),
                     file_and_process.extension().string().substr(1));
}

// Returns nothing if the job has ended or a stop was requested.
std::optional<std::string> receive(const FileDescriptor& job, size_t size, const std::stop_token& stop) {
  std::string bytes(size, 0);
  for (size_t filled = 0; filled < size;) {
    pollfd readable{job.number(), POLLIN, 0};
    poll(&readable, 1, kStopCheckMs);
    const ssize_t received = recv(job.number(), &bytes[filled], size - filled, 0);
    if (stop.stop_requested() || received == 0 || (received < 0 && errno != EAGAIN)) return std::nullopt;
    filled += std::max<ssize_t>(received, 0);
  }
  return bytes;
}

std::optional<Message> receive_message(const FileDescriptor& job, const std::stop_token& stop) {
  uint64_t size = 0;
  const std::optional<std::string> length = receive(job, sizeof size, stop);
  if (!length) return std::nullopt;
  std::memcpy(&size, length->data(), sizeof size);
  if (size > kMaxMessageBytes) fail("a message is impossibly long.");
  const std::optional<std::string> bytes = receive(job, size, stop);
  return bytes ? std::optional(decode(*bytes)) : std::nullopt;
}

}  // namespace

std::vector<WatchedJob> watched_jobs() {
  std::vector<std::pair<fs::file_time_type, WatchedJob>> found;
  std::error_code ignored;
  for (const fs::path& folder : socket_folders()) {
    if (!is_private_folder(folder)) continue;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
      if (!entry.is_socket(ignored)) continue;
      const fs::file_time_type made = entry.last_write_time(ignored);
      if (connect_to(entry.path()) || errno == EAGAIN) {
        found.push_back({made, {entry.path().string(), title_of(entry.path())}});
      } else if (errno == ECONNREFUSED && made < fs::file_time_type::clock::now() - std::chrono::seconds(1)) {
        fs::remove(entry.path(), ignored);  // a newer socket may be about to listen
      }
    }
  }
  std::ranges::sort(found, [](const auto& a, const auto& b) { return a.first > b.first; });
  std::vector<WatchedJob> jobs;
  jobs.reserve(found.size());
  for (auto& [made, job] : found) jobs.push_back(std::move(job));
  return jobs;
}

void watch_job(const WatchedJob& job, size_t max_spans, const std::function<void(const Recording&)>& begun,
               const std::stop_token& stop) {
  const Socket socket = connect_to(job.socket_path);
  if (!socket) fail_with_errno("watch", job.title);
  send(socket->number(), kGreeting.data(), kGreeting.size(), MSG_NOSIGNAL);
  const std::optional<std::string> greeting = receive(*socket, kGreeting.size(), stop);
  if (greeting && *greeting != kGreeting)
    fail("cannot watch {}: it runs another version of Headrace. Use that version's designer.", job.title);

  std::shared_ptr<Profile> profile;
  try {
    while (const std::optional<Message> message = receive_message(*socket, stop)) {
      if (message->new_run) {
        profile = profile_from(message->excerpt, max_spans);
        begun({profile, *message->new_run});
      } else {
        check_excerpt(message->excerpt, profile ? profile->nodes().size() : 0);
        if (profile) profile->absorb(message->excerpt);
      }
    }
  } catch (const Error& error) {
    fail("cannot watch {}: {}", job.title, error.what());
  }
}

}  // namespace headrace
