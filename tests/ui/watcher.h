#pragma once

#include "tests/ui/user.h"
#include "ui/run/run_panel.h"
#include "ui/run/track_page.h"
#include "ui/timeline/timeline_view.h"

namespace headrace::ui {

// A user who looks at runs. Events go to the window, which finds their widget as it does a person's.
class Watcher : public User {
 public:
  enum Node { kFiles, kAugment, kAhead, kTrain };

  using User::User;

  // Opens the trace of a made-up run, whose every figure is known. It takes 10 s, times `pace`, over two
  // epochs. Element n, of 98, is read for 10 ms from n/10 s, augmented for 50 + n ms in row n % 2, and
  // trained on for 40 ms from n/10 + 0.2 s. `augment` holds 4 MiB, and is tuned at 3 s and 7 s. `ahead` holds
  // 1 MiB and 1 of 4 elements in the first epoch, and 8 MiB and 3 of 4 in the second.
  bool open_made_up_run(double pace = 1);

  RunPanel& panel() { return *find<RunPanel>(); }
  TrackPage& page() { return *find<TrackPage>(); }
  TimeAxis& axis() { return page().axis(); }
  TimeSelection& selection() { return page().selection(); }
  TimelineView& timeline() { return page().timeline(); }

  // Points in the window.
  QPoint at(const Track& track, double seconds);
  QPoint at(double seconds, int lane, int row = 0);
  QPoint in_window(const QWidget& widget, QPointF point) { return widget.mapTo(&window, point).toPoint(); }
  // The time that one column of pixels stands for.
  double pixel();

  void point_at(QPoint point);
  void click_at(QPoint point);
  void drag_in_window(QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {});
  void turn_wheel(QPoint point, int notches, Qt::KeyboardModifiers modifiers = {});
  void key(Qt::Key key, Qt::KeyboardModifiers modifiers = {});
  void click_tool(const QString& text);

  // Once they have been worked out: the text beside the tracks, and then each row with | between its cells.
  std::string details();
  static std::string tooltip();
};

std::string rows_of(const QWidget& table_or_parent);

}  // namespace headrace::ui
