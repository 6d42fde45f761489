#include "runtime/tuning/tuned_parameter.h"

#include <deque>
#include <functional>
#include <random>

#include "runtime/tuning/buffer_statistics.h"
#include "tests/support/suite.h"

using namespace headrace;

namespace {

// A buffer of overlapping calls before a reader, in simulated time.
class Simulation {
 public:
  explicit Simulation(const TunedParameter::Options& options = {.start = 4, .least = 1, .most = 1024})
      : tuned_(options, [this](int64_t value, const std::string& reason) {
          values.push_back(value);
          reasons += reason + '\n';
        }) {}

  // `latency` gives a call's seconds from the number under way. Returns the share of the time spent stepping.
  double run(double seconds, double step, const std::function<double(int64_t)>& latency,
             int64_t element_bytes = 1) {
    const double began = now_;
    double stepping = 0;
    const auto refill = [&] {
      const int64_t capacity = tuned_.room_for(element_bytes);
      while (std::ssize(calls_) < capacity) {
        const double length = latency(capacity);
        calls_.emplace_back(now_ + length, length);
      }
      statistics_.set_stalled(true, now_);
      return capacity;
    };
    while (now_ < began + seconds) {
      const int64_t capacity = refill();
      const double asked_at = now_;
      now_ = std::max(now_, calls_.front().first);
      tuned_.note_call(calls_.front().second, 0);
      calls_.pop_front();
      const auto ready =
          std::find_if(calls_.begin(), calls_.end(), [&](const auto& call) { return call.first > now_; }) -
          calls_.begin();
      statistics_.note({asked_at, now_, 1, ready, std::ssize(calls_) + 1, capacity, false}, tuned_);
      refill();
      now_ += step;
      stepping += step;
    }
    return stepping / (now_ - began);
  }

  std::vector<int64_t> values;
  std::string reasons;

 private:
  TunedParameter tuned_;
  BufferStatistics statistics_;
  std::deque<std::pair<double, double>> calls_;  // when each ends, and how long it takes
  double now_ = 0;
};

auto always(double seconds) {
  return [=](int64_t /*calls*/) { return seconds; };
}

}  // namespace

class TunedParameterTest : public QObject {
  Q_OBJECT

 private slots:
  void it_finds_what_keeps_the_reader_busy_and_stays_there() {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    for (int trial = 0; trial < 50; ++trial) {
      const double step = std::uniform_real_distribution(0.001, 0.01)(random);
      const double latency = std::uniform_real_distribution(0.005, 0.1)(random);
      Simulation simulation;
      simulation.run(2, step, always(latency));
      QVERIFY2(simulation.run(2, step, always(latency)) > 0.97, simulation.reasons.c_str());
      QVERIFY2(static_cast<double>(*std::max_element(simulation.values.begin(), simulation.values.end())) <=
                   std::max(4.0, 2 * latency / step + 1),
               simulation.reasons.c_str());
      const size_t changes = simulation.values.size();
      simulation.run(60, step, always(latency));
      QVERIFY2(simulation.values.size() <= changes + 1, simulation.reasons.c_str());
    }
  }

  void it_follows_a_workload_that_shifts() {
    Simulation simulation;
    simulation.run(3, 0.002, always(0.2));
    QVERIFY(simulation.values.back() >= 100);
    QVERIFY(simulation.run(6, 0.002, always(0.01)) > 0.98);
    QVERIFY2(simulation.values.back() <= 12, simulation.reasons.c_str());
    VERIFY_CONTAINS(simulation.reasons, "never needed");
    simulation.run(2, 0.002, always(0.1));
    QVERIFY(simulation.run(2, 0.002, always(0.1)) > 0.97);
  }

  void rare_bursts_do_not_make_it_swing() {
    Simulation simulation;
    const auto bursty = [call = 0](int64_t /*calls*/) mutable { return ++call % 300 == 0 ? 0.3 : 0.001; };
    const std::function<double(int64_t)> latency = bursty;
    simulation.run(120, 0.01, latency);
    const size_t changes = simulation.values.size();
    QVERIFY2(simulation.run(300, 0.01, latency) > 0.99, simulation.reasons.c_str());
    QVERIFY2(simulation.values.size() <= changes + 1, simulation.reasons.c_str());
  }

  void more_calls_are_taken_back_when_they_only_queue() {
    Simulation simulation;
    // Storage that serves 16 at a time.
    simulation.run(20, 1e-5,
                   [](int64_t calls) { return 0.01 * std::max(1.0, static_cast<double>(calls) / 16); });
    QVERIFY2(simulation.values.back() >= 16 && simulation.values.back() <= 32, simulation.reasons.c_str());
    QVERIFY2(simulation.values.size() < 12, simulation.reasons.c_str());
    VERIFY_CONTAINS(simulation.reasons, "times as long");
  }

  void it_keeps_within_its_memory() {
    Simulation simulation({.start = 4, .least = 1, .most_bytes = 10 << 20});
    simulation.run(5, 0.001, always(0.1), 1 << 20);
    QCOMPARE(simulation.values.front(), 1);
    QCOMPARE(simulation.values.back(), 10);
  }
};

HEADRACE_SUITE(TunedParameterTest);
#include "tuned_parameter_test.moc"
