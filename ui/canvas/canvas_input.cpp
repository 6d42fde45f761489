// How the canvas follows the mouse, and the few keys that are not actions.
#include <QMouseEvent>
#include <cmath>

#include "ui/canvas/canvas.h"
#include "ui/document/outputs.h"

namespace headrace::ui {

void Canvas::wheelEvent(QWheelEvent* event) {
  origin_.rx() += event->angleDelta().x() / 2.0;
  if (event->modifiers() & Qt::ShiftModifier) {
    origin_.ry() += event->angleDelta().y() / 2.0;
    return zoom_by(1, {});
  }
  zoom_by(std::pow(1.0012, event->angleDelta().y()), event->position());
}

void Canvas::mousePressEvent(QMouseEvent* event) {
  if (gesture_) return rebuild();  // a second button cancels
  design_.finish_typing();
  pressed_at_ = event->position();
  dragged_ = false;
  const bool cuts = event->button() == Qt::RightButton && event->modifiers() == Qt::ControlModifier;
  if (!cuts && (event->button() != Qt::LeftButton || space_held_)) {
    pan_anchor_ = event->position() - origin_;
    return;
  }
  if (scene_.output_tag_at(to_scene(pressed_at_)) || !scene_.fold_button_at(to_scene(pressed_at_)).empty())
    return;
  const GestureContext context{design_,
                               scene_,
                               reach(),
                               [this] { return selected_items(); },
                               [this](const Selection& items) { select_items(items); },
                               [this](const Wire& wire, QPointF point) { offer_nodes(wire, point); }};
  const bool extends = event->modifiers().testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier);
  const QPointF point = to_scene(pressed_at_);
  gesture_ = cuts ? begin_cutting(context, point) : begin_gesture(context, point, extends);
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* event) {
  const QPointF point = to_scene(event->position());
  const bool plain = event->button() == Qt::LeftButton && event->modifiers() == Qt::NoModifier;
  const Zone* zone = scene_.card_at(point) ? nullptr : scene_.zone_title_at(point);
  if (!plain || scene_.socket_at(point, reach()) || (zone && !zone->is_frame) ||
      !scene_.fold_button_at(point).empty())
    return mousePressEvent(event);
  const std::string frame = zone ? zone->owner : "";
  cancel_gesture();
  pressed_at_ = event->position();
  dragged_ = true;  // so that letting go is not another click
  const Card* card = scene_.card_at(point);
  if (!card) card = scene_.callout_at(point, &Card::problem_callout);
  const Card* noted = scene_.callout_at(point, &Card::note_callout);
  const Sticky* sticky = scene_.sticky_at(point);
  if (!frame.empty()) {
    edit_frame_title(frame);
  } else if (card && card->is_frame()) {
    card->heading().contains(point) ? edit_frame_title(std::string(card->id))
                                    : toggle_frames(Selection(card->members));
  } else if (card) {
    const bool on_its_name = card->heading().contains(point);
    select_items({card->id});
    if (on_its_name) return edit_name();
    emit node_activated();
  } else if (noted || sticky) {
    select_items({noted ? noted->id : sticky->key});
    edit_note();
  } else {
    const Link* link = scene_.link_at(point, reach() * 0.6);
    offer_nodes(link ? std::optional(link->wire) : std::nullopt, point);
  }
}

void Canvas::hover(QPointF point) {
  Overlay overlay;
  if (const SocketHit hit = scene_.socket_at(point, reach())) {
    overlay.highlighted_socket = hit.card->at(*hit.socket);
  } else if (const Link* link = scene_.card_at(point) ? nullptr : scene_.link_at(point, reach() * 0.6)) {
    overlay.highlighted_wire = link->wire;
  }
  setCursor(scene_.output_tag_at(point) || !scene_.fold_button_at(point).empty() ? Qt::PointingHandCursor
                                                                                 : Qt::ArrowCursor);
  if (overlay.highlighted_socket == overlay_.highlighted_socket &&
      overlay.highlighted_wire == overlay_.highlighted_wire)
    return;
  overlay_ = std::move(overlay);
  update();
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
  constexpr double kDragPixels = 4;
  if (!gesture_ && !pan_anchor_) return hover(to_scene(event->position()));
  dragged_to_ = event->position();
  dragged_ |= (dragged_to_ - pressed_at_).manhattanLength() > kDragPixels;
  if (!dragged_) return;
  fitting_ = false;
  if (pan_anchor_) {
    setCursor(Qt::ClosedHandCursor);
    origin_ = dragged_to_ - *pan_anchor_;
    view_changed();
  } else {
    overlay_ = gesture_->drag_to(to_scene(dragged_to_));
    if (!rect().contains(dragged_to_.toPoint()) && !edge_pan_.isActive()) edge_pan_.start(16);
  }
  update();
}

// The view follows a drag that leaves it, the faster the farther out.
void Canvas::pan_at_edge() {
  const QPointF inside(std::clamp<double>(dragged_to_.x(), 0, width()),
                       std::clamp<double>(dragged_to_.y(), 0, height()));
  if (!gesture_ || inside == dragged_to_) return edge_pan_.stop();
  const QPointF out = (dragged_to_ - inside) / 4;
  origin_ -= QPointF(std::clamp(out.x(), -20.0, 20.0), std::clamp(out.y(), -20.0, 20.0));
  overlay_ = gesture_->drag_to(to_scene(dragged_to_));
  view_changed();
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
  mouseMoveEvent(event);
  pan_anchor_.reset();
  unsetCursor();
  // The gesture is taken out first, because its edit rebuilds the canvas.
  const std::unique_ptr<Gesture> gesture = std::move(gesture_);
  if (!dragged_) return click(*event);
  if (!gesture) return;
  gesture->finish();
  rebuild();
}

void Canvas::click(const QMouseEvent& event) {
  const QPointF point = to_scene(event.position());
  const bool plain = event.button() == Qt::LeftButton && event.modifiers() == Qt::NoModifier;
  if (const Card* offered = scene_.output_tag_at(point); offered && plain)
    return toggle_output(design_, std::string(offered->id));
  if (const Selection framed = scene_.fold_button_at(point); !framed.empty() && plain)
    return toggle_frames(framed);
  const Card* card = scene_.card_at(point);
  const Sticky* sticky = scene_.sticky_at(point);
  const Selection item = card ? Selection{card->id} : sticky ? Selection{sticky->key} : Selection();
  if (plain && !item.empty()) select_items(item);
  if (event.button() != Qt::RightButton) return;
  if (item.empty() || !selected_items().contains(*item.begin())) select_items(item);
  emit menu_requested(event.globalPosition().toPoint());
}

void Canvas::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  if (key == Qt::Key_Space) {
    space_held_ = true;
  } else if (key == Qt::Key_Escape) {
    gesture_ ? rebuild() : select_items({});
  } else if (key == Qt::Key_Menu || (key == Qt::Key_F10 && event->modifiers() == Qt::ShiftModifier)) {
    emit menu_requested(beside_selection());
  } else {
    QWidget::keyPressEvent(event);
  }
}

void Canvas::keyReleaseEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Space && !event->isAutoRepeat()) space_held_ = false;
}

void Canvas::focusOutEvent(QFocusEvent* /*event*/) { space_held_ = false; }

}  // namespace headrace::ui
