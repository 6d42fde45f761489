#include "ui/preview/preview.h"

#include <QComboBox>
#include <QGraphicsOpacityEffect>
#include <QGuiApplication>
#include <QLabel>
#include <QPushButton>
#include <QStackedWidget>
#include <QTabBar>
#include <QTimer>
#include <algorithm>

#include "core/text.h"
#include "ui/charts/histogram_view.h"
#include "ui/document/design.h"
#include "ui/jobs/runner.h"
#include "ui/preview/sample_views.h"
#include "ui/preview/sample_window.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int kPauseAfterEditMs = 400;
constexpr int kLongestMessage = 300;
constexpr double kStaleOpacity = 0.35;

QStringList figure_fields(const Samples& samples) {
  QStringList fields;
  for (const Sample& sample : samples.items) {
    for (const Figure& figure : sample.figures) fields << figure.field;
  }
  fields.removeDuplicates();
  return fields;
}

QString range_text(const Samples& samples, int64_t first, int64_t epoch) {
  QString text = qstring(format_count(first + 1));
  if (samples.elements > 1) text += "–" + qstring(format_count(first + samples.elements));
  if (samples.batched) text.prepend(samples.elements > 1 ? "batches " : "batch ");
  return epoch == 0 ? text : text + ", epoch " + QString::number(epoch + 1);
}

}  // namespace

Preview::Preview(Design& design, const Runner& runner)
    : design_(design),
      runner_(runner),
      title_(make_label("Preview", "strong")),
      range_(make_label({}, "muted")),
      message_(make_paragraph({}, "muted")),
      extent_(make_paragraph({}, "help")),
      back_(make_tool_button("←", "previous elements", "The elements before these")),
      forward_(make_tool_button("→", "next elements", "The next elements")),
      again_(make_tool_button("↻", "draw again", "Draw again, as the next epoch would")),
      overlays_(make_tool_button("Overlay", "overlays", "Lay masks, boxes and keypoints over the pictures")),
      offer_(new QPushButton),
      tabs_(make_tab_bar("preview views", "Kind of preview")),
      fields_(new QComboBox),
      views_(new QStackedWidget),
      grid_(new PictureGrid),
      table_(new SampleTable),
      text_(new SampleText),
      histogram_(new HistogramView),
      pause_(new QTimer(this)) {
  lay_out();
  pause_->setSingleShot(true);
  connect(pause_, &QTimer::timeout, this, [this] { refresh(); });
  connect(&design, &Design::selection_changed, this, [this] {
    follow_selection();
    if (!up_to_date_) refresh();
  });
  connect(&design, &Design::replaced, this, [this] { node_.clear(); });
  connect(&design, &Design::meaning_changed, this, [this] {
    task_.abandon();
    set_up_to_date(false);
    pause_->start(node_.empty() ? 0 : kPauseAfterEditMs);  // nobody is typing in a file that has just opened
    follow_selection();
  });
  // A missing file may have been made, or a Python module edited, in another program.
  connect(qApp, &QGuiApplication::applicationStateChanged, this, [this](Qt::ApplicationState state) {
    const bool may_differ = !samples_->failure.text.isEmpty() || design_.python_allowed();
    if (state == Qt::ApplicationActive && may_differ && up_to_date_ && !runner_.busy()) refresh();
  });
  connect(&runner, &Runner::state_changed, this, [this] {
    if (!up_to_date_) refresh();
  });

  connect(back_, &QToolButton::clicked, this, [this] { turn_page(false); });
  connect(forward_, &QToolButton::clicked, this, [this] { turn_page(true); });
  connect(again_, &QToolButton::clicked, this, [this] {
    epoch_ += samples_->items.empty() ? 0 : 1;
    refresh(true);
  });
  connect(offer_, &QPushButton::clicked, this, [this] {
    const auto accept = accept_offer_;  // which may replace the offer
    accept();
  });
  connect(tabs_, &QTabBar::currentChanged, this, [this](int tab) {
    chosen_view_ = static_cast<View>(tab);
    choose_view(*chosen_view_);
  });
  connect(fields_, &QComboBox::activated, this, &Preview::show_view);
  connect(overlays_, &QToolButton::toggled, this, &Preview::show_view);
  for (QAbstractItemView* view : std::initializer_list<QAbstractItemView*>{grid_, table_})
    connect(view, &QAbstractItemView::activated, this, [this](const QModelIndex& at) { enlarge(at.row()); });
  connect(grid_, &QAbstractItemView::clicked, this, [this](const QModelIndex& at) { enlarge(at.row()); });
  show_samples(samples_);
  follow_selection();
}

