#pragma once

#include <QPointer>
#include <QWidget>

#include "ui/jobs/background_task.h"
#include "ui/samples/samples.h"

class QComboBox;
class QLabel;
class QPushButton;
class QStackedWidget;
class QTabBar;
class QTimer;
class QToolButton;

namespace headrace::ui {

class HistogramView;
class PictureGrid;
class Runner;
class SampleTable;
class SampleText;
class SampleWindow;

// Shows the elements of the selected node, or else of the output. It computes nothing while it is hidden, and
// during a run only when asked. Samples that an edit has made stale are faded until they are replaced.
class Preview : public QWidget {
  Q_OBJECT

 public:
  Preview(Design& design, const Runner& runner);

  // Its title and page controls, which a dock may take for its title bar.
  QWidget* header() const { return header_; }
  bool up_to_date() const { return up_to_date_; }
  const Samples& samples() const { return *samples_; }

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  void lay_out();
  void follow_selection();
  void refresh(bool even_during_a_run = false);
  void turn_page(bool forwards);
  void show_samples(SamplesPtr samples);
  void show_message(const QString& text, const char* role);
  void show_failure(const Failure& failure);
  void offer(const QString& text, std::function<void()> accept);
  void set_up_to_date(bool up_to_date);
  void choose_view(View view);
  void show_view();
  void enlarge(int index);

  Design& design_;
  const Runner& runner_;
  std::string node_;
  int64_t epoch_ = 0;
  std::vector<int64_t> page_starts_{0};  // of the pages up to this one
  SamplesPtr samples_ = std::make_shared<Samples>();
  bool up_to_date_ = true;
  std::optional<View> chosen_view_;  // by the user, for this node

  QWidget* header_ = nullptr;
  QLabel* title_;
  QLabel* range_;
  QLabel* message_;
  QLabel* extent_;  // how much of the data the view shows
  QToolButton* back_;
  QToolButton* forward_;
  QToolButton* again_;
  QToolButton* overlays_;
  QPushButton* offer_;
  std::function<void()> accept_offer_;
  QTabBar* tabs_;
  QComboBox* fields_;
  QStackedWidget* views_;
  PictureGrid* grid_;
  SampleTable* table_;
  SampleText* text_;
  HistogramView* histogram_;
  QPointer<SampleWindow> window_;
  QTimer* pause_;
  DetachedTask task_;
};

}  // namespace headrace::ui
