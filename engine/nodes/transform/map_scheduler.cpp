#include "nodes/transform/map_scheduler.h"

#include <algorithm>

#include "runtime/tuning/policy.h"

namespace headrace {
namespace {

// Where elements differ in size, the last job says little about the next.
constexpr int64_t kMostRaggedPerJob = 64;
// If only the inputs differ, a misjudged job costs time but no memory.
constexpr int64_t kMostRaggedInputsPerJob = 2048;
constexpr int64_t kGuessedJobBytes = 64 << 20;  // what decoding a phone's photo takes
constexpr int64_t kMostBytesAheadPerCore = 8 << 20;

}  // namespace

// What all the passes share.
struct MapScheduler::Statistics {
  ChunkSizer sizer;
  std::atomic<double> share_that_waits = 0.4;  // of recent jobs; a first job that waits takes it past half
  std::atomic<bool> waits_for_storage = false;
  std::atomic<TunedParameter*> waiting_calls = nullptr;
  std::atomic<int> said_to_wait = -1;
  std::atomic<bool> has_unknown_scratch = false;
  std::atomic<int64_t> job_bytes = -1;  // the most that recent jobs took
  std::atomic<int64_t> jobs = 0;
};

bool is_ragged(const Signature& signature) {
  return std::any_of(signature.begin(), signature.end(), [](const Field& field) {
    return field.type.dtype == DType::Bytes || !field.type.shape.is_known();
  });
}

model::MemoryUse map_memory(const model::StageView& view) {
  constexpr double kIndexShareOfJpeg = 0.05;
  constexpr double kOvershoot = 1.3;  // by which tuning has been seen to exceed the calls that are needed
  const model::Stage& stage = view.stage;
  model::MemoryUse use{.passing = std::max(stage.working_bytes, view.output.bytes)};
  if (stage.function.decodes_images) {  // an index is kept of each photo
    const model::Output& files = view.input().output;
    const double photos = std::min(files.distinct_count, view.workload.elements);
    use.scratch = model::kDecoderBytes +
                  std::min(kIndexShareOfJpeg * files.loaded_bytes * photos, view.graph.memory_budget / 4);
  }
  const int reader = view.graph.next_after(view.place);
  if (stage.calls == 1 || (reader >= 0 && is_fused(stage, view.at(reader).stage))) return use;

  const model::Overlap overlap = overlap_of(view.graph, view.outputs, view.place);
  const model::StageView input = view.at(overlap.input);
  // By Little's law, it needs as many calls as finish while one lasts.
  const double tuned =
      stage.calls == model::kAuto && overlap.waits ? kOvershoot * view.rate() * overlap.each.total() : 0;
  const double held = std::min(std::max(overlap.capacity, tuned), view.workload.longest_pass);
  const double finished = std::min(held, overlap.job + view.backlog());
  const double waiting = input.backlog() > held ? held - finished : 0;
  use.ahead = finished * view.output.bytes + waiting * input.output.bytes;
  if (overlap.waits) return use;
  // The sample made one call at a time, beside any batch that it filled.
  const bool fills_a_batch = reader >= 0 && view.at(reader).stage.role() == NodeRole::Batch;
  const double each_call = std::max(use.passing - (fills_a_batch ? view.at(reader).output.bytes : 0), 0.0);
  const double calls = std::min<double>(stage.calls == model::kAuto ? view.graph.threads : stage.calls,
                                        view.workload.longest_pass / overlap.job);
  use.side_by_side = std::max(calls - 1, 0.0) * each_call;
  return use;
}

MapScheduler::MapScheduler(const StreamContext& context)
    : context_(context),
      node_(context.node_context()),
      calls_(context.parameters().optional_integer("num_parallel_calls")),
      statistics_(context.node().state->get<Statistics>()) {}

void MapScheduler::expect(const Signature& input, const Signature& output, Work work) {
  waits_ = work.sleeps || statistics_->waits_for_storage;
  most_per_job_ = waits_ || !node_.run->optimize ? 1
                  : work.is_unbounded            ? kMostRaggedPerJob
                  : is_ragged(input)             ? kMostRaggedInputsPerJob
                                                 : kMaxChunkElements;
  statistics_->has_unknown_scratch = !work.scratch_bytes;
  output_bytes_ = 0;
  for (size_t field = 0; field < output.size(); ++field) {
    const TensorType& type = output[field].type;
    if (!type.shape.is_known()) continue;
    output_bytes_ = add_counts(
        output_bytes_, multiply_counts(type.shape.count(), static_cast<int64_t>(size_of(type.dtype))));
  }
  first_job_bytes_ =
      std::min(add_counts(work.scratch_bytes.value_or(kGuessedJobBytes), output_bytes_), kMaxTensorBytes);
}

// A job may exceed the buffer's room, except when memory is so short that there is room for only one element.
int64_t MapScheduler::job_size(int64_t room) const {
  return std::min({statistics_->sizer.elements(), most_per_job_, !overlaps() || room == 1 ? room : kEndless});
}

bool MapScheduler::is_quick(int64_t elements) const {
  return !waits_ && statistics_->sizer.is_quick(elements);
}

OrderedBuffer::Limits MapScheduler::limits() {
  OrderedBuffer::Limits limits = limits_of_calls();
  const int64_t measured = statistics_->job_bytes;
  // The first few jobs may be small ones, such as small crops.
  constexpr int64_t kDoubtedJobs = 8;
  const int64_t doubt =
      statistics_->has_unknown_scratch ? measured * kDoubtedJobs / (statistics_->jobs + 1) : 0;
  limits.job_bytes =
      measured < 0 ? first_job_bytes_ : std::clamp(first_job_bytes_, measured, measured + doubt);
  return limits;
}

OrderedBuffer::Limits MapScheduler::limits_of_calls() {
  const int64_t job = job_size();
  if (calls_) {
    const int64_t capacity = 2 * *calls_ * job;
    return {capacity, std::max(job, capacity / 4), static_cast<int>(*calls_), waits_};
  }
  const int cores = node_.run->threads;
  const int64_t bytes = std::max(output_bytes_, statistics_->sizer.element_bytes());
  const int before = statistics_->said_to_wait.exchange(waits_ ? 1 : 0);
  if (waits_) {
    TunedParameter* tuned = statistics_->waiting_calls;
    if (tuned == nullptr) {
      statistics_->waiting_calls = tuned =
          context_.tuned("num_parallel_calls", policy::waiting_calls(cores)).get();
    } else if (before == 0) {
      node_.run->profile.tuned(node_.index, "num_parallel_calls", tuned->room_for(bytes),
                               "its calls wait for storage again");
    }
    const int64_t calls = tuned->room_for(bytes);
    return {calls, 1, static_cast<int>(calls), true, tuned};
  }
  if (before != 0)
    node_.run->profile.tuned(node_.index, "num_parallel_calls", cores,
                             "its calls compute, so there is one for each core");
  // More than a job for each core keeps them all busy while the reader waits for one slow element.
  if (!read_ahead_) {
    read_ahead_ = context_.tuned("read_ahead", {.start = 2 * int64_t{cores},
                                                .least = 2 * int64_t{cores},
                                                .most = 8 * kMaxChunkElements * cores,
                                                .most_bytes = kMostBytesAheadPerCore * cores,
                                                .largest_step = 2});
  }
  const int64_t capacity = std::max(2 * job * cores, read_ahead_->room_for(bytes));
  return {capacity, std::max(job, capacity / 4), cores, false, read_ahead_.get()};
}

MapScheduler::Call::Call(const MapScheduler& scheduler)
    : scheduler_(scheduler),
      turn_(scheduler.node_.run->cpus),
      sample_(scheduler.statistics_->sizer),
      began_(scheduler.node_.run->profile.seconds()) {
  began_ -= CpuSlot::times().queued;
}

void MapScheduler::Call::finish(int64_t elements, size_t bytes) {
  // The rows of a job hold their intermediate values side by side, unless their sizes are known.
  const bool counts_scratch = scheduler_.statistics_->has_unknown_scratch;
  sample_.finish(elements,
                 std::max<int64_t>(static_cast<int64_t>(bytes), counts_scratch ? memory_.bytes() : 0));
  Statistics& statistics = *scheduler_.statistics_;
  const int64_t most = statistics.job_bytes;
  statistics.job_bytes = std::max(memory_.bytes(), most - most / 64);
  ++statistics.jobs;
  const CpuSlot::Times times = CpuSlot::times();
  const bool waited = policy::call_waits(times.lent / static_cast<double>(elements));
  const double share = 0.8 * statistics.share_that_waits + (waited ? 0.2 : 0);
  statistics.share_that_waits = share;
  if (share > 0.5 || share < 0.01) statistics.waits_for_storage = share > 0.5;
  if (TunedParameter* tuned = statistics.waiting_calls)
    tuned->note_call(scheduler_.node_.run->profile.seconds() - began_ - times.queued, times.queued);
}

}  // namespace headrace
