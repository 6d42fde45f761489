#include "ui/preview/sample_views.h"

#include <QHeaderView>
#include <QMouseEvent>
#include <QPainter>
#include <QStandardItemModel>
#include <QStyledItemDelegate>
#include <algorithm>

#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kCaptionHeight = 16;
constexpr int kLine = 18;

}  // namespace

class PictureGrid::Painter : public QStyledItemDelegate {
 public:
  explicit Painter(PictureGrid* grid) : QStyledItemDelegate(grid), grid_(*grid) {}

  QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
    return grid_.gridSize();
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const QRect cell = option.rect.adjusted(2, 2, -2, 0);
    const QRect area = cell.adjusted(0, 0, 0, -kCaptionHeight);
    painter->fillRect(area, theme().canvas);
    painter->setFont(text_font(11));
    painter->setPen(theme().muted);
    if (const Figure* figure = grid_.figure_at(index.row())) {
      paint_figure(*painter, area, *figure, grid_.overlays_);
    } else {
      painter->drawText(area, Qt::AlignCenter | Qt::TextWordWrap, "cannot be decoded");
    }
    const bool current = option.state.testFlag(QStyle::State_HasFocus);
    painter->setPen(current ? theme().accent : theme().text);
    painter->drawText(
        cell, Qt::AlignBottom | Qt::AlignHCenter,
        painter->fontMetrics().elidedText(index.data().toString(), Qt::ElideRight, cell.width()));
    if (current) painter->drawRect(area.adjusted(-1, -1, 0, 0));
  }

 private:
  const PictureGrid& grid_;
};

PictureGrid::PictureGrid() {
  setAccessibleName("Pictures");
  setViewMode(IconMode);
  setMovement(Static);
  setResizeMode(Adjust);
  setVerticalScrollMode(ScrollPerPixel);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);  // or the cells and the bar would resize each other
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setItemDelegate(new Painter(this));
}

const Figure* PictureGrid::figure_at(int index) const {
  const std::vector<Figure>& figures = samples_->items[index].figures;
  const auto figure = std::ranges::find(figures, field_, &Figure::field);
  return figure == figures.end() ? nullptr : &*figure;
}

void PictureGrid::show_samples(SamplesPtr samples, const QString& field, bool overlays) {
  field_ = field;
  overlays_ = overlays;
  if (samples != samples_) {
    clear();
    samples_ = std::move(samples);
    for (const Sample& sample : samples_->items) {
      QStringList lines{sample.origin};
      for (const Sample::Cell& cell : sample.cells) lines << cell.field + ": " + cell.brief.left(60);
      (new QListWidgetItem(sample.caption, this))->setToolTip(plain_tooltip(lines.join('\n').trimmed()));
    }
  }
  fit_cells();
  viewport()->update();
}

void PictureGrid::fit_cells() {
  bool sound = false;
  for (int index = 0; index < count(); ++index)
    sound = sound || (figure_at(index) && figure_at(index)->kind != Figure::Kind::Picture);
  const int room = viewport()->width() - 1;
  const int width = room / std::max(1, room / (sound ? 220 : 92));
  setGridSize({width, (sound ? 56 : width) + kCaptionHeight});
}

void PictureGrid::resizeEvent(QResizeEvent* event) {
  fit_cells();
  QListWidget::resizeEvent(event);
}

SampleTable::SampleTable() {
  setAccessibleName("Table");
  setModel(new QStandardItemModel(this));
  setEditTriggers(NoEditTriggers);
  setFrameShape(NoFrame);
  setShowGrid(false);
  setWordWrap(false);
  setAlternatingRowColors(true);
  setCornerButtonEnabled(false);
  setTabKeyNavigation(false);
  setHorizontalScrollMode(ScrollPerPixel);
  setFont(text_font(12));
  horizontalHeader()->setMaximumSectionSize(260);
  horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
  horizontalHeader()->setResizeContentsPrecision(30);
  horizontalHeader()->setStretchLastSection(true);
  verticalHeader()->setDefaultSectionSize(22);
}

void SampleTable::show_samples(const Samples& samples) {
  auto& table = *static_cast<QStandardItemModel*>(model());
  table.clear();
  std::map<QString, int> columns;
  for (const Sample& sample : samples.items) {
    const int row = table.rowCount();
    table.setVerticalHeaderItem(row, new QStandardItem(sample.place));
    for (const Sample::Cell& cell : sample.cells) {
      const auto [column, is_new] = columns.emplace(cell.field, table.columnCount());
      if (is_new) {
        table.setHorizontalHeaderItem(column->second, new QStandardItem(cell.field));
        table.horizontalHeaderItem(column->second)->setToolTip(plain_tooltip(cell.type));
      }
      auto* item = new QStandardItem(cell.brief);
      item->setToolTip(plain_tooltip(cell.type + '\n' + cell.whole));
      table.setItem(row, column->second, item);
    }
  }
  resizeColumnsToContents();
}

