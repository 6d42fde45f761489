#pragma once

#include <QWidget>

#include "ui/samples/sampling.h"

namespace headrace::ui {

// One of the tabs that look at a node's data. It works only while it is showing.
class DataView : public QWidget {
  Q_OBJECT

 public:
  // Its controls, which stand in the row of tabs.
  QWidget* controls() const { return controls_; }
  void set_node(const std::string& id);

 signals:
  // The view cannot show the present node, and shows this one.
  void node_wanted(const std::string& id);
  void failed(const headrace::ui::Failure& failure);

 protected:
  explicit DataView(Design& design);

  // Called when it is showing and the node or the pipeline has changed.
  virtual void refresh() = 0;
  void showEvent(QShowEvent* event) override;

  Design& design_;
  std::string node_;
  QWidget* controls_ = new QWidget;

 private:
  void note_change();

  bool is_stale_ = true;
};

}  // namespace headrace::ui
