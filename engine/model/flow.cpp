#include "model/flow.h"

#include <algorithm>
#include <cmath>

namespace headrace::model {
namespace {

// A limit is needed because each repeat or concatenate would double the phases.
constexpr size_t kMostPhases = 12;

}  // namespace

double Phase::seconds(int cores) const { return std::max({in_turn, behind, cpu / cores}); }

Phase Phase::operator*(double factor) const {
  return {elements * factor, in_turn * factor, behind * factor, cpu * factor, opens};
}

Phase& Phase::operator+=(const Phase& other) {
  elements += other.elements;
  in_turn += other.in_turn;
  behind += other.behind;
  cpu += other.cpu;
  return *this;
}

Flow::Flow(int cores, double count, const Cost& opening, const Cost& each) : cores_(cores) {
  phases_.push_back({.elements = std::min(count, 1.0), .opens = true});
  if (count > 1) phases_.push_back({.elements = count - 1});
  add_work(each);
  delay(opening);
}

double Flow::count() const { return phases_.empty() ? 0 : phases_.front().elements + rest().elements; }
double Flow::cpu() const { return phases_.empty() ? 0 : phases_.front().cpu + rest().cpu; }

double Flow::seconds() const {
  double seconds = 0;
  for (const Phase& phase : phases_) seconds += phase.seconds(cores_);
  return seconds;
}

Phase Flow::rest() const {
  Phase rest;
  for (size_t index = 1; index < phases_.size(); ++index) rest += phases_[index];
  return rest;
}

void Flow::delay(const Cost& cost) {
  if (phases_.empty()) phases_.push_back({.opens = true});
  phases_.front().in_turn = first_seconds() + cost.total();
  phases_.front().cpu += cost.cpu;
}

void Flow::add_work(const Cost& each) {
  for (Phase& phase : phases_) {
    if (phase.opens) phase.in_turn = phase.seconds(cores_);
    phase.in_turn += phase.elements * each.total();
    phase.cpu += phase.elements * each.cpu;
  }
}

void Flow::add_parallel_work(const Cost& each, double calls, double capacity) {
  if (phases_.empty()) return;
  read_ahead(capacity);
  delay(each * phases_.front().elements);
  // Calls go in waves, and the first wave is over when the first element is.
  const double later = rest().elements;
  if (later <= 0) return;
  const double waves = std::ceil((later + 1) / calls - 1e-9) - 1;
  const double computed = std::max(0.0, later + 1 - std::min<double>(calls, cores_));
  phases_.front().cpu += (later - computed) * each.cpu;
  for (size_t index = 1; index < phases_.size(); ++index) {
    Phase& phase = phases_[index];
    const double share = phase.elements / later;
    phase.behind = std::max(phase.behind, share * waves * each.total());
    phase.cpu += share * computed * each.cpu;
  }
}

// The buffer carries the reader over the start of each later pass.
void Flow::read_ahead(double capacity) {
  ahead = capacity;
  for (size_t index = 1; index < phases_.size(); ++index) {
    Phase& phase = phases_[index];
    phase.behind = phase.seconds(cores_);
    phase.in_turn = 0;
    if (index > 1 && phases_[index - 1].opens && !phase.opens) {
      phase += phases_[index - 1];
      phases_.erase(phases_.begin() + static_cast<ptrdiff_t>(--index));
    }
  }
  for (size_t index = 1; index < phases_.size(); ++index) phases_[index].opens = false;
}

void Flow::regroup(double needed, double count) {
  if (phases_.empty()) return;
  Phase first = phases_.front();
  first.in_turn = first_seconds();
  double missing = count <= 1 ? this->count() : needed - first.elements;
  std::vector<Phase> later;
  for (size_t index = 1; index < phases_.size(); ++index) {
    const Phase& phase = phases_[index];
    const double share = missing >= phase.elements ? 1 : std::max(0.0, missing) / phase.elements;
    missing -= share * phase.elements;
    first.in_turn += share * phase.seconds(cores_);
    first.cpu += share * phase.cpu;
    if (share < 1) later.push_back(phase * (1 - share));
  }
  double left = 0;
  for (const Phase& phase : later) left += phase.elements;
  for (Phase& phase : later) phase.elements *= (count - 1) / left;
  if (later.empty() && count > 1) later.push_back({.elements = count - 1});
  first.elements = std::min(count, 1.0);
  phases_ = std::move(later);
  phases_.insert(phases_.begin(), first);
}

void Flow::take_in_bursts(double size) {
  ahead /= size;
  for (size_t index = 1; index < phases_.size() && ahead < 1; ++index) {
    Phase& phase = phases_[index];
    phase.in_turn = std::max(phase.in_turn, (1 - ahead) * phase.seconds(cores_));
  }
}

void Flow::add_phase(const Phase& phase) {
  if (phases_.size() < kMostPhases) return phases_.push_back(phase);
  phases_.back() += phase;
  phases_.back().opens = false;
}

void Flow::append(const Flow& next, double times) {
  if (times <= 0) return;
  ahead = phases_.empty() ? next.ahead : std::min(ahead, next.ahead);
  for (const Phase& phase : next.phases_) add_phase(phase * times);
}

}  // namespace headrace::model
