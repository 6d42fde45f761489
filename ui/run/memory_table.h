#pragma once

#include <QWidget>
#include <map>
#include <string>

class QLabel;
class QTreeWidget;

namespace headrace::ui {

class Design;
class Estimator;
class ShownRun;

// Each node's estimated peak beside the one that the run measured, the largest first.
class MemoryTable : public QWidget {
  Q_OBJECT

 public:
  MemoryTable(Design& design, const ShownRun& run, const Estimator& estimator);

 protected:
  void showEvent(QShowEvent* event) override;

 private:
  void refresh();

  const Design& design_;
  const ShownRun& run_;
  const Estimator& estimator_;
  std::map<std::string, int64_t> estimates_;  // of the design that ran, which may have been edited since
  QTreeWidget* table_;
  QLabel* note_;
};

}  // namespace headrace::ui
