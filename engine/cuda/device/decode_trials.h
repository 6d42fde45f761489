#pragma once

#include <cstdint>

namespace headrace::cuda {

// Finds by trial how many JPEG files in four are best decoded on the GPU while the CPU decodes the rest. It
// tries one more for as long as that makes the whole pipeline faster, so where the training step is what
// limits it, the answer is none. Now and then the last quarter has to prove itself again.
class DecodeTrials {
 public:
  static constexpr int kAll = 4;

  // A change shows only after the `read_ahead` elements that are already under way. A trial is `length` long.
  DecodeTrials(int64_t read_ahead, int64_t length)
      : read_ahead_(read_ahead), length_(length), ignored_(read_ahead) {}

  int quarters() const { return quarters_; }
  // Elements a second, in the best trial so far of this round.
  double best_rate() const { return best_rate_; }

  // Returns whether this ends a round, so that quarters() now stays for a while.
  bool note(int64_t elements, double seconds);

 private:
  const int64_t read_ahead_;
  const int64_t length_;
  int quarters_ = 0;
  double best_rate_ = 0;
  int64_t resting_ = 0;
  int64_t ignored_;
  int64_t elements_ = 0;
  double seconds_ = 0;
};

}  // namespace headrace::cuda
