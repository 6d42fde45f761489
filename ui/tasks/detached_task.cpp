#include "ui/tasks/detached_task.h"

#include <QCoreApplication>
#include <utility>

namespace headrace::ui {

void DetachedTask::start(Background::Job job) {
  abandon();
  // NOLINTNEXTLINE(modernize-make-shared): it takes no deleter
  current_.reset(new Background, [](Background* idle) { idle->deleteLater(); });
  current_->setParent(QCoreApplication::instance());
  current_->start([job = std::move(job), kept_until_done = current_](
                      const std::stop_token& stop, const Background::Reply& reply) { job(stop, reply); });
}

void DetachedTask::abandon() {
  if (const std::shared_ptr<Background> stale = std::exchange(current_, {})) stale->abandon();
}

}  // namespace headrace::ui
