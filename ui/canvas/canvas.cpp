#include "ui/canvas/canvas.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>

#include "core/text.h"
#include "ui/canvas/palette.h"
#include "ui/document/checker.h"
#include "ui/document/commands.h"
#include "ui/run/runner.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr double kMinZoom = 0.05;
constexpr double kMaxZoom = 2.5;
constexpr double kDragPixels = 4;

QString describe(const Card& card) {
  QStringList lines{qstring(card.id) + " (" + card.title + ")", card.summary, card.problem, card.note};
  if (card.figures) {
    const NodeReport& node = *card.figures;
    lines << qstring(count_of(node.elements, "element") + " in " + format_seconds(node.self_seconds) +
                     " of its own time; it held " + format_bytes(node.peak_bytes) + " at most");
    if (node.skipped > 0) lines << qstring(format_count(node.skipped)) + " skipped: see Problems";
  }
  lines.removeAll("");
  return lines.join('\n');
}

}  // namespace

Canvas::Canvas(Design& design, const Checker& checker, const Runner& runner)
    : design_(design), checker_(checker), runner_(runner) {
  setAccessibleName("Pipeline canvas");
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setAttribute(Qt::WA_OpaquePaintEvent);
  setContextMenuPolicy(
      Qt::PreventContextMenu);  // the right button pans too, so the menu waits for its release
  setMinimumSize(320, 120);

  connect(&design, &Design::changed, this, &Canvas::rebuild);
  connect(&design, &Design::replaced, this, [this] {
    rebuild();
    fit();
  });
  connect(&design, &Design::selection_changed, this, [this] { update(); });
  connect(&checker, &Checker::changed, this, [this] {
    scene_.show_findings(checker_);
    fitting_ ? fit() : update();
  });
  connect(&runner, &Runner::updated, this, [this] {
    scene_.show_figures(runner_.report());
    update();
  });
}

void Canvas::rebuild() {
  gesture_.reset();
  overlay_ = {};
  scene_.show_design(design_);
  scene_.show_findings(checker_);
  scene_.show_figures(runner_.report());
  update();
}

double Canvas::reach() const { return std::clamp(11 / zoom_, 9.0, 24.0); }

void Canvas::fit() {
  const QRectF bounds = scene_.bounds().adjusted(-20, -20, 20, 16);
  zoom_ = std::clamp(std::min(width() / bounds.width(), height() / bounds.height()), kMinZoom, 1.0);
  origin_ = (QRectF(rect()).center() - bounds.center() * zoom_).toPoint();
  fitting_ = true;
  update();
}

void Canvas::zoom_by(double factor, QPointF about) {
  const QPointF fixed = to_scene(about);
  zoom_ = std::clamp(zoom_ * factor, kMinZoom, kMaxZoom);
  origin_ = about - fixed * zoom_;
  fitting_ = false;
  update();
}

void Canvas::reveal_selection() {
  const QRectF visible(to_scene({0, 0}), QSizeF(size()) / zoom_);
  for (const std::string& id : design_.selection()) {
    const Card* card = scene_.card(id);
    if (card && !visible.contains(card->rect)) return fit();
  }
}

QPointF Canvas::level_with_neighbours(QPointF corner) const {
  for (const Card& card : scene_.cards()) {
    if (std::abs(card.rect.top() - corner.y()) < 16) return {corner.x(), card.rect.top()};
  }
  return corner;
}

void Canvas::hover_node(const NodeDescriptor& descriptor, QPoint point) {
  overlay_ = {};
  if (const QPoint here = mapFromGlobal(point); rect().contains(here)) {
    overlay_.ghost = Card::of_type(descriptor, to_scene(here));
    overlay_.ghost->rect.moveTopLeft(level_with_neighbours(overlay_.ghost->rect.topLeft()));
    overlay_.lit_wire = wire_to_splice(scene_, &descriptor, to_scene(here));
  }
  update();
}

