
#include <QCoreApplication>
#include <QThreadPool>

#include "core/error.h"
#include "ui/jobs/background_task.h"

namespace headrace::ui {

BackgroundTask::BackgroundTask() : threads_(new QThreadPool(this)) {
  // A second thread lets a new job start while a stale one is still held up by slow storage.
  threads_->setMaxThreadCount(2);
}

BackgroundTask::~BackgroundTask() {
  abandon();
  threads_->waitForDone();
}

void BackgroundTask::start(Job job) {
  abandon();
  const Reply reply = [this, generation = generation_](std::function<void()> action) {
    QMetaObject::invokeMethod(this, [this, generation, action = std::move(action)] {
      if (generation == generation_) action();
    });
  };
  threads_->start([job = std::move(job), stop = stop_.get_token(), reply] {
    try {
      job(stop, reply);
    } catch (const Cancelled&) {             // nobody wants its result
    } catch (const std::exception& error) {  // which must not take the user's unsaved work with it
      qWarning("A background job failed: %s", error.what());
    }
  });
}

void BackgroundTask::abandon() {
  ++generation_;
  stop_.request_stop();
  stop_ = {};
  threads_->clear();
}

void DetachedTask::start(BackgroundTask::Job job) {
  abandon();
  // NOLINTNEXTLINE(modernize-make-shared): it takes no deleter
  current_.reset(new BackgroundTask, [](BackgroundTask* idle) { idle->deleteLater(); });
  current_->setParent(QCoreApplication::instance());
  current_->start([job = std::move(job), kept_until_done = current_](
                      const std::stop_token& stop, const BackgroundTask::Reply& reply) { job(stop, reply); });
}

void DetachedTask::abandon() {
  if (const std::shared_ptr<BackgroundTask> stale = std::exchange(current_, {})) stale->abandon();
}

}  // namespace headrace::ui
