#pragma once

#include <QScrollArea>

namespace headrace::ui {

class Checker;
class Design;
class NodePage;

// Shows the page for what is selected: one node's, several nodes', or else the pipeline's.
class Inspector : public QScrollArea {
  Q_OBJECT

 public:
  Inspector(Design& design, const Checker& checker);

  NodePage* node_page() const;  // null when it shows the pipeline

 protected:
  bool eventFilter(QObject* watched, QEvent* event) override;

 private:
  void follow_selection();
  void show_page(QWidget* page);

  Design& design_;
  const Checker& checker_;
};

}  // namespace headrace::ui
