// What the canvas shows, and where it looks. See also canvas_input.cpp and canvas_adding.cpp.
#include "ui/canvas/canvas.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>

#include "core/text.h"
#include "ui/canvas/minimap.h"
#include "ui/document/frames.h"
#include "ui/jobs/checker.h"
#include "ui/jobs/estimator.h"
#include "ui/jobs/runner.h"
#include "ui/samples/thumbnails.h"
#include "ui/scene/card_text.h"
#include "ui/scene/drawing.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr double kMinZoom = 0.05;
constexpr double kMaxZoom = 2.5;
constexpr QMarginsF kMargin(20, 20, 20, 20);

// How far a range must move to lie within another.
double way_into(double low, double high, double least, double most) {
  return low < least ? least - low : std::min(0.0, most - high);
}

}  // namespace

Canvas::Canvas(Design& design, const Checker& checker, const Runner& runner, const Estimator& estimator,
               const Thumbnails& thumbnails)
    : design_(design),
      checker_(checker),
      runner_(runner),
      estimator_(estimator),
      thumbnails_(thumbnails),
      minimap_(new Minimap(this)) {
  setAccessibleName("Pipeline canvas");
  setFocusPolicy(Qt::StrongFocus);
  setMouseTracking(true);
  setAcceptDrops(true);
  setAttribute(Qt::WA_OpaquePaintEvent);
  // The right button pans too, so the menu waits for its release.
  setContextMenuPolicy(Qt::PreventContextMenu);
  setMinimumSize(320, 120);
  message_timer_.setSingleShot(true);
  connect(&message_timer_, &QTimer::timeout, this, [this] { show_message({}); });
  connect(&edge_pan_, &QTimer::timeout, this, &Canvas::pan_at_edge);
  follow_design();
  follow_run();
  rebuild();
}

void Canvas::follow_design() {
  connect(&design_, &Design::changed, this, &Canvas::rebuild);
  connect(&design_, &Design::replaced, this, [this] {
    delete editor_;
    dropping_.abandon();
    dropped_paths_.clear();
    notes_.clear();
    fitting_ = true;
  });
  connect(&design_, &Design::typing_finished, this, [this] {
    if (editor_) editor_->close();
  });
  connect(&design_, &Design::selection_changed, this, [this] {
    notes_.clear();
    announce_selection();
  });
  connect(&checker_, &Checker::changed, this, [this] {
    scene_.show_check_results(checker_, notes_shown_);
    describe_selection();
    fitting_ && !gesture_ ? fit() : update();
  });
  connect(&estimator_, &Estimator::changed, this, [this] {
    scene_.show_estimates(estimator_.peaks());
    update();
  });
  connect(&thumbnails_, &Thumbnails::changed, this, [this] {
    scene_.show_thumbnails(thumbnails_.by_node());
    update();
  });
}

void Canvas::follow_run() {
  const auto show_figures = [this] {
    scene_.show_figures(runner_);
    update();
  };
  connect(&runner_, &Runner::updated, this, show_figures);
  connect(&runner_, &Runner::state_changed, this, [this, show_figures] {
    show_figures();
    describe_selection();
  });
}

void Canvas::rebuild() {
  gesture_.reset();
  overlay_ = {};
  scene_.show_design(design_);
  scene_.show_check_results(checker_, notes_shown_);
  scene_.show_estimates(estimator_.peaks());
  scene_.show_thumbnails(thumbnails_.by_node());
  scene_.show_figures(runner_);
  std::erase_if(notes_, [this](const std::string& key) { return !scene_.sticky(key); });
  fitting_ ? fit() : view_changed();
  announce_selection();
}

void Canvas::cancel_gesture() {
  if (gesture_) rebuild();
}

void Canvas::show_notes(bool shown) {
  notes_shown_ = shown;
  rebuild();
}

