#pragma once

#include <QObject>

#include "ui/document/recovery.h"

namespace headrace::ui {

class Banner;
struct Example;

// New, Open, Save and recovery, with the questions that keep unsaved work from being lost. What returns
// false was cancelled, or has told the user why it failed.
class DesignFiles : public QObject {
  Q_OBJECT

 public:
  // `offer` is where work from a window that died is offered back.
  DesignFiles(Design& design, Banner& offer, QWidget* window);

  void create();
  void choose_and_open();
  bool open(const QString& path);
  void open_example(const Example& example);
  bool save();
  bool save_as();
  bool close();
  // Takes up what another program wrote to the file, unless there are unsaved changes here.
  void reload_if_changed();

  static QStringList recent_files();

 private:
  bool may_replace();
  bool changed_on_disk() const;
  bool load(const QString& path);
  bool save_to(const QString& path);
  QString starting_folder() const;
  void offer_next_orphan();

  Design& design_;
  Banner& offer_;
  QWidget* window_;
  QDateTime in_step_at_;  // when the file last held what this design started from
  Recovery recovery_;
  std::optional<Recovery::Orphan> orphan_;
};

}  // namespace headrace::ui
