#include "ui/preview/sample_views.h"

#include <QHeaderView>
#include <QPainter>
#include <QStandardItemModel>
#include <QStyledItemDelegate>
#include <algorithm>

#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kCaptionHeight = 16;

// Each segment has a colour, and its tokens two shades of that in turn. Those that carry no loss are grey.
void insert_tokens(QTextCursor& cursor, const TokenRow& row) {
  bool is_odd = false;
  for (const ShownToken& token : row.tokens) {
    QTextCharFormat format;
    is_odd = !is_odd;
    const QColor tint = token.has_loss ? index_colour(std::max<int64_t>(token.segment, 1)) : theme().wire;
    format.setBackground(mix(theme().field, tint, (token.has_loss ? 0.22 : 0.08) + (is_odd ? 0.14 : 0)));
    format.setForeground(token.has_loss ? theme().text : theme().muted);
    cursor.insertText(QString(token.text).replace('\n', "↵"), format);
  }
  QTextCharFormat muted;
  muted.setForeground(theme().muted);
  const int64_t unshown = row.length - row.padding - std::ssize(row.tokens);
  if (unshown > 0) cursor.insertText(QString(" … and %1 more").arg(unshown), muted);
  if (row.padding > 0) cursor.insertText(QString(" + %1 of padding").arg(row.padding), muted);
  cursor.insertText("\n", {});
}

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

void FigureStrip::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const bool stacked = !figures.empty() && figures.front().kind != Figure::Kind::Picture;
  const double count = std::ssize(figures);
  QRectF slot(0, 0, width() / (stacked ? 1 : count), height() / (stacked ? count : 1));
  for (const Figure& figure : figures) {
    paint_figure(painter, slot.adjusted(0, 0, -8, -24), figure, overlays);
    painter.setPen(theme().muted);
    painter.drawText(slot.adjusted(0, 0, -8, -4), Qt::AlignBottom | Qt::AlignHCenter,
                     figure.field + " · " + figure.detail);
    slot.translate(stacked ? 0 : slot.width(), stacked ? slot.height() : 0);
  }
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
  constexpr int kMaxCharacters = 100'000;
  clear();
  QTextCharFormat heading;
  heading.setFontWeight(QFont::Bold);
  QTextCursor cursor(document());
  cursor.beginEditBlock();
  for (const Sample& sample : samples) {
    if (cursor.position() > kMaxCharacters) break;
    if (!with_types) cursor.insertText(sample.place + "  ", heading);
    if (!sample.tokens.tokens.empty()) {
      insert_tokens(cursor, sample.tokens);
      if (!with_types && cursor.position() > kMaxCharacters / 4) break;  // colours are slow to lay out
    }
    for (const Sample::Cell& cell : sample.cells) {
      if (!with_types && !sample.tokens.tokens.empty()) break;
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

}  // namespace headrace::ui
