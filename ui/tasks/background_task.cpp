#include "ui/tasks/background_task.h"

#include <QThreadPool>

namespace headrace::ui {

Background::Background() : threads_(new QThreadPool(this)) {
  // A second thread lets a new job start while a stale one is still held up by slow storage.
  threads_->setMaxThreadCount(2);
}

Background::~Background() {
  abandon();
  threads_->waitForDone();
}

void Background::start(Job job) {
  abandon();
  const Reply reply = [this, generation = generation_](std::function<void()> action) {
    QMetaObject::invokeMethod(this, [this, generation, action = std::move(action)] {
      if (generation == generation_) action();
    });
  };
  threads_->start([job = std::move(job), stop = stop_.get_token(), reply] { job(stop, reply); });
}

void Background::abandon() {
  ++generation_;
  stop_.request_stop();
  stop_ = {};
  threads_->clear();
}

}  // namespace headrace::ui
