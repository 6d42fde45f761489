#include <algorithm>
#include <cmath>

#include "nodes/python/parallel_calls.h"

#include "nodes/python/python_probe.h"
#include "profile/activity.h"
#include "runtime/host/machine.h"
#include "runtime/scheduling/ordered_buffer.h"
#include "runtime/streams/numbered_input.h"
#include "runtime/tuning/chunk_sizer.h"

namespace headrace {
namespace {

// With fewer, workers stand idle while the reader waits for one slow job.
constexpr int kJobsAheadPerWorker = 3;

constexpr int64_t kMostPerJob = 4096;

// What a node's passes have learnt of its calls. Thread-safe.
class CallStatistics {
 public:
  void note(const Chunk& input, const python::ReplyHeader& usage) {
    constexpr double kFading = 0.9;
    sizer.note(input.size, std::max<size_t>(input.byte_size(), usage.end),
               static_cast<int64_t>((usage.cpu_seconds + usage.waited_seconds) * 1e9));
    const std::lock_guard lock(mutex_);
    cpu_seconds_ = kFading * cpu_seconds_ + usage.cpu_seconds;
    waited_seconds_ = kFading * waited_seconds_ + usage.waited_seconds;
    cpu_share = policy::worker_waits(cpu_seconds_, waited_seconds_)
                    ? (cpu_seconds_ + 1e-9) / (cpu_seconds_ + waited_seconds_ + 1e-9)
                    : 1;
  }

  ChunkSizer sizer{policy::kPythonJobNanoseconds};
  std::atomic<double> cpu_share = 0.5;  // how much of a core a worker needs; 1 for calls that mostly compute

 private:
  std::mutex mutex_;
  double cpu_seconds_ = 0;
  double waited_seconds_ = 0;
};

class ParallelCalls : public Stream {
 public:
  ParallelCalls(const StreamContext& context, python::Mode mode, StreamPtr input, RandomKey key,
                CallOutcome finish)
      : setup_(context.node()),
        node_(context.node_context()),
        calls_(context.parameters().optional_integer("num_parallel_calls")),
        pool_(workers_of(setup_)),
        statistics_(setup_.state->get<CallStatistics>()),
        tuned_(calls_ ? nullptr
                      : context.tuned("num_parallel_calls", policy::python_workers(node_.run->threads))),
        terms_(terms_of(context, mode)),
        key_(key),
        finish_(std::move(finish)),
        input_(std::move(input)) {}

  Selection restrict_to(const Selection& wanted) override { return input_.restrict_to(wanted); }

  Chunk next(int64_t most) override { return checked_result(setup_, jobs_.next(most)); }

 private:
  int workers() const { return static_cast<int>(calls_ ? *calls_ : tuned_->room_for(0)); }

  // No more than keep the cores busy, or than fit in a quarter of the machine's memory.
  void limit_workers() {
    static const int64_t memory = default_memory_budget() / 2;
    const int cores = node_.run->threads;
    const auto useful = static_cast<int64_t>(
        std::min<double>(std::ceil(cores / statistics_->cpu_share), policy::python_workers(cores).most));
    const int64_t fitting = std::max<int64_t>(1, memory / (pool_->bytes_each() + 1));
    tuned_->limit_to(std::min(useful, fitting),
                     fitting < useful ? "no more workers fit in memory" : "that many keep every core busy",
                     node_.run->profile.seconds());
  }

  OrderedBuffer::Job next_job(int64_t room) {
    // A job may exceed the buffer's room, except when memory is so short that there is room for only one.
    const int64_t most = calls_ == 1 || room == 1 ? room : kEndless;
    if (tuned_) limit_workers();
    const int calls = workers();
    node_.record().allow_parallel_calls(calls);
    const int64_t size = node_.run->optimize ? std::min(statistics_->sizer.elements(), kMostPerJob) : 1;
    auto piece = input_.next(std::min(most, size));
    OrderedBuffer::Job job{
        .chunk = std::move(piece.chunk),
        .limits = {.capacity = kJobsAheadPerWorker * size * calls,
                   .refill = size,
                   .calls = calls,
                   .calls_wait = true,
                   // A wait for workers that are still importing is no reason to start more.
                   .tuned = pool_->is_growing() ? nullptr : tuned_.get(),
                   .tuned_unit = kJobsAheadPerWorker * size}};
    if (!job.chunk.empty() && !job.chunk.failed())
      job.work = [this, position = piece.position](const Chunk& input) { return run(input, position); };
    return job;
  }

  python::Pool::Lease lease(int workers) {
    const Activity waiting =
        pool_->bytes_each() == 0 ? Activity(node_.record(), SpanKind::Open) : Activity::idle();
    // Each of an interleave's branches makes its own calls, and they should not queue for a single worker.
    return pool_->lease(std::max(workers, calls_ ? node_.run->threads : 1), terms_.log);
  }

  std::vector<Chunk> run(const Chunk& input, int64_t position) {
    const python::Pool::Lease worker = lease(workers());
    std::optional<CpuSlot> turn;
    if (statistics_->cpu_share == 1) turn.emplace(node_.run->cpus);
    const VisitScope visiting(node_.record(), Visit::Kind::Call, &input.origins);
    const Activity calling(node_.record(), SpanKind::Map);
    python::Outcome outcome = python::map_elements(*worker, terms_, input, key_, position);
    statistics_->note(input, outcome.usage);
    return finish_ ? finish_(input, position, std::move(outcome)) : std::move(outcome.chunks);
  }

  const NodeSetup& setup_;
  const NodeContext node_;
  const std::optional<int64_t> calls_;
  const std::shared_ptr<python::Pool> pool_;
  const std::shared_ptr<CallStatistics> statistics_;
  const std::shared_ptr<TunedParameter> tuned_;  // null for a fixed number of workers
  const python::CallSpec terms_;
  const RandomKey key_;
  const CallOutcome finish_;
  NumberedInput input_;
  // Last, because its threads use the other members.
  JobRunner jobs_{node_, calls_ != 1, std::bind_front(&ParallelCalls::next_job, this)};
};

}  // namespace

StreamPtr parallel_calls(const StreamContext& context, python::Mode mode, StreamPtr input, RandomKey key,
                         CallOutcome finish) {
  return std::make_unique<ParallelCalls>(context, mode, std::move(input), key, std::move(finish));
}

}  // namespace headrace
