#include "cuda/device/submission.h"

#include <nvtx3/nvToolsExt.h>

#include <bit>

#include "core/error.h"
#include "profile/node_record.h"

namespace headrace::cuda {
namespace {

struct Label {
  std::string_view lane;
  SpanKind kind;
};

// Indexed by Queue.
constexpr std::array<Label, 4> kLabels{{{"GPU upload", SpanKind::Copy},
                                        {"GPU kernels", SpanKind::Kernel},
                                        {"GPU decoding", SpanKind::Decode},
                                        {"GPU download", SpanKind::Copy}}};

const Label& label_of(Queue queue) { return kLabels[static_cast<size_t>(queue)]; }

// NVTX loads a profiler's library on its first call, if there is one, and otherwise does nothing.
nvtxDomainHandle_t nvtx_domain() {
  static const nvtxDomainHandle_t domain = nvtxDomainCreateA("Headrace");
  return domain;
}

void begin_nvtx_range(const std::string& name) {
  nvtxEventAttributes_t range{.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  range.messageType = NVTX_MESSAGE_TYPE_ASCII;
  range.message.ascii = name.c_str();
  nvtxDomainRangePushEx(nvtx_domain(), &range);
}

}  // namespace

GpuClient::~GpuClient() {
  try {
    for (auto& [queue, timings] : under_way_) {
      if (!timings.empty()) timings.back().end->wait();
      record_those_passed(queue);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): only the last spans are lost
  }
}

void GpuClient::add(Queue queue, Timing timing) {
  const std::lock_guard lock(mutex_);
  under_way_[queue].push_back(std::move(timing));
  record_those_passed(queue);
}

void GpuClient::record_those_passed(Queue queue) {
  const Context::Use use(gpu_->context());
  for (auto& timings = under_way_[queue]; !timings.empty() && timings.front().end->passed();
       timings.pop_front()) {
    const Timing& timing = timings.front();
    const auto seconds_between = [&](const EventPtr& first, const EventPtr& second) {
      float milliseconds = 0;
      gpu_->driver().check(gpu_->driver().time_between(&milliseconds, first->handle(), second->handle()),
                           "tell the time");
      return milliseconds / 1000.0;
    };
    const std::chrono::duration<double> age = std::chrono::steady_clock::now() - timing.mark.time;
    const double now = record_->now();
    const double begin = now - age.count() + seconds_between(timing.mark.event, timing.begin);
    const double end = begin + seconds_between(timing.begin, timing.end);
    record_->add_gpu_work(label_of(queue).lane, label_of(queue).kind, std::min(begin, now),
                          std::min(end, now));
  }
}

Submission::Submission(GpuClient& user, Queue queue, Buffers buffers)
    : user_(user),
      queue_(queue),
      buffers_(std::move(buffers)),
      stream_(user.gpu().queues_[static_cast<size_t>(queue)]),
      lock_(stream_.mutex),
      use_(user.gpu().context()) {
  for (const BufferPtr& buffer : buffers_.read) GpuMemory::of(buffer)->order(stream(), false);
  for (const BufferPtr& buffer : buffers_.written) GpuMemory::of(buffer)->order(stream(), true);
  if (user.record_ != nullptr)
    timing_ = {user.gpu().clock_mark(), user.gpu().context().record(stream(), true)};
  begin_nvtx_range(fmt::format("{}: {}", user.name_, label_of(queue).lane));
}

// After a failure, the commands that were already queued still use the buffers.
Submission::~Submission() {
  nvtxDomainRangePop(nvtx_domain());
  try {
    if (!timing_.end) finish();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report
  }
}

void Submission::copy(const std::byte* from, std::byte* to, size_t size) const {
  if (size == 0) return;
  const Driver& driver = user_.gpu().driver();
  const auto address = [](const std::byte* data) { return std::bit_cast<CUdeviceptr>(data); };
  driver.check(queue_ == Queue::Upload ? driver.copy_to_device(address(to), from, size, stream())
               : queue_ == Queue::Download
                   ? driver.copy_to_host(to, address(from), size, stream())
                   : driver.copy_on_device(address(to), address(from), size, stream()),
               "copy");
}

void Submission::launch(CUfunction kernel, uint32_t blocks, uint32_t threads,
                        std::span<uint64_t> arguments) const {
  if (blocks == 0) return;
  std::vector<void*> parameters;
  parameters.reserve(arguments.size());
  for (uint64_t& argument : arguments) parameters.push_back(&argument);
  const Driver& driver = user_.gpu().driver();
  driver.check(driver.launch(kernel, blocks, 1, 1, threads, 1, 1, 0, stream(), parameters.data(), nullptr),
               "run a kernel");
}

EventPtr Submission::finish() {
  const bool timed = user_.record_ != nullptr;
  timing_.end = user_.gpu().context().record(stream(), timed);
  for (const BufferPtr& buffer : buffers_.read) GpuMemory::of(buffer)->note_use(stream(), false, timing_.end);
  for (const BufferPtr& buffer : buffers_.written)
    GpuMemory::of(buffer)->note_use(stream(), true, timing_.end);
  if (timed) user_.add(queue_, timing_);
  return timing_.end;
}

}  // namespace headrace::cuda
