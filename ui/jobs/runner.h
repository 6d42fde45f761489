#pragma once

#include <QObject>
#include <QStringList>
#include <memory>

#include "pipeline/check.h"
#include "profile/report.h"
#include "ui/jobs/background_task.h"

class QTimer;

namespace headrace {
class Profile;
struct PipelineCopy;
struct WatchedJob;
}  // namespace headrace

namespace headrace::ui {

// Runs a copy of a document on another thread, and takes the snapshots that the views draw.
class Runner : public QObject {
  Q_OBJECT

 public:
  enum class State { Idle, Running, Stopping, Done, Stopped, Failed, Refused };

  explicit Runner(const Catalogue& catalogue);

  void start(const Document& document, CheckOptions options);
  // Shows a finished run in place of its own.
  void show(std::shared_ptr<const Profile> profile);
  // Follows a run in another process. stop() then only stops watching it.
  void watch(const WatchedJob& job);
  enum class Origin { Here, Recorded, Watched };
  Origin origin() const { return origin_; }
  // "eager" or "no optimisation", for a run of its own with those options.
  const QString& mode() const { return mode_; }
  void stop();
  // Stops, and forgets the run.
  void clear();

  State state() const { return state_; }
  bool busy() const { return state_ == State::Running || state_ == State::Stopping; }
  const Problem& problem() const { return problem_; }  // when Failed or Refused

  // Whether the run is of the design as it stands.
  bool current() const { return current_; }
  void set_current(bool current);
  // Whether its bottleneck says anything about that design.
  bool has_verdict() const { return current_ && state_ != State::Failed; }

  // Null and empty until the pipeline has passed its check.
  const Profile* profile() const { return profile_.get(); }
  std::shared_ptr<const Profile> shared_profile() const { return profile_; }
  const Report& report() const { return report_; }

 signals:
  void state_changed();
  void updated();
  void printed(const QStringList& lines);
  // A watched job has sent its pipeline.
  void attached(const headrace::PipelineCopy& pipeline);

 private:
  class PrintBuffer;

  void work(const Document& document, const CheckOptions& options, const std::stop_token& stop,
            const BackgroundTask::Reply& reply);
  void begin(Origin origin);
  void end(State state, const Problem& problem);
  void take_snapshot();
  void set_state(State state);

  const Catalogue& catalogue_;
  QTimer* tick_;
  double cpu_at_last_tick_ = 0;
  State state_ = State::Idle;
  Origin origin_ = Origin::Here;
  QString mode_;
  bool current_ = false;
  Problem problem_;
  std::shared_ptr<const Profile> profile_;
  std::shared_ptr<PrintBuffer> print_buffer_;
  Report report_;
  BackgroundTask background_;
};

}  // namespace headrace::ui
