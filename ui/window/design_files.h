#pragma once

#include <QObject>

#include "ui/document/recovery.h"

class QFileSystemWatcher;

namespace headrace {
struct PipelineCopy;
}

namespace headrace::ui {

class Banner;
struct Example;

// New, Open, Save and recovery, with the questions that keep unsaved work from being lost. What returns
// false was cancelled, or has told the user why it failed.
class DesignFiles : public QObject {
  Q_OBJECT

 public:
  // `offer` is where work from a window that died is offered back, and `conflict` where another program's
  // changes are.
  DesignFiles(Design& design, Banner& offer, Banner& conflict, QWidget* window);

  bool may_replace();
  void create();
  // Empty if the user cancels.
  QString choose_file();
  // The pipeline that a recorded run was made from: its file if that is unchanged, and else an untitled copy.
  bool open_copy(const PipelineCopy& pipeline);
  bool open(const QString& path) { return may_replace() && load(path); }
  bool load(const QString& path);
  void open_example(const Example& example);
  bool save();
  bool save_as();
  bool close();
  // Takes up what another program wrote to the file; or, if there are unsaved changes here, asks.
  void reload_if_changed();

  static QStringList recent_files();
  static void remember(const QString& path);

 private:
  void reload();
  void watch_file();
  QDateTime file_time() const;
  bool changed_on_disk() const;
  bool save_to(const QString& path);
  QString starting_folder() const;
  void offer_next_orphan();

  Design& design_;
  Banner& offer_;
  Banner& conflict_;
  QFileSystemWatcher* watcher_;
  QWidget* window_;
  QDateTime in_step_at_;  // when the file last held what this design started from
  Recovery recovery_;
  std::optional<Recovery::Orphan> orphan_;
};

}  // namespace headrace::ui
