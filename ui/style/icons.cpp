#include "ui/style/icons.h"

#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QPainterPath>
#include <QSvgRenderer>
#include <map>

namespace headrace::ui {
namespace {

constexpr double kSide = 24;  // of the drawings

QSvgRenderer& sheet_in(const QColor& colour) {
  static std::map<QRgb, QSvgRenderer> sheets;
  QSvgRenderer& sheet = sheets[colour.rgb()];
  if (QFile file(":/icons.svg"); !sheet.isValid() && file.open(QIODevice::ReadOnly))
    sheet.load(file.readAll().replace("currentColor", colour.name().toLatin1()));
  return sheet;
}

// It draws afresh each time, and so is sharp at any scale and right in either theme.
class DrawnIcon : public QIconEngine {
 public:
  using Draw = std::function<void(QPainter& painter, const QRectF& square, QIcon::Mode mode)>;

  explicit DrawnIcon(Draw draw) : draw_(std::move(draw)) {}

  QIconEngine* clone() const override { return new DrawnIcon(draw_); }

  void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override {
    const double side = std::min(rect.width(), rect.height());
    QRectF square(0, 0, side, side);
    square.moveCenter(QRectF(rect).center());
    draw_(*painter, square, mode);
  }

  QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
    QPixmap picture(size);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    paint(&painter, picture.rect(), mode, state);
    return picture;
  }

 private:
  Draw draw_;
};

}  // namespace

void paint_icon(QPainter& painter, const QRectF& square, const QString& name, const QColor& colour) {
  QSvgRenderer& sheet = sheet_in(colour);
  const QString id = sheet.elementExists(name) ? name : "node";
  painter.save();
  painter.translate(square.topLeft());
  painter.scale(square.width() / kSide, square.height() / kSide);
  sheet.render(&painter, id, sheet.boundsOnElement(id));
  painter.restore();
}

void paint_tile(QPainter& painter, const QRectF& square, const QString& name, const QColor& colour) {
  const double inset = square.width() * 0.15;
  QPainterPath tile;
  tile.addRoundedRect(square, square.width() / 4.5, square.width() / 4.5);
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.fillPath(tile, colour);
  paint_icon(painter, square.adjusted(inset, inset, -inset, -inset), name, theme().on_colour);
  painter.restore();
}

QIcon icon(const QString& name, QColor Theme::*ink) {
  return QIcon(new DrawnIcon([name, ink](QPainter& painter, const QRectF& square, QIcon::Mode mode) {
    paint_icon(painter, square, name,
               mode == QIcon::Disabled ? mix(theme().panel, theme().wire, 0.6) : theme().*ink);
  }));
}

QIcon node_icon(const QString& name, NodeFamily family) {
  return QIcon(new DrawnIcon([name, family](QPainter& painter, const QRectF& square, QIcon::Mode /*mode*/) {
    paint_tile(painter, square, name, family_colour(family));
  }));
}

}  // namespace headrace::ui
