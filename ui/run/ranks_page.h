#pragma once

#include <QTimer>
#include <QWidget>

#include "recording/watching.h"

class QBoxLayout;
class QLabel;

namespace headrace::ui {

class Design;
class Runner;

// All the ranks of a job on one time axis, with the straggler named. It watches the others when the window
// watches one.
class RanksPage : public QWidget {
  Q_OBJECT

 public:
  static constexpr size_t kMostRanks = 256;

  RanksPage(Design& design, const Runner& runner);
  ~RanksPage() override;

  // Shows finished runs, such as each rank's trace.
  void show_recordings(const std::vector<std::shared_ptr<const Profile>>& profiles);

 signals:
  // The rank is to be shown in full: by watching its job, if that has a socket, or else from its profile.
  void chosen(const headrace::WatchedJob& job, const std::shared_ptr<const headrace::Profile>& profile);
  void count_changed(int ranks);

 private:
  struct Member;
  class Lanes;

  Member& add_member(const WatchedJob& job);
  void find_jobs();
  void clear();
  void refresh();

  Design& design_;
  const Runner& runner_;
  PipelineCopy watched_;
  std::vector<std::unique_ptr<Member>> members_;
  std::vector<const Member*> shown_;  // by rank
  QLabel* verdict_;
  QBoxLayout* layout_;
  QWidget* tracks_ = nullptr;
  Lanes* lanes_ = nullptr;
  QTimer search_;
};

}  // namespace headrace::ui
