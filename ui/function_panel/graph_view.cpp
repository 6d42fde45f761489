#include "ui/function_panel/graph_view.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <QToolTip>
#include <algorithm>

#include "core/text.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

using Kind = GraphLayout::Box::Kind;

constexpr int kMaxSteps = 600;
constexpr int kTextPixels = 11;
constexpr double kSmallestScale = 0.8;
constexpr double kTitleHeight = 22;

void paint_box(QPainter& painter, const GraphLayout::Box& box, bool picked) {
  const bool is_end = box.kind == Kind::Field || box.kind == Kind::Result;
  const bool is_control = box.kind == Kind::Control;
  painter.setPen(QPen(picked                       ? theme().accent
                      : box.kind == Kind::Constant ? theme().line
                                                   : theme().wire,
                      picked ? 2 : 1, is_control ? Qt::DashLine : Qt::SolidLine));
  painter.setBrush(is_end                   ? mix(theme().canvas, theme().accent, 0.16)
                   : box.kind == Kind::Step ? theme().card
                                            : theme().panel);
  painter.drawRoundedRect(box.rect, is_end ? 11 : 4, is_end ? 11 : 4);
  const auto write = [&](const QString& text, double top, double height, bool bold, const QColor& colour) {
    const QRectF area(box.rect.left() + 6, box.rect.top() + top, box.rect.width() - 12, height);
    painter.setFont(text_font(kTextPixels, bold));
    painter.setPen(colour);
    painter.drawText(area, Qt::AlignVCenter | (is_control ? Qt::AlignLeft : Qt::AlignHCenter),
                     painter.fontMetrics().elidedText(text.simplified(), Qt::ElideRight, area.width() + 2));
  };
  write(box.title, 0, box.detail.isEmpty() ? kTitleHeight : 20, box.kind != Kind::Constant,
        is_control ? theme().keyword : theme().text);
  write(box.detail, 16, 16, false, theme().muted);
}

}  // namespace

GraphView::GraphView() {
  setAccessibleName("Graph");
  setFrameShape(NoFrame);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);  // or the scale and the bar would change each other
  verticalScrollBar()->setSingleStep(20);
  horizontalScrollBar()->setSingleStep(20);
}

void GraphView::show_graph(const ExplainedRegion& graph, const std::vector<std::string>& fields) {
  const int steps = count_steps(graph) + static_cast<int>(std::max(graph.parameters.size(), fields.size()));
  const bool drawn = steps <= kMaxSteps;
  instead_ =
      drawn ? QString()
            : qstring(fmt::format(
                  "{} steps and fields are more than the {} that are drawn. headrace explain lists them.",
                  format_count(steps), kMaxSteps));
  graph_ = drawn ? lay_out_graph(graph, fields, QFontMetricsF(text_font(kTextPixels))) : GraphLayout();
  picked_ = -1;
  fit_scroll_bars();
  viewport()->update();
}

double GraphView::scale() const {
  return graph_.boxes.empty() ? 1
                              : std::clamp(viewport()->width() / graph_.size.width(), kSmallestScale, 1.0);
}

QTransform GraphView::to_viewport() const {
  const double margin = std::max(0.0, (viewport()->width() - graph_.size.width() * scale()) / 2);
  return QTransform::fromTranslate(std::round(margin) - horizontalScrollBar()->value(),
                                   -verticalScrollBar()->value())
      .scale(scale(), scale());
}

QPoint GraphView::centre_of(int box) const {
  const QRectF& rect = graph_.boxes[box].rect;
  return to_viewport().map(QPointF(rect.center().x(), rect.top() + kTitleHeight / 2)).toPoint();
}

int GraphView::box_at(QPointF point) const {
  point = to_viewport().inverted().map(point);
  int box = static_cast<int>(graph_.boxes.size()) - 1;
  while (box >= 0 && !graph_.boxes[box].rect.contains(point)) --box;
  return box;
}

void GraphView::fit_scroll_bars() {
  const QSize beyond = (graph_.size * scale()).toSize() - viewport()->size();
  horizontalScrollBar()->setRange(0, std::max(0, beyond.width()));
  verticalScrollBar()->setRange(0, std::max(0, beyond.height()));
  horizontalScrollBar()->setPageStep(viewport()->width());
  verticalScrollBar()->setPageStep(viewport()->height());
}

void GraphView::resizeEvent(QResizeEvent* /*event*/) { fit_scroll_bars(); }

void GraphView::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(viewport());
  painter.fillRect(viewport()->rect(), theme().canvas);
  painter.setPen(theme().muted);
  painter.drawText(viewport()->rect().adjusted(12, 0, -12, 0), Qt::AlignCenter | Qt::TextWordWrap, instead_);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setTransform(to_viewport());
  const auto paint_boxes = [&](bool controls) {
    for (int box = 0; box < std::ssize(graph_.boxes); ++box) {
      if ((graph_.boxes[box].kind == Kind::Control) == controls)
        paint_box(painter, graph_.boxes[box], box == picked_);
    }
  };
  paint_boxes(true);
  for (const QPainterPath& arrow : graph_.arrows) {
    painter.strokePath(arrow, QPen(theme().wire, 1.2));
    const QPointF tip = arrow.currentPosition();
    painter.setPen(Qt::NoPen);
    painter.setBrush(theme().wire);
    painter.drawPolygon(QPolygonF{tip, tip + QPointF(-3.5, -5), tip + QPointF(3.5, -5)});
  }
  paint_boxes(false);
}

void GraphView::pick(int box) {
  picked_ = box;
  viewport()->update();
  if (box < 0) return emit picked({});
  const QPoint centre = centre_of(box);
  if (!viewport()->rect().adjusted(0, 8, 0, -22).contains(centre)) {
    horizontalScrollBar()->setValue(horizontalScrollBar()->value() + centre.x() - viewport()->width() / 2);
    verticalScrollBar()->setValue(verticalScrollBar()->value() + centre.y() - viewport()->height() / 2);
  }
  const GraphLayout::Box& step = graph_.boxes[box];
  const QString line = step.position.known() ? "line " + QString::number(step.position.line) + ": " : "";
  setAccessibleDescription(line + step.whole.trimmed().replace('\n', " · "));
  emit picked(accessibleDescription());
}

void GraphView::open_picked() {
  if (picked_ >= 0 && graph_.boxes[picked_].position.known()) emit opened(graph_.boxes[picked_].position);
}

void GraphView::mousePressEvent(QMouseEvent* event) { pick(box_at(event->position())); }

void GraphView::mouseDoubleClickEvent(QMouseEvent* event) {
  pick(box_at(event->position()));
  open_picked();
}

void GraphView::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (key == Qt::Key_Return || key == Qt::Key_Enter) return open_picked();
  if ((key != Qt::Key_Up && key != Qt::Key_Down) || graph_.boxes.empty())
    return QAbstractScrollArea::keyPressEvent(event);
  pick(std::clamp(picked_ + (key == Qt::Key_Up ? -1 : 1), 0, static_cast<int>(graph_.boxes.size()) - 1));
}

bool GraphView::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QAbstractScrollArea::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const int box = box_at(help->pos());
  QToolTip::showText(help->globalPos(),
                     box < 0 ? QString() : plain_tooltip(graph_.boxes[box].whole.trimmed()), this);
  return true;
}

}  // namespace headrace::ui
