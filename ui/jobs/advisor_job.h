#pragma once

#include <QObject>
#include <optional>

#include "advisor/advisor.h"
#include "ui/tasks/background_task.h"

namespace headrace::ui {

class Design;
class Runner;

// Asks the advisor what would help, once a run has shown that the input does not keep up, and remembers what
// an applied fix promised.
class Adviser : public QObject {
  Q_OBJECT

 public:
  struct Promise {
    double speedup = 1;
    double rate_before = 0;  // elements a second
  };

  Adviser(Design& design, const Runner& runner);

  // By itself it measures only after runs of the usual kind.
  void set_automatic(bool automatic) { automatic_ = automatic; }
  // A run under way would spoil the figures, so it waits for that to end.
  void measure();
  bool measuring() const { return measuring_; }
  const std::optional<Advice>& advice() const { return advice_; }
  const QString& failure() const { return failure_; }

  // That fix and all before it, as one undo step.
  void apply(size_t fix);
  const std::optional<Promise>& promise() const { return promise_; }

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
  std::optional<Promise> promise_;
  Background background_;
};

bool input_keeps_up(const Report& report);

}  // namespace headrace::ui