void Canvas::drop_node(const NodeDescriptor& descriptor, QPoint point) {
  design_.finish_typing();
  hover_node(descriptor, point);
  const Overlay dropped = std::exchange(overlay_, {});
  if (!dropped.ghost) return;
  fitting_ = false;
  setFocus();
  add_node(design_, descriptor, dropped.ghost->rect.topLeft(), dropped.lit_wire);
  if (dropped.lit_wire) fit();  // it may have pushed others out of sight
}

void Canvas::append(const NodeDescriptor& descriptor) {
  append_node(design_, descriptor, to_scene({40, 40}));
  fitting_ ? fit() : reveal_selection();
}

void Canvas::search_nodes() {
  const QPoint pointer = mapFromGlobal(QCursor::pos());
  offer_nodes({}, to_scene(rect().contains(pointer) ? pointer : rect().center()));
}

void Canvas::offer_nodes(const std::optional<Wire>& wire, QPointF point) {
  const bool after = wire && wire->to.empty();
  const bool before = wire && wire->from.empty();
  auto* search = Palette::pop_up(design_.catalogue(), this, mapToGlobal(from_scene(point)),
                                 [after, before](const NodeDescriptor& descriptor) {
                                   return after ? main_port(descriptor) != nullptr
                                                : !before || !descriptor.is_consumer();
                                 });
  const double share_to_the_left = after ? 0 : before ? 1 : 0.5;
  const QPointF corner = point - QPointF(kCardSize.width() * share_to_the_left, kCardSize.height() / 2);
  connect(search, &Palette::chosen, this, [this, wire, corner](const NodeDescriptor* descriptor) {
    fitting_ = false;
    add_node(design_, *descriptor, level_with_neighbours(corner), wire);
    reveal_selection();
  });
}

QString Canvas::tooltip_at(QPointF point) const {
  if (const SocketHit hit = scene_.socket_at(point, reach())) {
    if (hit.socket->is_output())
      return (hit.card->fields + QStringList{"Drag to a node that should read this."}).join('\n');
    const NodeDescriptor* descriptor = design_.descriptor_of(hit.card->id);
    return qstring(hit.socket->port + (descriptor ? ": " + descriptor->find(hit.socket->port)->help : ""));
  }
  if (const Card* card = scene_.card_at(point)) return describe(*card);
  for (const Card& card : scene_.cards()) {
    if (card.problem_rect().contains(point)) return card.problem;
  }
  const Link* link = scene_.link_at(point, reach());
  return link ? scene_.cards()[link->from].fields.join('\n') : QString();
}

bool Canvas::event(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  QToolTip::showText(help->globalPos(), plain_tooltip(tooltip_at(to_scene(help->pos()))), this);
  return true;
}

void Canvas::paint_grid(QPainter& painter) const {
  double step = 30 * zoom_;
  while (step < 22) step *= 2;
  const QPointF first(std::fmod(origin_.x(), step), std::fmod(origin_.y(), step));
  for (int column = 0; first.x() + column * step < width(); ++column) {
    for (int row = 0; first.y() + row * step < height(); ++row) {
      painter.fillRect(QRect(first.x() + column * step, first.y() + row * step, 1, 1), theme().line);
    }
  }
}

void Canvas::paint_welcome(QPainter& painter) const {
  painter.setPen(theme().text);
  painter.setFont(text_font(17, true));
  painter.drawText(rect().adjusted(0, 0, 0, -height() / 2 - 14), Qt::AlignHCenter | Qt::AlignBottom,
                   "Drag a source here to begin");
  painter.setPen(theme().muted);
  painter.setFont(text_font(13));
  painter.drawText(rect().adjusted(0, height() / 2, 0, 0), Qt::AlignHCenter,
                   "Wire stages after it, end with a consumer, and press Run.\n"
                   "Or open one of the Examples, which run as they are.");
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().canvas);
  paint_grid(painter);
  if (scene_.cards().empty() && !overlay_.ghost) return paint_welcome(painter);
  painter.translate(origin_);
  painter.scale(zoom_, zoom_);
  paint_scene(painter, scene_, design_.selection(), overlay_, {to_scene({0, 0}), QSizeF(size()) / zoom_});
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) {
  if (fitting_) fit();
}

