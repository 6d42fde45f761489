#include "runtime/tuning/buffer_statistics.h"

#include <algorithm>
#include <utility>

namespace headrace {
namespace {

constexpr double kSecondsBetweenReadings = 0.002;

}  // namespace

void BufferStatistics::set_stalled(bool stalled, double now) {
  if (stalled == (stalled_since_ >= 0)) return;
  stalled_before_ = stalled_seconds(std::max(now, stalled_since_));
  stalled_since_ = stalled ? now : -1;
}

void BufferStatistics::note(const Take& take, TunedParameter& tuned) {
  const double stalled = stalled_seconds(take.got_at);
  // No amount of room shortens the wait for a pass's first element.
  if (reading_began_ < 0) {
    reading_began_ = take.got_at;
    generation_ = tuned.generation();
    stall_blamed_ = std::min(stalled, take.got_at - take.asked_at);
    return;
  }
  const double waited = take.got_at - take.asked_at;
  if (const int64_t generation = tuned.generation(); std::exchange(generation_, generation) != generation)
    stall_blamed_ = std::max(stall_blamed_, stalled - waited);
  const double avoidable = std::clamp(stalled - stall_blamed_, 0.0, waited);
  stall_blamed_ += avoidable;
  reading_.add({.capacity = take.capacity,
                .elements = take.elements,
                .starved = waited,
                .avoidable = avoidable,
                .longest_avoidable = avoidable,
                .fewest_ready = take.draining || stalled == 0 ? kEndless : take.ready,
                .most_held = take.held});
  reading_.seconds = take.got_at - reading_began_;
  if (reading_.seconds < kSecondsBetweenReadings && reading_.elements < take.capacity && !take.draining)
    return;
  tuned.observe(std::exchange(reading_, {}), take.got_at);
  reading_began_ = take.got_at;
}

}  // namespace headrace
