#pragma once

#include <QObject>
#include <functional>
#include <memory>
#include <stop_token>

class QThreadPool;

namespace headrace::ui {

// How often a job's progress is shown.
inline constexpr int kProgressMs = 100;

// Runs jobs off the GUI thread. Only the latest job counts: replies from an older one are dropped. The
// destructor waits for running jobs, so declare it after the members that they use.
class BackgroundTask : public QObject {
 public:
  // Calls a function on the GUI thread, unless a newer job has started by then.
  using Reply = std::function<void(std::function<void()>)>;
  using Job = std::function<void(const std::stop_token& stop, const Reply& reply)>;

  BackgroundTask();
  ~BackgroundTask() override;

  void start(Job job);  // the job may end by throwing Cancelled
  // Asks the job to stop. Its replies still arrive.
  void request_stop() { stop_.request_stop(); }
  // Asks the job to stop, and drops its replies.
  void abandon();

 private:
  QThreadPool* threads_;
  std::stop_source stop_;
  int generation_ = 0;
};

// Runs background jobs that own all the data that they use. Neither the next job nor a closing widget waits
// for a stale job, which unresponsive storage may block for a long time. Only the program's exit waits.
class DetachedTask {
 public:
  DetachedTask() = default;
  DetachedTask(const DetachedTask&) = delete;
  DetachedTask& operator=(const DetachedTask&) = delete;
  ~DetachedTask() { abandon(); }

  void start(BackgroundTask::Job job);
  void abandon();

 private:
  std::shared_ptr<BackgroundTask> current_;
};

}  // namespace headrace::ui
