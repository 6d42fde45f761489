#pragma once

#include <QTimer>
#include <map>

#include "ui/document/background.h"

namespace headrace::ui {

class Checker;
class Design;

// Estimates each node's memory on another thread, once the design has stood still and passed its check.
class Estimator : public QObject {
 public:
  Estimator(const Design& design, const Checker& checker, std::function<void()> changed);

  // Peak bytes by node. Empty from an edit, or the start of a run, until there is a new estimate.
  const std::map<std::string, int64_t>& peaks() const { return peaks_; }
  // An estimate reads data and calls functions, which would disturb a run's figures.
  void set_running(bool running);

 private:
  void forget();
  void start_if_due();

  const Design& design_;
  const Checker& checker_;
  std::function<void()> changed_;
  QTimer pause_;
  bool due_ = false;
  bool running_ = false;
  std::map<std::string, int64_t> peaks_;
  Background background_;
};

}  // namespace headrace::ui
