#include "ui/data/sample_browser.h"

#include <QHeaderView>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QScrollBar>
#include <QSlider>
#include <QSplitter>
#include <QStyledItemDelegate>
#include <QTabBar>
#include <QTableView>
#include <algorithm>

#include "core/text.h"
#include "ui/data/trail_window.h"
#include "ui/document/design.h"
#include "ui/editing/commands.h"
#include "ui/preview/sample_views.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kCaptionHeight = 34;
constexpr int kRowHeight = 24;
constexpr int64_t kMostExcludedByHand = 10'000;

// The end of a path says most.
QString short_origin(const QString& origin) { return origin.section('/', -2); }

class CellPainter : public QStyledItemDelegate {
 public:
  CellPainter(const SampleModel& model, QObject* parent) : QStyledItemDelegate(parent), model_(model) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    if (model_.grid_columns() == 0) return QStyledItemDelegate::paint(painter, option, index);
    if (model_.number_of(index) >= model_.rows().count) return;
    if (option.state.testFlag(QStyle::State_Selected))
      painter->fillRect(option.rect, mix(theme().panel, theme().accent, 0.35));
    const QRect cell = option.rect.adjusted(4, 4, -4, -2);
    const QRect area = cell.adjusted(0, 0, 0, -kCaptionHeight);
    painter->fillRect(area, theme().canvas);
    const Sample* sample = model_.sample(model_.number_of(index));
    if (!sample) return;
    painter->setFont(text_font(12));
    painter->setPen(theme().error);
    if (sample->figures.empty()) {
      painter->drawText(area.adjusted(6, 6, -6, -6), Qt::AlignCenter | Qt::TextWordWrap, "cannot be decoded");
    } else {
      paint_figure(*painter, area, sample->figures.front(), true);
    }
    const auto write = [&](const QString& text, int line, Qt::TextElideMode mode) {
      painter->drawText(QRect(cell.left(), area.bottom() + 3 + 16 * line, cell.width(), 16), Qt::AlignCenter,
                        painter->fontMetrics().elidedText(text, mode, cell.width()));
    };
    painter->setPen(theme().text);
    write(sample->caption, 0, Qt::ElideRight);
    painter->setPen(theme().muted);
    painter->setFont(text_font(11));
    write(sample->origin.section('/', -3), 1, Qt::ElideLeft);
  }

 private:
  const SampleModel& model_;
};

}  // namespace

SampleBrowser::SampleBrowser(Design& design)
    : design_(design),
      tabs_(make_tab_bar("browser views", "Pictures or a table")),
      size_(new QSlider(Qt::Horizontal)),
      message_(make_paragraph({}, "muted")),
      view_(new QTableView),
      origin_(make_paragraph({}, "strong")),
      figures_(new FigureStrip),
      fields_(new SampleText),
      follow_(new QPushButton("Follow through the nodes")),
      exclude_(new QPushButton("Exclude")) {
  for (const char* name : {"Pictures", "Table"}) tabs_->addTab(name);
  size_->setRange(96, SampleModel::kLongestSide);
  size_->setValue(190);
  size_->setFixedWidth(110);
  size_->setAccessibleName("Size of the pictures");
  size_->setToolTip("Size of the pictures");
  message_->setObjectName("browser message");
  view_->setObjectName("samples");
  view_->setAccessibleName("Samples");
  view_->setModel(&model_);
  view_->setItemDelegate(new CellPainter(model_, view_));
  view_->setFrameShape(QFrame::NoFrame);
  view_->setShowGrid(false);
  view_->setWordWrap(false);
  view_->setTabKeyNavigation(false);
  view_->setFont(text_font(12));
  view_->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
  view_->setVerticalScrollBarPolicy(
      Qt::ScrollBarAlwaysOn);  // or the cells and the bar would resize each other
  view_->verticalHeader()->hide();
  view_->horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
  view_->horizontalHeader()->setHighlightSections(false);
  view_->horizontalHeader()->setResizeContentsPrecision(0);
  view_->viewport()->installEventFilter(this);

  auto* samples = new QWidget;
  make_column(samples, {QMargins(), 4},
              {make_row(nullptr, {QMargins(0, 0, 12, 0), 12}, {tabs_, {message_, 1}, size_}), {view_, 1}});
  auto* parts = new QSplitter;
  parts->setHandleWidth(1);
  parts->addWidget(samples);
  parts->addWidget(make_details());
  parts->setStretchFactor(0, 1);
  parts->setSizes({900, 360});
  make_column(this, {QMargins()}, {parts});

  // A click on a heading would otherwise select its whole column.
  disconnect(view_->horizontalHeader(), &QHeaderView::sectionPressed, view_, nullptr);
  connect(view_->horizontalHeader(), &QHeaderView::sectionClicked, this,
          [this](int section) { emit field_clicked(model_.fields().value(section - 1)); });
  connect(tabs_, &QTabBar::tabBarClicked, this, [this] { has_chosen_view_ = true; });
  connect(tabs_, &QTabBar::currentChanged, this, &SampleBrowser::fit);
  connect(size_, &QSlider::valueChanged, this, &SampleBrowser::fit);
  connect(view_->verticalScrollBar(), &QScrollBar::valueChanged, this, &SampleBrowser::note_what_is_in_view);
  connect(&model_, &SampleModel::rowsInserted, this, &SampleBrowser::note_what_is_in_view);
  connect(&model_, &SampleModel::page_arrived, this, &SampleBrowser::adopt_page);
  connect(
      view_->selectionModel(), &QItemSelectionModel::currentChanged, this, [this](const QModelIndex& index) {
        if (!index.isValid() || std::exchange(current_, model_.number_of(index)) == model_.number_of(index))
          return;
        current_sample_.reset();
        show_current();
      });
  connect(view_, &QAbstractItemView::activated, this, &SampleBrowser::follow_current);
  connect(follow_, &QPushButton::clicked, this, &SampleBrowser::follow_current);
  connect(exclude_, &QPushButton::clicked, this, &SampleBrowser::exclude_selection);
  show_rows({});
}

