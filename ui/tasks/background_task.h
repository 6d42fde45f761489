#pragma once

#include <QObject>
#include <functional>
#include <stop_token>

class QThreadPool;

namespace headrace::ui {

// Does jobs off the GUI thread, where only the latest one counts: each has a generation number, and what an
// older one sends back is dropped. Its destructor waits, so declare it after the members that jobs use.
class Background : public QObject {
 public:
  // Has a function called on the GUI thread, unless the job is stale by then.
  using Reply = std::function<void(std::function<void()>)>;
  using Job = std::function<void(const std::stop_token& stop, const Reply& reply)>;

  Background();
  ~Background() override;

  void start(Job job);
  // The job's replies still arrive.
  void request_stop() { stop_.request_stop(); }
  // They do not.
  void abandon();

 private:
  QThreadPool* threads_;
  std::stop_source stop_;
  int generation_ = 0;
};

}  // namespace headrace::ui
