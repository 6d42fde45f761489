#pragma once

#include <QTimer>
#include <map>
#include "ui/jobs/background_task.h"

namespace headrace::ui {

class Checker;
class Design;

// Estimates each node's memory on another thread, once editing pauses and the check has passed.
class Estimator : public QObject {
  Q_OBJECT

 public:
  Estimator(const Design& design, const Checker& checker);

  // Peak bytes by node. Empty from an edit until there is a new estimate.
  const std::map<std::string, int64_t>& peaks() const { return peaks_; }
  // An estimate reads data and calls functions, which would disturb a measurement.
  void set_paused(bool paused);

 signals:
  void changed();

 private:
  void start_if_due();

  const Design& design_;
  const Checker& checker_;
  QTimer pause_;
  bool due_ = false;
  bool paused_ = false;
  std::map<std::string, int64_t> peaks_;
  BackgroundTask background_;
};

}  // namespace headrace::ui