QWidget* SampleBrowser::make_details() {
  auto* details = new QWidget;
  origin_->setObjectName("sample origin");
  origin_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  origin_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  follow_->setObjectName("follow sample");
  exclude_->setObjectName("exclude selected");
  exclude_->setToolTip("Leave the selected samples out of the pipeline. The data is not touched.");
  make_column(details, {QMargins(12, 6, 8, 8), 6},
              {origin_, {figures_, 3}, {fields_, 2}, make_row(nullptr, {}, {{follow_, 1}, exclude_})});
  return details;
}

void SampleBrowser::show_rows(SampleRows rows) {
  current_ = -1;
  current_sample_.reset();
  model_.set_rows(std::move(rows));
  view_->scrollToTop();
  show_current();
}

void SampleBrowser::say(const QString& text, const char* role) {
  show_note(*message_, text, role);
  message_->show();  // it holds the controls apart
}

void SampleBrowser::set_moment(std::optional<Rank> rank, int64_t epoch, std::optional<uint64_t> seed) {
  rank_ = rank;
  epoch_ = epoch;
  seed_ = seed;
}

bool SampleBrowser::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::Resize)
    QMetaObject::invokeMethod(this, &SampleBrowser::fit, Qt::QueuedConnection);
  return QWidget::eventFilter(watched, event);
}

void SampleBrowser::adopt_page(const std::vector<Sample>& samples, bool is_first) {
  if (is_first) {
    const bool has_figures =
        std::ranges::any_of(samples, [](const Sample& sample) { return !sample.figures.empty(); });
    if (!has_figures || !has_chosen_view_) tabs_->setCurrentIndex(has_figures ? 0 : 1);
    current_ = 0;
    fit();
  }
  if (!current_sample_) show_current();
}

void SampleBrowser::fit() {
  const bool is_grid = tabs_->currentIndex() == 0;
  const int64_t top = model_.number_of(view_->indexAt({0, 0}));
  const int width = view_->viewport()->width();
  const int columns = is_grid ? std::max(1, width / size_->value()) : 0;
  const bool changes = columns != model_.grid_columns();
  size_->setVisible(is_grid);
  model_.set_grid_columns(columns);
  QHeaderView& header = *view_->horizontalHeader();
  header.setVisible(!is_grid);
  header.setStretchLastSection(!is_grid);
  header.setMaximumSectionSize(is_grid ? 2 * SampleModel::kLongestSide : 420);
  view_->setAlternatingRowColors(!is_grid);
  view_->setSelectionBehavior(is_grid ? QAbstractItemView::SelectItems : QAbstractItemView::SelectRows);
  view_->verticalHeader()->setDefaultSectionSize(
      is_grid ? std::min(width / columns, SampleModel::kLongestSide) * 7 / 8 + kCaptionHeight : kRowHeight);
  for (int column = 0; column < columns; ++column) header.resizeSection(column, width / columns);
  if (!is_grid) {
    view_->resizeColumnsToContents();
    header.resizeSection(0, view_->fontMetrics().horizontalAdvance("5,000,000") + 16);
  }
  if (current_ >= 0 && !view_->currentIndex().isValid()) view_->setCurrentIndex(model_.index_of(current_));
  if (changes) view_->scrollTo(model_.index_of(top), QAbstractItemView::PositionAtTop);
  note_what_is_in_view();
}

