#include "runtime/tuning/tuned_parameter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/text.h"

namespace headrace {
namespace {

constexpr double kToleratedLoss = 0.01;
constexpr double kToleratedWhenStarved = 0.05;
constexpr double kSmallLoss = 0.1;       // a loss below this is worth only a small step
constexpr double kShortestPeriod = 0.1;  // a loss is judged over at least this long
// Waking a thread can take this long, so a buffer that empties sooner starves its reader.
constexpr double kChunkSeconds = 0.004;
constexpr int64_t kBytesToStartWith = 768 << 10;
constexpr double kHeadroom = 1.1;
constexpr double kLongestPause = 256;

double real(int64_t count) { return static_cast<double>(count); }
int64_t whole(double amount) { return static_cast<int64_t>(std::ceil(std::min(amount, 1e15))); }

}  // namespace

int64_t TunedParameter::Options::first_value(int64_t element_bytes) const {
  return std::clamp(kBytesToStartWith / (element_bytes + 1), least, start);
}

int64_t TunedParameter::Options::room_for_chunks(double rate, int64_t element_bytes) const {
  return std::min(whole(2 * rate * real(buffers_in_turn) * kChunkSeconds),
                  quick_bytes / std::max<int64_t>(1, element_bytes));
}

void TunedParameter::Reading::add(const Reading& later) {
  seconds += later.seconds;
  capacity = std::max(capacity, later.capacity);
  elements += later.elements;
  starved += later.starved;
  avoidable += later.avoidable;
  longest_avoidable = std::max(longest_avoidable, later.longest_avoidable);
  fewest_ready = std::min(fewest_ready, later.fewest_ready);
  most_held = std::max(most_held, later.most_held);
}

int64_t TunedParameter::room_for(int64_t element_bytes) {
  element_bytes_.store(element_bytes, std::memory_order_relaxed);
  if (generation() == 0) start(element_bytes);
  const int64_t value = value_.load(std::memory_order_relaxed);
  const int64_t usual = bytes_when_set_.load(std::memory_order_relaxed);
  if (usual == 0 || element_bytes == 0) return value;
  const int64_t allowed =
      std::min(options_.most_bytes, std::max(options_.quick_bytes, multiply_counts(4 * value, usual)));
  return std::min(value, std::max(options_.least, allowed / element_bytes));
}

void TunedParameter::start(int64_t element_bytes) {
  const std::lock_guard lock(mutex_);
  if (generation_ != 0) return;
  value_ = options_.first_value(element_bytes);
  generation_ = 1;
  announce_(value_, "to start with");
}

void TunedParameter::limit_to(int64_t most, std::string_view reason, double now) {
  const std::lock_guard lock(mutex_);
  most_ = most;
  if (value_ > most) set(most, std::string(reason), now);
}

void TunedParameter::note_call(double seconds, double queued_seconds) {
  const std::lock_guard lock(mutex_);
  calls_ = {calls_.count + 1, calls_.seconds + seconds, calls_.queued + queued_seconds};
}

void TunedParameter::observe(const Reading& reading, double now) {
  const std::lock_guard lock(mutex_);
  if (period_began_ < 0) period_began_ = now - reading.seconds;
  if (unsettled_ > 0) {
    unsettled_ -= reading.elements;
    return start_period(now);
  }
  period_.add(reading);
  if (period_.elements < period_.capacity || period_.elements == 0) return;
  if (const int64_t room = room_for_chunks(period_); room >= 2 * period_.capacity && room > value_) {
    return set(std::min(room, 8 * period_.capacity),
               "its elements are small and quick, so they move in chunks", now);
  }
  const double elapsed = now - period_began_;
  if (take_back_useless_growth(now) || grow(elapsed, now) || elapsed < patience_) return;
  shrink(elapsed, now);
  start_period(now);
}

int64_t TunedParameter::most() const {
  return std::clamp(options_.most_bytes / std::max<int64_t>(1, element_bytes_), options_.least, most_.load());
}

int64_t TunedParameter::room_for_chunks(const Reading& reading) const {
  const double rate = real(reading.elements) / std::max(reading.seconds, 1e-9);
  return std::min(options_.room_for_chunks(rate, element_bytes_), most());
}

// By Little's law the rate is the calls under way over the time that each takes. Where that time rose with
// their number, something that they share is the limit.
bool TunedParameter::take_back_useless_growth(double now) {
  if (grown_from_ == 0 || calls_.count < std::max<int64_t>(8, value_)) return false;
  const int64_t before = std::exchange(grown_from_, 0);
  const double factor = real(value_) / real(before);
  const double slowing = calls_.mean() / call_seconds_before_;
  if (factor < 1.5 || slowing < 1 + (factor - 1) * 0.6) return false;
  const double gain = factor / slowing;
  no_growth_until_ = now + growth_pause_;
  growth_pause_ = std::min(4 * growth_pause_, kLongestPause);
  const int64_t enough = gain < 1.05 ? before : whole(real(before) * gain * 1.2);
  if (enough >= value_) return false;
  set(enough,
      fmt::format("with {} calls in place of {}, each took {:.1f} times as long", value_.load(), before,
                  slowing),
      now);
  return true;
}

bool TunedParameter::grow(double elapsed, double now) {
  const int64_t capacity = period_.capacity;
  // Where the reader mostly waits for the input itself, the scheduler's hiccups are not worth more memory.
  const double tolerated = std::clamp(period_.starved / elapsed / 2, kToleratedLoss, kToleratedWhenStarved);
  const double shortest = kShortestPeriod * (calls_.count > 0 ? 1 : 2 * tolerated / kToleratedLoss);
  if (period_.avoidable < tolerated * std::max(elapsed, shortest)) return false;
  if (now < no_growth_until_ || capacity >= most() || calls_.queued > calls_.seconds / 2) return false;
  if (grown_from_ != 0 && calls_.count > 0) return false;
  // Enough to cover the waiting on average, and enough to ride out the longest wait.
  const double lost = std::min(0.9, period_.avoidable / period_.seconds);
  const double demand = real(period_.elements) / std::max(period_.seconds - period_.starved, 1e-9);
  const double extra = std::max(real(capacity) * lost / (1 - lost), period_.longest_avoidable * demand);
  const int64_t largest = period_.avoidable < kSmallLoss * elapsed ? capacity + (capacity + 1) / 2
                                                                   : capacity * options_.largest_step;
  const int64_t value = std::min({capacity + whole(extra * kHeadroom), largest, most()});
  if (value <= value_) return false;
  if (shrunk_at_ >= 0 && now - std::exchange(shrunk_at_, -1) < 4 * patience_)
    patience_ = std::min(4 * patience_, kLongestPause);
  call_seconds_before_ = calls_.mean();
  if (call_seconds_before_ > 0) grown_from_ = capacity;
  set(value,
      fmt::format("at {}, the consumer waited {} of the time for want of more", capacity,
                  format_percent(std::min(1.0, period_.avoidable / elapsed))),
      now);
  return true;
}

void TunedParameter::shrink(double elapsed, double now) {
  const int64_t value = value_;
  if (period_.capacity > value) return;
  const int64_t queueing = whole(calls_.queued / elapsed) - 2 * int64_t{options_.cores};
  int64_t unused = 0;
  if (period_.avoidable < kToleratedLoss / 2 * elapsed)
    unused =
        std::max(period_.fewest_ready == kEndless ? 0 : period_.fewest_ready, value - period_.most_held - 1);
  const int64_t spare = std::max(unused, queueing);
  const int64_t smaller = std::max({value - spare * 3 / 4, options_.least, room_for_chunks(period_)});
  if (smaller > value * 3 / 4) return;
  shrunk_at_ = now;
  grown_from_ = 0;
  set(smaller,
      spare == unused
          ? fmt::format("{} of {} were never needed in {}", unused, value, format_seconds(elapsed))
          : fmt::format("{} of {} calls were queueing for a core", queueing, value),
      now);
}

void TunedParameter::set(int64_t value, std::string reason, double now) {
  unsettled_ = period_.capacity + 1;  // the first element started now cannot be ready in time either
  value_ = value;
  bytes_when_set_ = element_bytes_.load();
  ++generation_;
  start_period(now);
  announce_(value, std::move(reason));
}

void TunedParameter::start_period(double now) {
  period_ = {};
  calls_ = {};
  period_began_ = now;
}

}  // namespace headrace
