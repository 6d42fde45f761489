#include "ui/canvas/gestures.h"

#include <QLineF>
#include <algorithm>
#include <cmath>

#include "ui/editing/commands.h"

namespace headrace::ui {
namespace {

class BoxSelect : public Gesture {
 public:
  BoxSelect(GestureContext context, QPointF corner)
      : context_(std::move(context)), corner_(corner), already_(context_.selected()) {}

  Overlay drag_to(QPointF point) override {
    box_ = QRectF(corner_, point).normalized();
    return {.selection_box = box_};
  }

  void finish() override {
    for (const Card& card : context_.scene.cards()) {
      if (card.rect.intersects(box_)) already_.insert(card.id);
    }
    for (const Sticky& sticky : context_.scene.stickies()) {
      if (sticky.rect.intersects(box_)) already_.insert(sticky.key);
    }
    context_.select(already_);
  }

 private:
  GestureContext context_;
  QPointF corner_;
  Selection already_;
  QRectF box_;
};

class MoveItems : public Gesture {
 public:
  // `held` is the card or the sticky under the pointer.
  MoveItems(GestureContext context, QRectF held, QPointF grip)
      : context_(std::move(context)), items_(context_.selected()), start_(held), grip_(grip) {
    const std::string id = context_.design.selected_node();
    int inputs = 0, readers = 0;
    for (const Link& link : context_.scene.links()) {
      if (link.wire.to == id) inputs += link.socket.is_branch() ? 2 : 1;
      if (link.wire.from == id) ++readers;
    }
    // A node can be spliced elsewhere if it has no wires, or if its neighbours can be joined when it leaves.
    if (items_.size() == 1 && inputs <= 1 && readers <= inputs)
      spliced_type_ = context_.design.descriptor_of(id);
  }

  Overlay drag_to(QPointF point) override {
    QPointF by = point - grip_;
    // Snaps cards that nearly line up, which keeps wires straight.
    for (const Card& card : context_.scene.cards()) {
      if (items_.contains(card.id)) continue;
      const QPointF onto = card.rect.topLeft() - start_.topLeft();
      if (std::abs(onto.x() - by.x()) < 6) by.setX(onto.x());
      if (std::abs(onto.y() - by.y()) < 8) by.setY(onto.y());
    }
    context_.scene.shift(items_, by - moved_);
    moved_ = by;
    into_ =
        wire_to_splice(context_.scene, spliced_type_, start_.center() + by, context_.design.selected_node());
    return {.highlighted_wire = into_};
  }

  void finish() override { move_selection(context_.design, items_, moved_, into_); }

 private:
  GestureContext context_;
  Selection items_;
  QRectF start_;
  QPointF grip_, moved_;
  const NodeDescriptor* spliced_type_ = nullptr;
  std::optional<Wire> into_;
};

class CutWires : public Gesture {
 public:
  CutWires(GestureContext context, QPointF start) : context_(std::move(context)), stroke_(start) {}

  Overlay drag_to(QPointF point) override {
    const QLineF slash(stroke_.currentPosition(), point);
    stroke_.lineTo(point);
    for (const Link& link : context_.scene.links()) {
      if (std::ranges::count(cut_, link.wire) == 0 && crosses(slash, link.path)) cut_.push_back(link.wire);
    }
    return {.cut_wires = cut_, .cut_stroke = stroke_};
  }

  void finish() override { cut_wires(context_.design, cut_); }

 private:
  static bool crosses(const QLineF& slash, const QPainterPath& path) {
    const QPolygonF corners = path.toSubpathPolygons().value(0);
    for (qsizetype end = 1; end < corners.size(); ++end) {
      if (slash.intersects({corners[end - 1], corners[end]}) == QLineF::BoundedIntersection) return true;
    }
    return false;
  }

  GestureContext context_;
  QPainterPath stroke_;
  std::vector<Wire> cut_;
};

// Selects `items` as a click on them should, and moves the selection if they are then part of it.
std::unique_ptr<Gesture> take_hold(const GestureContext& context, const Selection& items, QRectF held,
                                   QPointF point, bool extend_selection) {
  Selection selection = context.selected();
  const bool already = std::ranges::includes(selection, items);
  if (!extend_selection && !already) selection.clear();
  const bool lets_go = extend_selection && already;
  for (const std::string& item : items) {
    lets_go ? void(selection.erase(item)) : void(selection.insert(item));
    const Card* card = lets_go ? context.scene.card(item) : nullptr;
    if (card) std::erase_if(selection, [card](const std::string& id) { return card->members.contains(id); });
  }
  context.select(selection);
  return lets_go ? nullptr : std::make_unique<MoveItems>(context, held, point);
}

// `held` has one end filled in, and the pointer looks for the other.
class DragWire : public Gesture {
 public:
  DragWire(GestureContext context, Wire held, QPointF anchor, bool from_branch, std::optional<Wire> lifted)
      : context_(std::move(context)),
        held_(std::move(held)),
        anchor_(anchor),
        from_branch_(from_branch),
        lifted_(std::move(lifted)) {}

