#pragma once

#include <memory>

#include "ui/tasks/background_task.h"

namespace headrace::ui {

// A Background for jobs that own all they use. Nothing waits for a stale one: not the next job, nor the
// widget as it closes, however long dead storage holds it up. Only the end of the program does.
class Errand {
 public:
  Errand() = default;
  Errand(const Errand&) = delete;
  Errand& operator=(const Errand&) = delete;
  ~Errand() { abandon(); }

  void start(Background::Job job);
  void abandon();

 private:
  std::shared_ptr<Background> current_;
};

}  // namespace headrace::ui
