#include "runtime/scheduling/ordered_buffer.h"

#include <algorithm>

#include "profile/activity.h"
#include "runtime/tuning/buffer_statistics.h"

namespace headrace {

OrderedBuffer::OrderedBuffer(const NodeContext& node, Producer produce, Order order, Notifier* notifier)
    : node_(node),
      produce_(std::move(produce)),
      order_(order),
      notifier_(notifier),
      files_(current_work().files),
      stop_with_run_(node.run->stop.get_token(), [this] { stop_.request_stop(); }),
      control_(stop_.get_token()),
      threads_(1) {
  node_.run->workers.wait([this] { drive(); });
}

OrderedBuffer::~OrderedBuffer() {
  const Activity closing = Activity::idle();
  stop_.request_stop();
  std::unique_lock lock(mutex_);
  reader_wake_.wait(lock, [&] { return threads_ == 0; });
  show_fill({});
}

Chunk OrderedBuffer::next(int64_t most) {
  const Activity waiting = Activity::idle();
  std::unique_lock lock(mutex_);
  double starved = 0;
  if (deliverable() == slots_.end()) {
    const StarvationTimer starvation(node_.run->profile);
    if (!reader_wake_.wait(lock, StopControl::current_token(), [&] { return deliverable() != slots_.end(); }))
      throw Cancelled();
    starved = starvation.seconds();
  }
  const auto place = deliverable();
  Slot& slot = **place;
  slot.skips_before.pass_on();
  if (slot.failure) std::rethrow_exception(slot.failure);
  if (slot.last) return {};

  Chunk chunk = slot.results.take(most);
  finished_ -= chunk.size;
  show_fill({finished_, limits_.capacity});
  if (limits_.tuned != nullptr) {
    const double now = node_.run->profile.seconds();
    const int64_t unit = limits_.tuned_unit;
    const int64_t taken = part_of_unit_ + chunk.size;
    part_of_unit_ = taken % unit;
    statistics_.note({now - starved, now, taken / unit, ready_in_a_row() / unit, (held_ + unit - 1) / unit,
                      limits_.capacity / unit, slots_.back()->last},
                     *limits_.tuned);
  }
  const int64_t freed = std::max<int64_t>(0, slot.counted - slot.results.size());
  slot.counted -= freed;
  held_ -= freed;
  if (slot.results.empty()) slots_.erase(place);
  const bool refill = room() >= limits_.refill || held_ == 0;
  lock.unlock();
  if (refill) driver_wake_.notify_one();
  return chunk;
}

bool OrderedBuffer::ready() {
  const std::lock_guard lock(mutex_);
  return deliverable() != slots_.end();
}

OrderedBuffer::Slots::iterator OrderedBuffer::deliverable() {
  if (slots_.empty() || slots_.front()->done) return slots_.begin();
  if (order_ == Order::Kept) return slots_.end();
  return std::find_if(slots_.begin(), slots_.end(),
                      [](const auto& slot) { return slot->done && !slot->last; });
}

int64_t OrderedBuffer::ready_in_a_row() const {
  if (runners_ == 0 || order_ == Order::AsFinished) return finished_;
  int64_t ready = 0;
  for (auto slot = slots_.begin(); slot != slots_.end() && (*slot)->done; ++slot)
    ready += (*slot)->results.size();
  return ready;
}

// A job that gave no elements need not wake the reader. Its skips go to the slot after it.
void OrderedBuffer::drop_if_empty(Slot& slot) {
  if (!slot.results.empty() || slot.failure || slot.last) return;
  const auto place =
      std::find_if(slots_.begin(), slots_.end(), [&](const auto& each) { return each.get() == &slot; });
  slot.skips_before.move_to(place + 1 == slots_.end() ? skips_before_next_ : place[1]->skips_before);
  held_ -= slot.counted;
  slots_.erase(place);
  driver_wake_.notify_one();
}

// Short of memory, only an empty buffer has room, which keeps the run moving: for one job or, once past the
// budget, for one element.
int64_t OrderedBuffer::room() const {
  if (!lacks_memory()) return limits_.capacity - held_;
  if (held_ > 0) return 0;
  return node_.run->ledger->total_bytes() > node_.run->memory_budget ? 1 : limits_.capacity;
}

bool OrderedBuffer::lacks_memory() const { return !node_.run->ledger->has_room_for(limits_.job_bytes); }

void OrderedBuffer::note_stall() {
  if (limits_.tuned == nullptr) return;
  const bool could_do_more = limits_.calls_wait || runners_ < limits_.calls;
  statistics_.set_stalled(driver_rests_ && could_do_more && !lacks_memory(), node_.run->profile.seconds());
}

void OrderedBuffer::show_fill(BufferFill fill) {
  node_.record().change_buffer(std::exchange(shown_fill_, fill), fill);
}

void OrderedBuffer::drive() {
  const WorkScope scope({&control_, node_.account(), files_});
  for (bool last = false; !last;) {
    auto slot = std::make_unique<Slot>();
    try {
      int64_t space = 0;
      {
        std::unique_lock lock(mutex_);
        space = room();
        if (space <= 0) {
          const double rest_began = node_.run->profile.seconds();
          driver_rests_ = true;
          rests_for_memory_ = lacks_memory();
          note_stall();
          driver_wake_.wait(lock, stop_.get_token(), [&] { return (space = room()) > 0; });
          driver_rests_ = rests_for_memory_ = false;
          // If the cores have had work all the while, more room would have made nothing sooner.
          if (!limits_.calls_wait && runners_ == 0 && node_.run->cpus.free() == 0)
            statistics_.set_stalled(false, rest_began);
          note_stall();
        }
      }
      throw_if_cancelled();
      const SkipLog::Collector collector(slot->skips_before);
      slot->job = produce_(space);
      if (slot->job.quick) slot->results.push(slot->job.work(slot->job.chunk));
    } catch (...) {
      slot->failure = std::current_exception();
      slot->job = {};
    }
    last = slot->last = slot->job.chunk.empty();
    admit(std::move(slot));
  }
  const std::lock_guard lock(mutex_);
  retire_thread();
}

void OrderedBuffer::admit(std::unique_ptr<Slot> slot) {
  std::unique_lock lock(mutex_);
  Slot& added = *slots_.emplace_back(std::move(slot));
  skips_before_next_.move_to(added.skips_before);
  if (!added.last) limits_ = added.job.limits;
  held_ += added.counted = added.job.chunk.size;
  if (!added.job.work || added.job.quick || added.last) {
    if (!added.job.work) added.results.push(std::move(added.job.chunk));
    added.job = {};
    added.done = true;
    finished_ += added.results.size();
    show_fill({finished_, limits_.capacity});
    drop_if_empty(added);
    lock.unlock();
    wake_reader();
    return;
  }
  if (runners_ < limits_.calls) {
    try {
      const auto start = limits_.calls_wait ? &Workers::wait : &Workers::compute;
      (node_.run->workers.*start)([this] { run_jobs(); });
    } catch (...) {
      added.failure = std::current_exception();
      added.done = true;
      wake_reader();
      return;
    }
    ++runners_;
    ++threads_;
  }
  node_.run->ledger->promise(added.promised_bytes = limits_.job_bytes);
  not_started_.push_back(&added);
}

void OrderedBuffer::run_jobs() {
  std::unique_lock lock(mutex_);
  const WorkScope scope({&control_, node_.account(), files_});
  while (!not_started_.empty()) {
    Slot& slot = *not_started_.front();
    not_started_.pop_front();
    lock.unlock();
    try {
      const Job job = std::move(slot.job);
      throw_if_cancelled();
      slot.results.push(job.work(job.chunk));
    } catch (...) {
      slot.failure = std::current_exception();
    }
    node_.run->ledger->promise(-slot.promised_bytes);
    lock.lock();
    if (rests_for_memory_) driver_wake_.notify_one();
    slot.done = true;
    finished_ += slot.results.size();
    show_fill({finished_, limits_.capacity});
    drop_if_empty(slot);
    if (deliverable() != slots_.end()) wake_reader();
  }
  --runners_;
  note_stall();
  retire_thread();
}

void OrderedBuffer::wake_reader() {
  reader_wake_.notify_one();
  if (notifier_ != nullptr) notifier_->notify();
}

// Called with the lock held, as the buffer may be destroyed the moment that it is released.
void OrderedBuffer::retire_thread() {
  if (--threads_ == 0) reader_wake_.notify_all();
}

Chunk JobRunner::next(int64_t most) {
  if (overlaps_) return (buffer_ ? *buffer_ : buffer_.emplace(node_, produce_, order_)).next(most);
  if (done_.empty()) {
    OrderedBuffer::Job job = produce_(most);
    if (!job.work) return std::move(job.chunk);
    done_.push(job.work(job.chunk));
  }
  return done_.take(most);
}

ReadAhead::ReadAhead(const NodeContext& node, StreamPtr input, const Options& options)
    : input_(std::move(input)),
      options_(options),
      one_at_a_time_(!node.run->optimize),
      capacity_(options.elements),
      buffer_(
          node, [this](int64_t room) { return read(room); }, OrderedBuffer::Order::Kept, options.notifier) {}

OrderedBuffer::Job ReadAhead::read(int64_t room) {
  std::optional<SemaphoreGuard> turn;
  if (options_.turns != nullptr) turn.emplace(*options_.turns);
  // It reads at most half the capacity, so that one chunk is made while the other is used.
  Chunk chunk = input_->next(one_at_a_time_ ? 1 : std::min({room, (capacity_ + 1) / 2, kMaxChunkElements}));
  if (options_.tuned && !chunk.empty() && !chunk.failed()) {
    largest_element_ = std::max(largest_element_ - largest_element_ / 16,
                                static_cast<int64_t>(chunk.byte_size()) / chunk.size);
    capacity_ = options_.tuned->room_for(largest_element_);
  }
  // A branch's reader takes a few elements in each turn, and should not wake this thread for so few.
  constexpr int64_t kLeastRefill = 16;
  const int64_t refill = options_.turns != nullptr && capacity_ >= 2 * kLeastRefill ? capacity_ / 2 : 1;
  return {.chunk = std::move(chunk),
          .limits = {.capacity = capacity_, .refill = refill, .tuned = options_.tuned.get()}};
}

}  // namespace headrace
