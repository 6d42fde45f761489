#pragma once

#include <QObject>

#include "pipeline/check.h"
#include "ui/jobs/background_task.h"

class QTimer;

namespace headrace::ui {

class Design;

// Checks the design on another thread after each edit, and holds what was found.
class Checker : public QObject {
  Q_OBJECT

 public:
  explicit Checker(const Design& design);

  void check_now();
  bool up_to_date() const { return up_to_date_; }

  // Errors before warnings.
  std::vector<Problem> problems() const;
  // The values and wires that new nodes still lack. They are errors only once the user tries to run.
  const std::vector<Problem>& missing_values() const { return missing_values_; }
  bool runnable() const { return missing_values_.empty() && checked_.runnable(); }
  const NodeFacts* facts_of(std::string_view id) const;
  SignaturePtr input_signature(const std::string& id) const;  // null while it is not known

  // What stopped the last run. It is listed with the rest until the next edit or run.
  const std::optional<Problem>& run_problem() const { return run_problem_; }
  void set_run_problem(std::optional<Problem> problem);

 signals:
  void changed();

 private:
  const Design& design_;
  QTimer* pause_;
  bool up_to_date_ = true;
  CheckedPipeline checked_;
  std::vector<Problem> missing_values_;
  std::optional<Problem> run_problem_;
  BackgroundTask background_;
};

}  // namespace headrace::ui