  Overlay drag_to(QPointF point) override {
    Overlay overlay{.hidden_wire = lifted_, .refusal_at = point};
    point_ = point;
    made_.reset();
    bool branch = from_branch_;
    if (const SocketHit hit = target_at(point)) {
      const Wire wire = seeks_input() ? Wire{held_.from, hit.card->id, hit.socket->port}
                                      : Wire{hit.card->id, held_.to, held_.port};
      const std::vector<Wire> wires = wires_of(context_.design.document(), context_.design.catalogue());
      if (Wiring(wires).upstream_of(wire.from).contains(wire.to)) {
        if (wire.from != wire.to) overlay.refusal = "That would make a loop.";
      } else {
        made_ = wire;
        point = hit.card->at(*hit.socket);
        overlay.highlighted_socket = point;
        branch |= hit.socket->is_branch();
      }
    }
    const Card* under = context_.scene.card_at(point_);
    if (under && !made_ && overlay.refusal.isEmpty() && under->id != held_.from && under->id != held_.to) {
      overlay.refusal = under->is_frame() ? "Expand the frame to wire one of its nodes."
                        : seeks_input()   ? "That node takes no input."
                                          : "That node gives no output.";
    }
    over_nothing_ = !under && !context_.scene.socket_at(point_, context_.reach);
    overlay.into_branch = branch;
    overlay.loose_wire =
        seeks_input() ? wire_path(anchor_, point, branch) : wire_path(point, anchor_, branch);
    return overlay;
  }

  void finish() override {
    if (made_) return rewire(context_.design, lifted_, made_);
    if (!over_nothing_) return;
    lifted_ ? rewire(context_.design, lifted_, {}) : context_.offer_nodes(held_, point_);
  }

 private:
  bool seeks_input() const { return held_.to.empty(); }

  // Dropping a wire anywhere on a card picks its first free socket of the right kind, or else its first.
  SocketHit target_at(QPointF point) const {
    const auto fits = [this](const Socket& socket) { return socket.is_output() != seeks_input(); };
    const SocketHit hit = context_.scene.socket_at(point, context_.reach * 1.5);
    if (hit && fits(*hit.socket)) return hit;
    SocketHit best{hit ? hit.card : context_.scene.card_at(point)};
    if (!best.card || best.card->is_frame()) return {};
    for (const Socket& socket : best.card->sockets) {
      const bool free = !socket.wire || socket.wire == lifted_;
      if (fits(socket) && free) return {best.card, &socket};
      if (fits(socket) && !best.socket) best.socket = &socket;
    }
    return best;
  }

  GestureContext context_;
  Wire held_;
  QPointF anchor_;
  bool from_branch_;
  std::optional<Wire> lifted_, made_;
  QPointF point_;
  bool over_nothing_ = false;
};

std::unique_ptr<Gesture> drag_from_output(const GestureContext& context, const Card& card,
                                          const std::optional<Wire>& lifted) {
  return std::make_unique<DragWire>(context, Wire{.from = lifted ? lifted->from : card.id}, card.output(),
                                    false, lifted);
}

std::unique_ptr<Gesture> drag_from_input(const GestureContext& context, const Card& card,
                                         const Socket& socket) {
  return std::make_unique<DragWire>(context,
                                    Wire{.to = socket.wire ? socket.wire->to : card.id, .port = socket.port},
                                    card.at(socket), socket.is_branch(), socket.wire);
}

}  // namespace

std::unique_ptr<Gesture> begin_gesture(const GestureContext& context, QPointF point, bool extend_selection) {
  const Scene& scene = context.scene;
  if (const SocketHit hit = scene.socket_at(point, context.reach)) {
    const std::optional<Wire>& wire = hit.socket->wire;
    if (wire) return drag_from_output(context, *scene.card(wire->from), wire);
    if (hit.socket->is_output()) return drag_from_output(context, *hit.card, {});
    return drag_from_input(context, *hit.card, *hit.socket);
  }
  const Card* card = scene.card_at(point);
  if (!card) card = scene.callout_at(point, &Card::problem_callout);
  if (!card) card = scene.callout_at(point, &Card::note_callout);
  if (card) return take_hold(context, {card->id}, card->rect, point, extend_selection);
  if (const Sticky* sticky = scene.sticky_at(point))
    return take_hold(context, {sticky->key}, sticky->rect, point, extend_selection);
  if (const Link* link = scene.link_at(point, context.reach * 0.6)) {
    const Card& from = scene.cards()[link->from];
    const Card& to = scene.cards()[link->to];
    const bool nearer_the_source =
        QLineF(point, from.output()).length() < QLineF(point, to.at(link->socket)).length();
    return nearer_the_source ? drag_from_input(context, to, link->socket)
                             : drag_from_output(context, from, link->wire);
  }
  if (const Zone* zone = scene.zone_title_at(point)) {
    return take_hold(context, scene.nodes_of(*zone), scene.cards()[zone->cards.front()].rect, point,
                     extend_selection);
  }
  if (!extend_selection) context.select({});
  return std::make_unique<BoxSelect>(context, point);
}

std::unique_ptr<Gesture> begin_cutting(const GestureContext& context, QPointF point) {
  return std::make_unique<CutWires>(context, point);
}

std::optional<Wire> wire_to_splice(const Scene& scene, const NodeDescriptor* descriptor, QPointF point,
                                   const std::string& moved) {
  const Link* link = descriptor && is_stage(*descriptor) ? scene.link_at(point, 18, moved) : nullptr;
  return link ? std::optional(link->wire) : std::nullopt;
}

}  // namespace headrace::ui
