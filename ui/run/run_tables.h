#pragma once

#include <QListWidget>
#include <QTreeWidget>

#include "core/error.h"

namespace headrace::ui {

class Checker;
class Design;
class Runner;

// The run's figures, a row for each node.
class NodeTable : public QTreeWidget {
  Q_OBJECT

 public:
  NodeTable(Design& design, const Runner& runner);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();

  Design& design_;
  const Runner& runner_;
};

// What the check found, what stopped the run, and the elements that it skipped.
class ProblemList : public QListWidget {
  Q_OBJECT

 public:
  ProblemList(const Checker& checker, const Runner& runner);

 signals:
  void chosen(const headrace::Problem& problem);
  void count_changed(qint64 count);

 private:
  void refresh();
  void add(const Problem& problem, const QString& text, const QColor& colour);

  const Checker& checker_;
  const Runner& runner_;
  std::vector<Problem> problems_;
  int64_t skipped_ = 0;
};

}  // namespace headrace::ui
