#pragma once

#include <QObject>
#include <optional>

#include "advisor/advisor.h"
#include "ui/jobs/background_task.h"

namespace headrace::ui {

class Design;
class Runner;

// Asks the advisor for fixes once a run has shown that the input does not keep up, and remembers the speedup
// predicted for an applied fix.
class AdvisorJob : public QObject {
  Q_OBJECT

 public:
  struct Prediction {
    double speedup = 1;
    double rate_before = 0;  // elements a second
  };

  AdvisorJob(Design& design, const Runner& runner);

  // Whether it measures by itself after a run. That suits only runs with the default options.
  void set_automatic(bool automatic) { automatic_ = automatic; }
  // A run under way would spoil the figures, so it waits for that to end.
  void measure();
  bool measuring() const { return measuring_; }
  const std::optional<Advice>& advice() const { return advice_; }
  const QString& failure() const { return failure_; }

  // Applies that fix and all before it, as one undo step.
  void apply(size_t fix);
  const std::optional<Prediction>& prediction() const { return prediction_; }

 signals:
  void changed();

 private:
  void follow_run();
  void forget();

  Design& design_;
  const Runner& runner_;
  bool automatic_ = true;
  bool asked_ = false;
  bool measuring_ = false;
  std::optional<Advice> advice_;
  QString failure_;
  std::optional<Prediction> prediction_;
  BackgroundTask background_;
};

}  // namespace headrace::ui