void Canvas::wheelEvent(QWheelEvent* event) {
  origin_.rx() += event->angleDelta().x() / 2.0;
  zoom_by(std::pow(1.0012, event->angleDelta().y()), event->position());
}

void Canvas::mousePressEvent(QMouseEvent* event) {
  if (gesture_) return rebuild();  // a second button cancels
  design_.finish_typing();
  pressed_at_ = event->position();
  dragged_ = false;
  if (event->button() != Qt::LeftButton || space_held_) {
    pan_grip_ = event->position() - origin_;
    return;
  }
  const GestureContext context{design_, scene_, reach(),
                               [this](const Wire& wire, QPointF point) { offer_nodes(wire, point); }};
  gesture_ = begin_gesture(context, to_scene(event->position()),
                           event->modifiers().testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier));
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
  const QPointF point = to_scene(event->position());
  const bool on_nothing = !scene_.card_at(point) && !scene_.socket_at(point, reach());
  event->button() == Qt::LeftButton&& on_nothing ? offer_nodes({}, point) : mousePressEvent(event);
}

void Canvas::hover(QPointF point) {
  Overlay overlay;
  if (const SocketHit hit = scene_.socket_at(point, reach())) {
    overlay.lit_socket = hit.card->at(*hit.socket);
  } else if (const Link* link = scene_.card_at(point) ? nullptr : scene_.link_at(point, reach() * 0.6)) {
    overlay.lit_wire = link->wire;
  }
  if (overlay.lit_socket == overlay_.lit_socket && overlay.lit_wire == overlay_.lit_wire) return;
  overlay_ = std::move(overlay);
  update();
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  if (!gesture_ && !pan_grip_) return hover(to_scene(event->position()));
  dragged_ |= (event->position() - pressed_at_).manhattanLength() > kDragPixels;
  if (!dragged_) return;
  fitting_ = false;
  if (pan_grip_) {
    setCursor(Qt::ClosedHandCursor);
    origin_ = event->position() - *pan_grip_;
  } else {
    overlay_ = gesture_->drag_to(to_scene(event->position()));
  }
  update();
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
  mouseMoveEvent(event);
  pan_grip_.reset();
  unsetCursor();
  // Taken out first, because its edit rebuilds the canvas.
  const std::unique_ptr<Gesture> gesture = std::move(gesture_);
  if (dragged_) {
    if (!gesture) return;
    gesture->finish();
    return rebuild();
  }
  const Card* card = scene_.card_at(to_scene(event->position()));
  const bool menu = event->button() == Qt::RightButton;
  const bool plain_click = event->button() == Qt::LeftButton && event->modifiers() == Qt::NoModifier;
  if (card && (plain_click || (menu && !design_.selection().contains(card->id)))) design_.select({card->id});
  if (menu) emit menu_requested(event->globalPosition().toPoint());
}

void Canvas::keyPressEvent(QKeyEvent* event) {
  const std::vector<Card>& cards = scene_.cards();
  const int key = event->key();
  if (key == Qt::Key_Space) {
    space_held_ = true;
  } else if (key == Qt::Key_Escape) {
    gesture_ ? rebuild() : design_.select({});
  } else if (key == Qt::Key_Menu) {
    emit menu_requested(mapToGlobal(rect().center()));
  } else if ((key == Qt::Key_Left || key == Qt::Key_Right) && !cards.empty() && !gesture_) {
    const Card* selected = scene_.card(design_.selected_node());
    const size_t step = key == Qt::Key_Right ? 1 : cards.size() - 1;
    design_.select({cards[selected ? (selected - cards.data() + step) % cards.size() : 0].id});
    reveal_selection();
  } else {
    QWidget::keyPressEvent(event);
  }
}

void Canvas::keyReleaseEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Space && !event->isAutoRepeat()) space_held_ = false;
}

void Canvas::focusOutEvent(QFocusEvent* /*event*/) { space_held_ = false; }

}  // namespace headrace::ui