void Preview::lay_out() {
  setAccessibleName("Preview");
  title_->setMinimumWidth(1);
  range_->setMinimumWidth(1);
  extent_->setObjectName("preview extent");
  message_->setContentsMargins(0, 0, 10, 0);
  message_->setObjectName("preview message");
  message_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  offer_->setObjectName("preview offer");
  overlays_->setCheckable(true);
  overlays_->setChecked(true);
  fields_->setObjectName("preview field");
  fields_->setAccessibleName("Field to show");
  fields_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  for (const char* name : {"Pictures", "Table", "Text", "Histogram"}) tabs_->addTab(name);
  for (QWidget* view : std::initializer_list<QWidget*>{grid_, table_, text_, histogram_})
    views_->addWidget(view);
  views_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);

  const auto row = [](std::initializer_list<QWidget*> left, std::initializer_list<QWidget*> right) {
    auto* box = make_row(nullptr, {QMargins(0, 0, 6, 0), 2}, {});
    for (QWidget* widget : left) box->addWidget(widget, widget->inherits("QLabel") ? 0 : 1000);
    box->addStretch(1);
    for (QWidget* widget : right) box->addWidget(widget);
    return box;
  };
  header_ = new QWidget;
  header_->setLayout(row({title_}, {back_, forward_, again_}));
  header_->layout()->setContentsMargins(12, 0, 0, 0);
  make_column(this, {QMargins(12, 0, 2, 0), 3},
              {header_,
               row({tabs_}, {range_}),
               row({fields_}, {overlays_}),
               extent_,
               message_,
               {offer_, 0, Qt::AlignLeft},
               {views_, 1000},
               spacer(1)});
}

void Preview::showEvent(QShowEvent* /*event*/) {
  if (!up_to_date_) pause_->start(0);
}

void Preview::hideEvent(QHideEvent* /*event*/) { task_.abandon(); }

void Preview::follow_selection() {
  std::string id = design_.selected_node();
  if (id.empty()) id = output_of(design_.document(), design_.catalogue());
  if (id == node_ && !id.empty()) return;
  node_ = std::move(id);
  epoch_ = 0;
  page_starts_ = {0};
  chosen_view_.reset();
  task_.abandon();
  set_up_to_date(false);
  title_->setText(node_.empty() ? "Preview" : "Preview of " + qstring(node_));
  show_samples(std::make_shared<Samples>());
  show_message(node_.empty() ? "A node's elements show here, without a run." : "Working…", "muted");
}

void Preview::refresh(bool even_during_a_run) {
  pause_->stop();
  task_.abandon();
  set_up_to_date(node_.empty());
  if (node_.empty() || !isVisible()) return;
  if (runner_.busy() && !even_during_a_run) {
    show_message("The preview waits for the run to end, so as not to slow it.", "muted");
    return offer("Preview anyway", [this] { refresh(true); });
  }
  if (offer_->isVisible() || samples_->items.empty()) show_message("Working…", "muted");
  if (!samples_->items.empty()) range_->setText("working…");
  Viewpoint view(design_, node_);
  view.epoch = epoch_;
  view.first = page_starts_.back();
  task_.start(
      [this, view = std::move(view)](const std::stop_token& stop, const BackgroundTask::Reply& reply) {
        reply([this, samples = std::make_shared<const Samples>(take_samples(view, stop))] {
          set_up_to_date(true);
          show_samples(samples);
        });
      });
}

void Preview::turn_page(bool forwards) {
  if (!up_to_date_) return;
  if (forwards) {
    page_starts_.push_back(page_starts_.back() + samples_->elements);
  } else {
    page_starts_.pop_back();
  }
  refresh(true);
}

void Preview::show_message(const QString& text, const char* role) {
  show_note(*message_, text.size() > kLongestMessage ? text.left(kLongestMessage) + "…" : text, role);
  message_->setToolTip(text.size() > kLongestMessage ? plain_tooltip(text) : QString());
  offer_->hide();
}

