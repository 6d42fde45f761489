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

// New, Open, Save and recovery, with the questions that protect unsaved work. A function that returns false
// was cancelled, or has told the user why it failed.
class DesignFiles : public QObject {
  Q_OBJECT

 public:
  // `offer` shows recovered work, and `conflict` shows that another program changed the file.
  DesignFiles(Design& design, Banner& offer, Banner& conflict, QWidget* window);

  bool may_replace();
  void create();
  // Empty if the user cancels.
  QString choose_file();
  // Opens the pipeline of a recorded run: its file if that is unchanged, and otherwise an untitled copy.
  bool open_copy(const PipelineCopy& pipeline);
  bool open(const QString& path) { return may_replace() && load(path); }
  bool load(const QString& path);
  void open_example(const Example& example);
  bool save();
  bool save_as();
  bool close();
  // Reloads the file if another program changed it. If there are unsaved changes here, it asks first.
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
  QDateTime synced_at_;  // the file's time when it was last loaded or saved
  Recovery recovery_;
  std::optional<Recovery::Orphan> orphan_;
};

}  // namespace headrace::ui
