#include "ui/window/example_gallery.h"

#include <QPainter>
#include <QPainterPath>
#include <QStyledItemDelegate>
#include <algorithm>

#include "pipeline/edits.h"
#include "ui/document/examples.h"
#include "ui/style/icons.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int kNarrowestTile = 196;
constexpr int kTileHeight = 124;
constexpr int kCaptionHeight = 38;

// A graph with a column for each step along it.
struct Sketch {
  struct Node {
    QString icon;
    NodeFamily family = NodeFamily::Source;
    QPoint cell;
  };

  std::map<std::string, Node> nodes;
  std::vector<Wire> wires;
  QSize cells;
};

Sketch sketch_of(const Document& document, const Catalogue& catalogue) {
  Sketch sketch{.wires = wires_of(document, catalogue)};
  const std::vector<std::string> ids = document.node_ids();
  std::map<std::string, int> columns;
  for (size_t round = 0; round < ids.size(); ++round) {
    for (const Wire& wire : sketch.wires)
      columns[wire.to] = std::max(columns[wire.to], columns[wire.from] + 1);
  }
  std::map<int, int> rows;
  for (const std::string& id : ids) {
    const NodeDescriptor& descriptor = *catalogue.find(document.type_of(id));
    const QPoint cell(columns[id], rows[columns[id]]++);
    sketch.nodes[id] = {qstring(descriptor.type), descriptor.family(), cell};
    sketch.cells = sketch.cells.expandedTo({cell.x() + 1, cell.y() + 1});
  }
  return sketch;
}

void paint_sketch(QPainter& painter, const QRectF& area, const Sketch& sketch) {
  const double pitch =
      std::min({44.0, area.width() / sketch.cells.width(), 1.15 * area.height() / sketch.cells.height()});
  const double side = pitch * 0.7;
  const auto centre_of = [&](const std::string& id) {
    const QPointF cell =
        sketch.nodes.at(id).cell - QPointF(sketch.cells.width() - 1, sketch.cells.height() - 1) / 2;
    return area.center() + QPointF(cell.x() * pitch, cell.y() * pitch * 0.85);
  };
  for (const Wire& wire : sketch.wires) {
    const QPointF from = centre_of(wire.from) + QPointF(side / 2, 0);
    const QPointF to = centre_of(wire.to) - QPointF(side / 2, 0);
    QPainterPath path(from);
    path.cubicTo({to.x(), from.y()}, {from.x(), to.y()}, to);
    painter.strokePath(path, QPen(theme().wire, 1.5));
  }
  for (const auto& [id, node] : sketch.nodes)
    paint_tile(painter, {centre_of(id) - QPointF(side, side) / 2, QSizeF(side, side)}, node.icon,
               family_colour(node.family));
}

class Tiles : public QStyledItemDelegate {
 public:
  explicit Tiles(QListWidget* list) : QStyledItemDelegate(list), list_(*list) {}

  // A heading takes a whole row, and the tiles share theirs out.
  QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& index) const override {
    const int room = list_.viewport()->width() - 2;
    if (!index.data(Qt::UserRole).isValid()) return {room, 34};
    return {room / std::max(1, room / kNarrowestTile), kTileHeight};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const QVariant place = index.data(Qt::UserRole);
    painter->save();
    painter->setRenderHint(QPainter::Antialiasing);
    const QRectF tile = QRectF(option.rect).adjusted(4.5, 4.5, -4.5, -4.5);
    if (place.isValid()) {
      const bool lit = option.state.testAnyFlags(QStyle::State_MouseOver | QStyle::State_HasFocus);
      painter->setPen(lit ? theme().accent : theme().line);
      painter->setBrush(theme().card);
      painter->drawRoundedRect(tile, 8, 8);
      paint_sketch(*painter, tile.adjusted(8, 8, -8, -kCaptionHeight), sketches[place.toInt()]);
    }
    painter->setFont(place.isValid() ? text_font(12) : text_font(11, true));
    painter->setPen(place.isValid() ? theme().text : theme().muted);
    painter->drawText(place.isValid() ? tile.adjusted(8, tile.height() - kCaptionHeight, -8, -2) : tile,
                      place.isValid() ? Qt::AlignCenter | Qt::TextWordWrap : Qt::AlignBottom,
                      index.data().toString());
    painter->restore();
  }

  std::vector<Sketch> sketches;

 private:
  const QListWidget& list_;
};

}  // namespace

ExampleGallery::ExampleGallery() {
  setViewMode(IconMode);
  setMovement(Static);
  setResizeMode(Adjust);
  setMouseTracking(true);
  setVerticalScrollMode(ScrollPerPixel);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);  // or the tiles and the bar would resize each other
  setItemDelegate(new Tiles(this));
}

void ExampleGallery::show_examples(const std::vector<Example>& examples, const Catalogue& catalogue) {
  std::vector<Sketch>& sketches = static_cast<Tiles*>(itemDelegate())->sketches;
  QString heading;
  for (const Example& example : examples) {
    if (std::exchange(heading, example.heading) != example.heading)
      (new QListWidgetItem(heading.toUpper(), this))->setFlags(Qt::NoItemFlags);
    (new QListWidgetItem(example.title, this))->setData(Qt::UserRole, static_cast<int>(sketches.size()));
    sketches.push_back(sketch_of(Document::parse(example.text), catalogue));
  }
}

}  // namespace headrace::ui