void Preview::show_failure(const Failure& failure) {
  if (design_.is_missing_value(failure.problem))
    return show_message("Its elements show here once it is set up.", "muted");
  if (failure.awaited == Failure::Consent::None) return show_message(failure.text, "error");
  const bool python = failure.awaited == Failure::Consent::Python;
  show_message(QString("The preview waits until you allow %1.\n").arg(python ? "Python" : "the network") +
                   failure.text,
               "muted");
  offer(python ? "Allow Python" : "Allow network",
        [this, python] { python ? design_.allow_python() : design_.allow_network(); });
}

void Preview::offer(const QString& text, std::function<void()> accept) {
  accept_offer_ = std::move(accept);
  offer_->setText(text);
  offer_->show();
}

void Preview::set_up_to_date(bool up_to_date) {
  up_to_date_ = up_to_date;
  auto* fading = up_to_date ? nullptr : new QGraphicsOpacityEffect;
  if (fading) fading->setOpacity(kStaleOpacity);
  views_->setGraphicsEffect(fading);
  if (window_) window_->set_stale(!up_to_date);
}

void Preview::show_samples(SamplesPtr samples) {
  samples_ = std::move(samples);
  const bool any = !samples_->items.empty();
  if (!samples_->failure.text.isEmpty()) {
    show_failure(samples_->failure);
  } else if (any || !samples_->notes.empty()) {
    show_message(samples_->notes.join('\n'), "help");
  } else {
    show_message(qstring(node_) + (page_starts_.size() > 1 ? " gives no more." : " gives nothing."), "muted");
  }
  range_->setText(any ? range_text(*samples_, page_starts_.back(), epoch_) : QString());
  back_->setEnabled(page_starts_.size() > 1);
  forward_->setEnabled(any && !samples_->ended && samples_->failure.text.isEmpty());
  for (QWidget* button : {back_, forward_, again_}) button->setVisible(!node_.empty());
  tabs_->setVisible(any);
  views_->setVisible(any);

  const bool has_figures = !figure_fields(*samples_).empty();
  const QSignalBlocker blocker(tabs_);
  tabs_->setTabVisible(static_cast<int>(View::Pictures), has_figures);
  choose_view(!chosen_view_ || (chosen_view_ == View::Pictures && !has_figures) ? samples_->best
                                                                                : *chosen_view_);
  if (window_) window_->show_samples(qstring(node_), samples_);
}

void Preview::choose_view(View view) {
  tabs_->setCurrentIndex(static_cast<int>(view));
  views_->setCurrentIndex(static_cast<int>(view));
  QStringList fields = view == View::Pictures ? figure_fields(*samples_) : QStringList();
  for (size_t i = 0; view == View::Histogram && i < samples_->histograms.size(); ++i)
    fields << samples_->histograms[i].title;
  const QString before = fields_->currentText();
  fields_->clear();
  fields_->addItems(fields);
  fields_->setCurrentIndex(std::max<int>(0, fields.indexOf(before)));
  fields_->setVisible(fields.size() > (view == View::Pictures ? 1 : 0));
  overlays_->setVisible(view == View::Pictures &&
                        std::ranges::any_of(samples_->items, [](const Sample& sample) {
                          return std::ranges::any_of(sample.figures, &Figure::has_overlays);
                        }));
  show_view();
}

void Preview::show_view() {
  show_note(*extent_, samples_->rows_note, "help");
  switch (static_cast<View>(views_->currentIndex())) {
    case View::Pictures:
      return grid_->show_samples(samples_, fields_->currentText(), overlays_->isChecked());
    case View::Table:
      return table_->show_samples(*samples_);
    case View::Text:
      return text_->show_samples(samples_->items);
    case View::Histogram:
      histogram_->show_histogram(fields_->count() > 0 ? samples_->histograms[fields_->currentIndex()]
                                                      : Histogram());
      return show_note(*extent_, histogram_->histogram().summary, "help");
  }
}

void Preview::enlarge(int index) {
  if (!window_) window_ = new SampleWindow(this);
  window_->show_samples(qstring(node_), samples_);
  window_->set_stale(!up_to_date_);
  window_->go_to(index);
  window_->show();
  window_->activateWindow();
}

}  // namespace headrace::ui
