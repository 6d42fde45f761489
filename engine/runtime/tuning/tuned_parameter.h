#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include "core/count.h"

namespace headrace {

// One `auto` setting of one node: how much work it keeps under way. It rises when the reader has waited for
// something that more room would have had ready, and falls when room goes unused for a while. All of a node's
// passes share it, so what one learns the next starts with. Thread-safe.
class TunedParameter {
 public:
  struct Options {
    int64_t start = 2;  // for small elements; large ones start nearer to `least`
    int64_t least = 2;
    int64_t most = 1 << 16;
    int64_t most_bytes = kEndless;
    int largest_step = 4;     // as a factor
    int64_t quick_bytes = 0;  // elements that pass very quickly get up to this much room, to move in chunks
    int cores = 1;
    int64_t buffers_in_turn = 1;  // whose reader waits whenever any one is empty

    int64_t first_value(int64_t element_bytes) const;
    // The room that lets small elements move in chunks, when so many pass in a second.
    int64_t room_for_chunks(double rate, int64_t element_bytes) const;
  };

  // What a buffer has seen since its last report.
  struct Reading {
    double seconds = 0;
    int64_t capacity = 0;  // this may be more than the parameter's value
    int64_t elements = 0;  // taken by the reader
    double starved = 0;    // seconds that the reader waited
    double avoidable = 0;  // the part of that for which the buffer had earlier been full and idle
    double longest_avoidable = 0;
    int64_t fewest_ready = kEndless;  // left after a take
    int64_t most_held = 0;

    void add(const Reading& later);
  };

  using Announce = std::function<void(int64_t value, std::string reason)>;

  TunedParameter(const Options& options, Announce announce)
      : options_(options), announce_(std::move(announce)), value_(options.start), most_(options.most) {}

  // Returns the value, or less for elements much larger than those that it was tuned for.
  int64_t room_for(int64_t element_bytes);
  // Counts the changes.
  int64_t generation() const { return generation_.load(std::memory_order_relaxed); }

  void observe(const Reading& reading, double now);
  // Replaces Options::most. `reason` is announced if the setting has to fall.
  void limit_to(int64_t most, std::string_view reason, double now);
  // For a parameter that counts parallel calls: records how long one call took, and how long it queued for a
  // core.
  void note_call(double seconds, double queued_seconds);

 private:
  struct Calls {
    int64_t count = 0;
    double seconds = 0;
    double queued = 0;

    double mean() const { return count > 0 ? seconds / static_cast<double>(count) : 0; }
  };

  void start(int64_t element_bytes);
  int64_t most() const;
  int64_t room_for_chunks(const Reading& reading) const;
  bool take_back_useless_growth(double now);
  bool grow(double elapsed, double now);
  void shrink(double elapsed, double now);
  void set(int64_t value, std::string reason, double now);
  void start_period(double now);

  const Options options_;
  const Announce announce_;
  std::atomic<int64_t> value_;
  std::atomic<int64_t> most_;
  std::atomic<int64_t> element_bytes_ = 0;
  std::atomic<int64_t> bytes_when_set_ = 0;
  std::atomic<int64_t> generation_ = 0;  // 0 until it has started

  std::mutex mutex_;
  Reading period_;
  Calls calls_;
  double period_began_ = -1;
  int64_t unsettled_ = 0;  // elements that were under way at the last change

  int64_t grown_from_ = 0;  // the value before the last growth, until that has been judged
  double call_seconds_before_ = 0;
  double no_growth_until_ = 0;
  double growth_pause_ = 1;
  double shrunk_at_ = -1;
  double patience_ = 1;  // seconds of unused room before it shrinks
};

}  // namespace headrace
