#pragma once

#include <QObject>
#include <functional>
#include <stop_token>

class QThreadPool;

namespace headrace::ui {

// Runs jobs off the GUI thread. Only the latest job counts: replies from an older one are dropped. The
// destructor waits for running jobs, so declare it after the members that they use.
class Background : public QObject {
 public:
  // Calls a function on the GUI thread, unless a newer job has started by then.
  using Reply = std::function<void(std::function<void()>)>;
  using Job = std::function<void(const std::stop_token& stop, const Reply& reply)>;

  Background();
  ~Background() override;

  void start(Job job);
  // Asks the job to stop. Its replies still arrive.
  void request_stop() { stop_.request_stop(); }
  // Asks the job to stop, and drops its replies.
  void abandon();

 private:
  QThreadPool* threads_;
  std::stop_source stop_;
  int generation_ = 0;
};

}  // namespace headrace::ui