SampleText::SampleText() {
  setAccessibleName("Text");
  setReadOnly(true);
  setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
}

void SampleText::show_samples(std::span<const Sample> samples, bool with_types) {
  constexpr int kMostCharacters = 100'000;
  clear();
  QTextCharFormat heading;
  heading.setFontWeight(QFont::Bold);
  QTextCursor cursor(document());
  cursor.beginEditBlock();
  for (const Sample& sample : samples) {
    if (cursor.position() > kMostCharacters) break;
    if (!with_types) cursor.insertText(sample.place + "  ", heading);
    for (const Sample::Cell& cell : sample.cells) {
      if (with_types || sample.cells.size() > 1) cursor.insertText(cell.field + "  ", heading);
      const bool add_type = with_types && !cell.whole.startsWith(cell.type + ' ');
      cursor.insertText(
          (add_type ? cell.type + (cell.whole.size() > 40 ? "\n" : "  ") : "") + cell.whole + '\n', {});
    }
    cursor.insertText("\n", {});
  }
  cursor.endEditBlock();
  moveCursor(QTextCursor::Start);
}

HistogramView::HistogramView() {
  setAccessibleName("Histogram");
  setMouseTracking(true);
}

void HistogramView::show_histogram(Histogram histogram) {
  histogram_ = std::move(histogram);
  hovered_.reset();
  QStringList words{histogram_.summary};
  for (const Histogram::Bar& bar : histogram_.bars) words << bar.label + ": " + QString::number(bar.count);
  setAccessibleDescription(words.join("; "));
  update();
}

// Named values lie in rows, where their names fit; ranges stand side by side on an axis.
QRectF HistogramView::slot_of(size_t bar) const {
  const QRectF plot = QRectF(rect()).adjusted(2, kLine + 4, -10, -4);
  const double bars = std::ssize(histogram_.bars);
  if (histogram_.low.isEmpty()) {
    const double height = std::min(22.0, plot.height() / bars);
    return {plot.left(), plot.top() + bar * height, plot.width(), height};
  }
  return {plot.left() + bar * plot.width() / bars, plot.top(), plot.width() / bars, plot.height() - kLine};
}

void HistogramView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setFont(text_font(11));
  const auto write = [&painter](const QRectF& area, Qt::Alignment side, const QColor& colour,
                                const QString& text) {
    painter.setPen(colour);
    painter.drawText(area, Qt::AlignVCenter | Qt::TextDontClip | side,
                     painter.fontMetrics().elidedText(text, Qt::ElideRight, area.width()));
  };
  const std::vector<Histogram::Bar>& bars = histogram_.bars;
  write(
      QRectF(2, 0, width() - 4, kLine), Qt::AlignLeft, theme().muted,
      hovered_ ? bars[*hovered_].label + ": " + QString::number(bars[*hovered_].count) : histogram_.summary);
  if (bars.empty()) return;
  const double most = std::ranges::max(bars, {}, &Histogram::Bar::count).count;
  for (size_t index = 0; index < bars.size(); ++index) {
    const QRectF slot = slot_of(index);
    const double share = bars[index].count / most;
    const QColor colour = index == hovered_ ? theme().text : theme().accent;
    if (histogram_.low.isEmpty()) {
      const double names = slot.width() * 0.3;
      const QRectF bar(slot.left() + names + 6, slot.top() + 2, (slot.width() - names - 54) * share,
                       slot.height() - 4);
      write({slot.topLeft(), QSizeF(names, slot.height())}, Qt::AlignRight, theme().text, bars[index].label);
      painter.fillRect(bar, colour);
      write({bar.right() + 5, slot.top(), 48, slot.height()}, Qt::AlignLeft, theme().muted,
            QString::number(bars[index].count));
    } else if (share > 0) {
      const double height = std::max(1.0, slot.height() * share);
      painter.fillRect(QRectF(slot.left(), slot.bottom() - height, slot.width() - 1, height), colour);
    }
  }
  if (histogram_.low.isEmpty()) return;
  const QRectF axis(slot_of(0).bottomLeft(), slot_of(bars.size() - 1).bottomRight() + QPointF(0, kLine));
  painter.fillRect(QRectF(axis.topLeft(), QSizeF(axis.width(), 1)), theme().wire);
  write(axis, Qt::AlignLeft, theme().muted, histogram_.low);
  write(axis, Qt::AlignRight, theme().muted, histogram_.high);
}

void HistogramView::mouseMoveEvent(QMouseEvent* event) {
  hovered_.reset();
  for (size_t index = 0; index < histogram_.bars.size(); ++index) {
    if (slot_of(index).contains(event->position())) hovered_ = index;
  }
  update();
}

void HistogramView::leaveEvent(QEvent* /*event*/) {
  hovered_.reset();
  update();
}

}  // namespace headrace::ui
