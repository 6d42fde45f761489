#pragma once

#include <QTabWidget>

#include "core/error.h"

class QPlainTextEdit;
class QSplitter;

namespace headrace::ui {

class Checker;
class Design;
class ProblemList;
class Runner;
class TimeAxis;

// The tabs under the canvas: the timeline with the memory chart, the table, the problems and the log.
class RunPanel : public QTabWidget {
  Q_OBJECT

 public:
  RunPanel(Design& design, const Checker& checker, const Runner& runner);

  void show_problems();

 signals:
  void problem_chosen(const headrace::Problem& problem);

 private:
  QWidget* make_axis_controls();
  void follow_state();
  void print(const QStringList& lines);

  const Runner& runner_;
  TimeAxis* axis_;
  QSplitter* graphs_;
  ProblemList* problems_;
  QPlainTextEdit* log_;
};

}  // namespace headrace::ui
