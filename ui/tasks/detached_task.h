#pragma once

#include <memory>

#include "ui/tasks/background_task.h"

namespace headrace::ui {

// Runs background jobs that own all the data that they use. Neither the next job nor a closing widget waits
// for a stale job, which unresponsive storage may block for a long time. Only the program's exit waits.
class DetachedTask {
 public:
  DetachedTask() = default;
  DetachedTask(const DetachedTask&) = delete;
  DetachedTask& operator=(const DetachedTask&) = delete;
  ~DetachedTask() { abandon(); }

  void start(Background::Job job);
  void abandon();

 private:
  std::shared_ptr<Background> current_;
};

}  // namespace headrace::ui