void Canvas::show_message(const QString& message) {
  message_ = message;
  update();
  if (message.isEmpty()) return;
  message_timer_.start(4000);
  setAccessibleDescription(message);
}

Selection Canvas::selected_items() const {
  Selection items = design_.selection();
  for (const std::string& id : design_.selection()) {
    if (const Card* card = scene_.card(id)) items.insert(card->id);
  }
  items.insert(notes_.begin(), notes_.end());
  return items;
}

void Canvas::select_items(const Selection& items) {
  Selection nodes;
  for (const std::string& item : items) {
    const Card* card = scene_.card(item);
    if (card && card->id == item) nodes.insert(card->members.begin(), card->members.end());
    if (card && !(card->is_frame() && card->id == item)) nodes.insert(item);
  }
  design_.select(nodes);
  notes_ = items;
  std::erase_if(notes_, [this](const std::string& key) { return !scene_.sticky(key); });
  announce_selection();
}

void Canvas::announce_selection() {
  describe_selection();
  update();
  emit selection_changed();
}

void Canvas::describe_selection() {
  const Selection items = selected_items();
  const std::string only = items.size() == 1 ? *items.begin() : "";
  QString words = qstring(count_of(std::ssize(scene_.cards()), "node")) + ", " +
                  (items.empty() ? "none selected. The arrow keys select, and Tab adds a node."
                                 : QString::number(items.size()) + " selected.");
  if (const Card* card = scene_.card(only)) words = describe(*card, scene_);
  if (const Sticky* sticky = scene_.sticky(only)) words = "Note: " + sticky->text;
  if (words != accessibleDescription()) setAccessibleDescription(words);
}

QPoint Canvas::beside_selection() const {
  const QRectF area = scene_.bounds_of(selected_items());
  const QPoint corner = from_scene(area.bottomLeft()) + QPoint(0, 8);
  return mapToGlobal(area.isNull() || !rect().contains(corner) ? rect().center() - QPoint(120, 60) : corner);
}

std::optional<QPointF> Canvas::pointer() const {
  const QPoint point = mapFromGlobal(QCursor::pos());
  return rect().contains(point) ? std::optional(to_scene(point)) : std::nullopt;
}

double Canvas::reach() const { return std::clamp(11 / zoom_, 9.0, 24.0); }

void Canvas::show_area(const QRectF& area) {
  zoom_ = std::clamp(std::min(width() / area.width(), height() / area.height()), kMinZoom, 1.0);
  origin_ = (QRectF(rect()).center() - area.center() * zoom_).toPoint();
  view_changed();
}

void Canvas::view_changed() {
  if (editor_) editor_->move(from_scene(editor_corner_));
  minimap_->follow_view();
  update();
}

void Canvas::centre_on(QPointF point) {
  origin_ = QRectF(rect()).center() - point * zoom_;
  fitting_ = false;
  view_changed();
}

void Canvas::toggle_frames(const Selection& nodes) {
  hold_view();
  if (!edit_frames(design_, nodes, "collapse or expand",
                   [](Frame& frame) { frame.collapsed = !frame.collapsed; }))
    show_message("Only a frame collapses. Ctrl+J puts the selected nodes in one.");
}

void Canvas::fit() {
  // Problems come and go as the user types, so they move the view only if they would be cut off.
  show_area(scene_.bounds(false) + kMargin);
  if (!visible().contains(scene_.bounds())) show_area(scene_.bounds() + kMargin);
  fitting_ = true;
}

void Canvas::fit_selection() {
  const QRectF area = scene_.bounds_of(selected_items());
  if (area.isNull()) return fit();
  show_area(area + kMargin);
  fitting_ = false;
}

void Canvas::zoom_by(double factor, QPointF about) {
  const QPointF fixed = to_scene(about);
  zoom_ = std::clamp(zoom_ * factor, kMinZoom, kMaxZoom);
  origin_ = about - fixed * zoom_;
  fitting_ = false;
  view_changed();
}