void SampleBrowser::note_what_is_in_view() {
  const int64_t each = std::max(1, model_.grid_columns());
  const int64_t first = std::max(0, view_->rowAt(0)) * each;
  model_.want(
      first,
      first + (view_->viewport()->height() / view_->verticalHeader()->defaultSectionSize() + 1) * each);
}

void SampleBrowser::show_current() {
  if (const Sample* made = model_.sample(current_)) current_sample_ = *made;
  Sample sample = current_sample_.value_or(Sample());
  origin_->setText(short_origin(sample.origin));
  origin_->setToolTip(plain_tooltip(sample.origin));
  figures_->figures = sample.figures;
  figures_->setVisible(!sample.figures.empty());
  figures_->update();
  if (!sample.failure.isEmpty())
    sample.cells.insert(sample.cells.begin(), {.field = "error", .whole = sample.failure});
  if (!sample.origin.isEmpty()) sample.cells.push_back({.field = "origin", .whole = sample.origin});
  fields_->show_samples({&sample, 1}, true);
  for (QPushButton* button : {follow_, exclude_}) button->setEnabled(!sample.origin.isEmpty());
}

void SampleBrowser::follow_current() {
  if (!current_sample_ || current_sample_->origin.isEmpty()) return;
  Viewpoint view(design_, model_.rows().node_of(current_)->id);
  view.options.given_rank = rank_.value_or(Rank());
  view.epoch = epoch_;
  if (seed_) view.document.root().set("seed", Value::scalar(std::to_string(static_cast<int64_t>(*seed_))));
  delete findChild<TrailWindow*>();
  (new TrailWindow(std::move(view), current_sample_->origin, this))->show();
}

void SampleBrowser::exclude_selection() {
  std::vector<std::pair<int64_t, int64_t>> ranges;  // the first, and the count
  int64_t count = 0;
  for (const QItemSelectionRange& range : view_->selectionModel()->selection()) {
    for (int row = range.top(); row <= range.bottom() && count <= kMostExcludedByHand; ++row) {
      const int64_t first = model_.number_of(model_.index(row, range.left()));
      const int64_t end =
          std::min(model_.number_of(model_.index(row, range.right())) + 1, model_.rows().count);
      if (end > first) count += ranges.emplace_back(first, end - first).second;
    }
  }
  if (ranges.empty()) ranges.emplace_back(current_, count = 1);
  if (count > kMostExcludedByHand)
    return say(
        qstring("That is more than " + format_count(kMostExcludedByHand) + " samples. Use a filter node."),
        "error");
  excluding_.start(
      [this, ranges, rows = model_.rows()](const std::stop_token& stop, const BackgroundTask::Reply& reply) {
        Exclusions exclusions;
        const Failure failure = failure_of([&] {
          for (auto [number, size] : ranges) {
            for (const Sample& sample : rows.make(number, size, 0, stop))
              add_exclusion(exclusions, *rows.node_of(number++), sample.origin.toStdString());
          }
        });
        reply([this, exclusions, failure] {
          if (!failure.text.isEmpty()) return say(failure.text, "error");
          exclude(exclusions);
        });
      });
}

bool SampleBrowser::exclude(const Exclusions& exclusions) {
  int64_t count = 0;
  for (const auto& [node, entries] : exclusions) count += std::ssize(entries);
  if (count == 0) {
    say("These records cannot be named. Set on_error: skip on their source.", "error");
    return false;
  }
  exclude_samples(design_, exclusions);
  say(qstring("Excluded " + count_of(count, "sample") + ". Ctrl+Z brings them back."));
  return true;
}

}  // namespace headrace::ui
