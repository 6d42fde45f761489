#include "recording/broadcast.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <random>
#include <thread>

#include "recording/messages.h"
#include "recording/sockets.h"

namespace headrace {
namespace {

using namespace std::chrono_literals;
using namespace watching;
using Clock = std::chrono::steady_clock;

constexpr auto kPeriod = 100ms;
constexpr size_t kMaxViewers = 8;
constexpr size_t kMaxEpochsSent = 1000;
// Consecutive updates overlap by this much, because a span is stored a moment after it ends.
constexpr double kOverlapSeconds = 0.05;

// Such as "train.yaml.4711.9f3a". The random suffix is there because containers can share a process id.
std::string socket_name(const PipelineCopy& pipeline) {
  const std::string file = std::filesystem::path(pipeline.path).filename().string().substr(0, 32);
  return fmt::format("{}.{}.{:04x}", file, getpid(), std::random_device()() & 0xffff);
}

class Viewer {
 public:
  explicit Viewer(Socket socket) : socket_(std::move(socket)) {}
  Viewer(Viewer&&) = default;
  Viewer& operator=(Viewer&&) = default;
  // The socket is shut down explicitly, because a forked child may hold it open too.
  ~Viewer() {
    if (socket_) shutdown(socket_->number(), SHUT_RDWR);
  }

  bool gone() const { return gone_; }
  bool behind() const { return sent_ < outgoing_.size() && !gone_; }
  pollfd interest() const { return {socket_->number(), static_cast<short>(behind() ? POLLOUT : POLLIN), 0}; }

  // A viewer that is behind is sent nothing now, and a longer update later. The profile's limits bound its
  // size.
  void offer(const std::shared_ptr<const Profile>& profile, const PipelineCopy& pipeline) {
    if (heard_ != kGreeting || behind() || !profile) return;
    Message message;
    if (profile != shown_.lock()) {
      message.new_run = pipeline;
      shown_ = profile;
      since_ = 0;
    } else if (shown_to_the_end_) {
      return;
    }
    const double now = profile->seconds();
    message.excerpt = profile->excerpt(std::exchange(since_, now - kOverlapSeconds));
    auto& epochs = message.excerpt.report.epochs;
    if (epochs.size() > kMaxEpochsSent) epochs.erase(epochs.begin(), epochs.end() - kMaxEpochsSent);
    shown_to_the_end_ = message.excerpt.finished;
    outgoing_ = encode(message);
    sent_ = 0;
  }

  void exchange() {
    std::array<char, 64> incoming{};
    const ssize_t received = recv(socket_->number(), incoming.data(), incoming.size(), 0);
    if (received > 0) heard_.append(incoming.data(), received);
    gone_ = received == 0 || (received < 0 && errno != EAGAIN);
    if (behind()) {
      const ssize_t sent = send(socket_->number(), &outgoing_[sent_], outgoing_.size() - sent_, MSG_NOSIGNAL);
      gone_ = sent < 0 && errno != EAGAIN;
      sent_ += std::max<ssize_t>(sent, 0);
    }
    gone_ = gone_ || !kGreeting.starts_with(heard_);
  }

 private:
  Socket socket_;
  std::string heard_;
  std::string outgoing_{kGreeting};
  size_t sent_ = 0;
  bool gone_ = false;
  std::weak_ptr<const Profile> shown_;
  double since_ = 0;
  bool shown_to_the_end_ = false;
};

}  // namespace

class Broadcast::Server {
 public:
  explicit Server(PipelineCopy pipeline)
      : pipeline_(std::move(pipeline)),
        path_((socket_folders().front() / socket_name(pipeline_)).string()),
        listener_(listen_at(path_)),
        thread_([this](const std::stop_token& stop) { serve(stop); }) {}
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

  void show(std::shared_ptr<const Profile> profile) {
    const std::lock_guard lock(mutex_);
    profile_ = std::move(profile);
  }

 private:
  void serve(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { eventfd_write(alarm_.number(), 1); });
    while (!stop.stop_requested()) {
      try {
        offer();
        for (const auto due = Clock::now() + kPeriod; Clock::now() < due && !stop.stop_requested();)
          exchange(due, true);
      } catch (const std::exception&) {  // out of memory: the job matters more than its viewers
        viewers_.clear();
      }
    }
    const auto due = Clock::now() + kPeriod;
    for (offer(); Clock::now() < due && std::ranges::any_of(viewers_, &Viewer::behind); offer())
      exchange(due, false);
    viewers_.clear();
  }

  void offer() {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const Profile> profile = profile_;
    lock.unlock();
    for (Viewer& viewer : viewers_) viewer.offer(profile, pipeline_);
  }

  void exchange(Clock::time_point due, bool welcoming) {
    std::vector<pollfd> interests;
    if (welcoming) interests.push_back({alarm_.number(), POLLIN, 0});
    const bool has_room = welcoming && viewers_.size() < kMaxViewers && Clock::now() >= next_welcome_;
    if (has_room) interests.push_back({listener_->number(), POLLIN, 0});
    for (const Viewer& viewer : viewers_) interests.push_back(viewer.interest());
    const auto patience = std::chrono::ceil<std::chrono::milliseconds>(due - Clock::now());
    poll(interests.data(), interests.size(), static_cast<int>(std::max(patience, 0ms).count()));

    if (has_room && interests[1].revents != 0) {
      Socket socket = accept_from(*listener_);
      if (!socket) next_welcome_ = due;  // otherwise a process out of descriptors would spin
      if (socket) viewers_.emplace_back(std::move(socket));
    }
    for (Viewer& viewer : viewers_) viewer.exchange();
    std::erase_if(viewers_, std::mem_fn(&Viewer::gone));
  }

  const PipelineCopy pipeline_;
  const std::string path_;
  const Socket listener_;
  const FileDescriptor alarm_{eventfd(0, EFD_CLOEXEC)};
  std::vector<Viewer> viewers_;
  Clock::time_point next_welcome_;
  std::mutex mutex_;
  std::shared_ptr<const Profile> profile_;
  std::jthread thread_;
};

Broadcast::Broadcast(PipelineCopy pipeline) : server_(std::make_unique<Server>(std::move(pipeline))) {}
Broadcast::~Broadcast() = default;

const std::string& Broadcast::socket_path() const { return server_->path(); }

void Broadcast::show(std::shared_ptr<const Profile> profile) { server_->show(std::move(profile)); }

}  // namespace headrace