void Canvas::reveal(const Selection& items) {
  const QRectF view = visible();
  QRectF area = scene_.bounds_of(items);
  if (area.isNull() || view.contains(area)) return;
  area += kMargin;
  fitting_ = false;
  if (area.width() > view.width() || area.height() > view.height()) return show_area(area);
  origin_ += zoom_ * QPointF(way_into(area.left(), area.right(), view.left(), view.right()),
                             way_into(area.top(), area.bottom(), view.top(), view.bottom()));
  view_changed();
}

QString Canvas::tooltip_at(QPointF point) const {
  if (const SocketHit hit = scene_.socket_at(point, reach())) {
    if (hit.socket->is_output())
      return (hit.card->fields + QStringList{"Drag to a node that should read this."}).join('\n');
    const NodeDescriptor* descriptor = design_.descriptor_of(hit.card->id);
    return prose(hit.socket->port + (descriptor ? ": " + descriptor->find(hit.socket->port)->help : ""));
  }
  if (scene_.output_tag_at(point)) return "Click to run this chain, and not the others.";
  if (!scene_.fold_button_at(point).empty()) return "Click to collapse or expand the frame (H).";
  if (const Card* card = scene_.card_at(point)) return describe(*card, scene_);
  if (const Card* card = scene_.callout_at(point, &Card::problem_callout)) return card->problem;
  if (const Card* card = scene_.callout_at(point, &Card::note_callout)) return card->note;
  if (const Zone* zone = scene_.zone_title_at(point))
    return zone->is_frame
               ? "Drag to move the frame's nodes; double-click to rename it."
               : qstring(zone->owner) + " opens these nodes once for each item. They can use ${item.FIELD}.";
  const Link* link = scene_.link_at(point, reach());
  return link ? link->fields.join('\n') : QString();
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
  const QColor colour = theme().dark ? theme().line : mix(theme().line, theme().wire, 0.3);
  for (int row = 0; first.y() + row * step < height(); ++row) {
    for (int column = 0; first.x() + column * step < width(); ++column)
      painter.fillRect(QRect(first.x() + column * step, first.y() + row * step, 1, 1), colour);
  }
}

void Canvas::paint_message(QPainter& painter) const {
  const bool empty = scene_.cards().empty() && scene_.stickies().empty() && !overlay_.ghost;
  const QString words = dropped_paths_.empty() ? message_ : "Looking into what you dropped…";
  painter.setFont(text_font(13));
  painter.setPen(theme().muted);
  if (empty)
    painter.drawText(rect(), Qt::AlignCenter,
                     "Drop a folder or a data file here, or press Tab to add a node.");
  if (words.isEmpty()) return;
  const int wide = painter.fontMetrics().horizontalAdvance(words) + 24;
  const QRectF plate((width() - wide) / 2.0, height() - 40, wide, 28);
  drawing::box(painter, plate, theme().card, theme().wire, 6);
  painter.setPen(theme().text);
  painter.drawText(plate, Qt::AlignCenter, words);
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), theme().canvas);
  paint_grid(painter);
  painter.translate(origin_);
  painter.scale(zoom_, zoom_);
  paint_scene(painter, scene_, selected_items(), overlay_, visible());
  painter.resetTransform();
  paint_message(painter);
}

Picture Canvas::picture() const {
  if (scene_.bounds().isNull()) return {};
  const QRectF area = (scene_.bounds() + kMargin + QMarginsF(4, 4, 4, 4)).toAlignedRect();
  return {area.size(), [this, area](QPainter& painter) {
            Scene still = scene_;
            still.hide_offers();
            painter.save();
            painter.translate(-area.topLeft());
            painter.fillRect(area, theme().canvas);
            paint_scene(painter, still, {}, {}, area);
            painter.restore();
          }};
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) { fitting_ && !gesture_ ? fit() : view_changed(); }

}  // namespace headrace::ui
