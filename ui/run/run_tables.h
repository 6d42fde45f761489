#pragma once

#include <QListWidget>
#include <QTreeWidget>

#include "core/error.h"

namespace headrace {
struct Report;
}

namespace headrace::ui {

class Checker;
class Design;
class Runner;
class ShownRun;

// The run's figures, a row for each node.
class NodeTable : public QTreeWidget {
  Q_OBJECT

 public:
  NodeTable(Design& design, const ShownRun& run);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();

  const ShownRun& run_;
  std::vector<QTreeWidgetItem*> rows_;  // in the report's order, however they are sorted
};

// The same figures as plain numbers, in seconds, bytes and shares of 1.
std::string to_csv(const Report& report);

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

// Helpers that the tables of figures share. A node's row holds its id in the first column, under this role.
inline constexpr int kNodeIdRole = Qt::UserRole;
// Makes a narrow table for the side of a page.
QTreeWidget* make_side_table(const QString& accessible_name);
void set_headings(QTreeWidget& table, const QStringList& headings);
void add_heading(QTreeWidget& table, const QString& text);
void align_figures(QTreeWidgetItem& row, int first_column = 1);
// Moving to a row selects its node, if the design has it.
void select_nodes_from(QTreeWidget& table, Design& design);

}  // namespace headrace::ui
