#pragma once

#include <QImage>
#include <QTimer>
#include <map>
#include "ui/jobs/background_task.h"

namespace headrace::ui {

class Checker;
class Design;

// Makes a thumbnail of each node's first element on another thread, once editing has paused.
class Thumbnails : public QObject {
  Q_OBJECT

 public:
  Thumbnails(const Design& design, const Checker& checker);

  const std::map<std::string, QImage>& by_node() const { return by_node_; }
  // Finding them reads data and calls functions, which would disturb a measurement.
  void set_paused(bool paused);

 signals:
  void changed();

 private:
  void find_next();

  const Design& design_;
  const Checker& checker_;
  QTimer pause_;
  bool paused_ = false;
  std::map<std::string, QImage> by_recipe_;  // by the text of all that a node's elements depend on
  std::map<std::string, QImage> by_node_;
  DetachedTask task_;
};

}  // namespace headrace::ui
