#pragma once

#include <QTreeWidget>

namespace headrace {
struct Report;
}

namespace headrace::ui {

class Design;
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

}  // namespace headrace::ui
