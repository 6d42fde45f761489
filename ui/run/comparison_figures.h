#pragma once

#include <QWidget>

class QLabel;
class QTreeWidget;

namespace headrace::ui {

class Design;
class RunHistory;
class ShownRun;

// Two runs' figures side by side, under a sentence about how they differ.
class ComparisonFigures : public QWidget {
  Q_OBJECT

 public:
  ComparisonFigures(Design& design, const ShownRun& baseline, const ShownRun& run, const RunHistory& history);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();

  const RunHistory& history_;
  const ShownRun& baseline_;
  const ShownRun& run_;
  QLabel* headline_;
  QLabel* details_;
  QTreeWidget* table_;
};

}  // namespace headrace::ui
