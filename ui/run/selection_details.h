#pragma once

#include <QWidget>

class QLabel;
class QTreeWidget;

namespace headrace::ui {

class Design;
class ShownRun;
class TimeSelection;

// The panel beside the tracks. It shows the statistics of the selected range, the path of the picked span's
// element, or the reason for an autotuner change.
class SelectionDetails : public QWidget {
  Q_OBJECT

 public:
  SelectionDetails(Design& design, TimeSelection& selection);

 protected:
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void refresh();
  void show_range();
  void show_span();
  void show_tuning();
  void add_row(const ShownRun& run, int node, const QStringList& cells);

  TimeSelection& selection_;
  QLabel* title_;
  QLabel* note_;
  QTreeWidget* table_;
};

}  // namespace headrace::ui
