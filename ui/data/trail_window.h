#pragma once

#include <QDialog>

#include "ui/jobs/background_task.h"
#include "ui/samples/samples.h"

class QBoxLayout;
class QLabel;

namespace headrace::ui {

// One sample as it is at each node, from its source to the end of the chain that it goes down.
class TrailWindow : public QDialog {
  Q_OBJECT

 public:
  // The view's node is one that has the sample.
  TrailWindow(Viewpoint view, const QString& origin, QWidget* parent);

  struct Stop {
    QString node;
    QString where;
    Sample sample;
  };
  const std::vector<Stop>& stops() const { return stops_; }

 private:
  void show_stops(std::vector<Stop> stops, const QString& failure);

  std::vector<Stop> stops_;
  QLabel* status_;
  QBoxLayout* cards_;
  DetachedTask task_;
};

}  // namespace headrace::ui
