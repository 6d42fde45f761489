#pragma once

#include <QObject>
#include <stop_token>

#include "pipeline/check.h"

class QThreadPool;
class QTimer;

namespace headrace::ui {

class Design;

// Checks the design on another thread after each edit, and holds what was found.
class Checker : public QObject {
  Q_OBJECT

 public:
  explicit Checker(const Design& design);
  ~Checker() override;

  void check_now();
  bool up_to_date() const { return shown_generation_ == generation_; }

  // Errors before warnings.
  std::vector<Problem> problems() const;
  const NodeFacts* facts_of(std::string_view id) const;

  // What stopped the last run. It is listed with the rest until the next edit or run.
  const std::optional<Problem>& run_problem() const { return run_problem_; }
  void set_run_problem(std::optional<Problem> problem);

 signals:
  void changed();

 private:
  void invalidate();

  const Design& design_;
  QTimer* pause_;
  QThreadPool* threads_;
  std::stop_source stop_;
  int generation_ = 0;
  int shown_generation_ = 0;
  CheckedPipeline checked_;
  std::optional<Problem> run_problem_;
};

}  // namespace headrace::ui
