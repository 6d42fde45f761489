#pragma once

#include <vector>

#include "model/cost_graph.h"

namespace headrace::model {

// A part of a pass in which elements come at one rate. It lasts as long as the longest of its three times.
struct Phase {
  double elements = 0;
  double in_turn = 0;  // seconds of work that is done when the reader asks
  double behind = 0;   // seconds that the slowest stage on another thread needs
  double cpu = 0;      // seconds of computing, on any thread
  bool opens = false;  // the wait for a pass's first element, during which nothing overlaps

  double seconds(int cores) const;
  Phase operator*(double factor) const;
  Phase& operator+=(const Phase& other);
};

// Predicts when a pass's elements arrive. Unless the pass is empty, its first phase is the first element's.
class Flow {
 public:
  explicit Flow(int cores) : cores_(cores) {}
  // Elements that are made when asked for.
  Flow(int cores, double count, const Cost& opening, const Cost& each);

  double count() const;
  double seconds() const;
  double cpu() const;
  double first_seconds() const { return phases_.empty() ? 0 : phases_.front().seconds(cores_); }
  // All phases but the first, as one.
  Phase rest() const;

  // How many elements the threads behind it can have ready while the reader is busy.
  double ahead = 0;

  void delay(const Cost& cost);
  // Work on each element, done when the reader asks.
  void add_work(const Cost& each);
  // Work on each element that other threads do, `calls` at a time.
  void add_parallel_work(const Cost& each, double calls, double capacity);
  // Hands the reading to another thread.
  void read_ahead(double capacity);
  // The first element now waits for `needed` of the old ones, and there are `count` in all.
  void regroup(double needed, double count);
  // The reader takes `size` elements at once and then pauses, so it waits for those that do not fit in the
  // buffer.
  void take_in_bursts(double size);
  void add_phase(const Phase& phase);
  // Appends `times` passes like `next`.
  void append(const Flow& next, double times = 1);

 private:
  int cores_;
  std::vector<Phase> phases_;
};

}  // namespace headrace::model
