#include "nodes/map_pace.h"

#include <algorithm>

#include "nodes/tuning.h"
#include "runtime/pace.h"

namespace headrace {
namespace {

// Where elements differ in size, the last job says little about the next.
constexpr int64_t kMostRaggedPerJob = 64;
constexpr int64_t kMostBytesAheadPerCore = 8 << 20;
// Longer than reading a photo from the page cache, and shorter than from a disk or a network.
constexpr double kRealWaitSeconds = 300e-6;

}  // namespace

// What all the passes share.
struct MapPace::Learnt {
  ChunkSizer sizer;
  std::atomic<double> share_that_waits = 0.4;  // of recent jobs; one that waits at the start tips it
  std::atomic<bool> waits_for_storage = false;
  std::atomic<Dial*> waiting_calls = nullptr;
  std::atomic<int> said_to_wait = -1;
};

bool is_ragged(const Signature& signature) {
  return std::any_of(signature.begin(), signature.end(), [](const Field& field) {
    return field.type.dtype == DType::Bytes || !field.type.shape.is_known();
  });
}

MapPace::MapPace(const Opening& opening)
    : opening_(opening),
      node_(opening.context()),
      calls_(opening.parameters().optional_integer("num_parallel_calls")),
      learnt_(opening.node().state->get<Learnt>("", [] { return std::make_shared<Learnt>(); })) {}

void MapPace::expect(const Signature& output, bool ragged, bool sleeps) {
  waits_ = sleeps || learnt_->waits_for_storage;
  most_per_job_ = waits_ || !node_.run->optimize ? 1 : ragged ? kMostRaggedPerJob : kMaxChunkElements;
  output_bytes_ = 0;
  for (size_t field = 0; field < output.size(); ++field) {
    const TensorType& type = output[field].type;
    if (!type.shape.is_known()) continue;
    output_bytes_ = add_counts(
        output_bytes_, multiply_counts(type.shape.count(), static_cast<int64_t>(size_of(type.dtype))));
  }
}

int64_t MapPace::job_size() const { return std::min(learnt_->sizer.elements(), most_per_job_); }

bool MapPace::is_quick(int64_t elements) const { return !waits_ && learnt_->sizer.is_quick(elements); }

Window::Limits MapPace::limits() {
  const int64_t job = job_size();
  if (calls_) {
    const int64_t capacity = 2 * *calls_ * job;
    return {capacity, std::max(job, capacity / 4), static_cast<int>(*calls_), waits_};
  }
  const int cores = node_.run->threads;
  const int64_t bytes = std::max(output_bytes_, learnt_->sizer.element_bytes());
  const int before = learnt_->said_to_wait.exchange(waits_ ? 1 : 0);
  if (waits_) {
    Dial* dial = learnt_->waiting_calls;
    if (dial == nullptr) {
      const int64_t start = std::clamp(2 * cores, 16, 256);
      learnt_->waiting_calls = dial = dial_of(opening_, "num_parallel_calls",
                                              {.start = start, .least = 1, .most = pace::kMostWaitingCalls})
                                          .get();
    } else if (before == 0) {
      node_.run->profile.tuned(node_.index, "num_parallel_calls", dial->room_for(bytes),
                               "its calls wait for storage again");
    }
    const int64_t calls = dial->room_for(bytes);
    return {calls, 1, static_cast<int>(calls), true, dial};
  }
  if (before != 0)
    node_.run->profile.tuned(node_.index, "num_parallel_calls", cores,
                             "its calls compute, so there is one for each core");
  // More than a job for each core keeps them all busy while the reader waits for one slow element.
  if (!read_ahead_) {
    read_ahead_ = dial_of(opening_, "read_ahead",
                          {.start = 2 * int64_t{cores},
                           .least = 2 * int64_t{cores},
                           .most = 8 * kMaxChunkElements * cores,
                           .most_bytes = kMostBytesAheadPerCore * cores,
                           .largest_step = 2});
  }
  const int64_t capacity = std::max(2 * job * cores, read_ahead_->room_for(bytes));
  return {capacity, std::max(job, capacity / 4), cores, false, read_ahead_.get()};
}

MapPace::Call::Call(const MapPace& pace)
    : pace_(pace),
      turn_(pace.node_.run->cpus),
      sample_(pace.learnt_->sizer),
      began_(pace.node_.run->profile.seconds()) {
  began_ -= ComputeTurn::times().queued;
}

void MapPace::Call::finish(int64_t elements, size_t bytes) {
  sample_.finish(elements, bytes);
  Learnt& learnt = *pace_.learnt_;
  const ComputeTurn::Times times = ComputeTurn::times();
  const bool waited = times.lent > kRealWaitSeconds * static_cast<double>(elements);
  const double share = 0.8 * learnt.share_that_waits + (waited ? 0.2 : 0);
  learnt.share_that_waits = share;
  if (share > 0.5 || share < 0.01) learnt.waits_for_storage = share > 0.5;
  if (Dial* dial = learnt.waiting_calls)
    dial->note_call(pace_.node_.run->profile.seconds() - began_ - times.queued, times.queued);
}

}  // namespace headrace
