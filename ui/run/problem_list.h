#pragma once

#include <QListWidget>

#include "core/error.h"

namespace headrace::ui {

class Checker;
class Runner;

// What the check found, what stopped the run, and the elements that it skipped.
class ProblemList : public QListWidget {
  Q_OBJECT

 public:
  ProblemList(const Checker& checker, const Runner& runner);

  // Chooses the next problem, wrapping around after the last.
  void choose_next();

 signals:
  void chosen(const headrace::Problem& problem);
  void count_changed(qint64 count);

 protected:
  void focusInEvent(QFocusEvent* event) override;

 private:
  void refresh();
  void add(const Problem& problem, const QString& text, const QColor& colour);
  void choose(int row);

  const Checker& checker_;
  const Runner& runner_;
  std::vector<Problem> problems_;
  int64_t skipped_ = 0;
};

}  // namespace headrace::ui
