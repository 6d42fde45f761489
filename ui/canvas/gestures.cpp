#include "ui/canvas/gestures.h"

#include <QLineF>
#include <algorithm>
#include <cmath>

#include "ui/document/commands.h"

namespace headrace::ui {
namespace {

class BoxSelect : public Gesture {
 public:
  BoxSelect(GestureContext context, QPointF corner)
      : context_(std::move(context)), corner_(corner), already_(context_.design.selection()) {}

  Overlay drag_to(QPointF point) override {
    box_ = QRectF(corner_, point).normalized();
    return {.selection_box = box_};
  }

  void finish() override {
    for (const Card& card : context_.scene.cards()) {
      if (card.rect.intersects(box_)) already_.insert(card.id);
    }
    context_.design.select(already_);
  }

 private:
  GestureContext context_;
  QPointF corner_;
  Selection already_;
  QRectF box_;
};

class MoveNodes : public Gesture {
 public:
  MoveNodes(GestureContext context, const Card& held, QPointF grip)
      : context_(std::move(context)), start_(held.rect.topLeft()), grip_(grip) {
    const bool unwired = std::ranges::none_of(context_.scene.links(), [&held](const Link& link) {
      return link.wire.from == held.id || link.wire.to == held.id;
    });
    if (unwired) loose_type_ = context_.design.descriptor_of(context_.design.selected_node());
  }

  Overlay drag_to(QPointF point) override {
    QPointF by = point - grip_;
    // Cards that are nearly level become level, which keeps wires straight.
    for (const Card& card : context_.scene.cards()) {
      const double level = card.rect.top() - start_.y();
      if (!context_.design.selection().contains(card.id) && std::abs(level - by.y()) < 8) by.setY(level);
    }
    context_.scene.shift(context_.design.selection(), by - moved_);
    moved_ = by;
    into_ = wire_to_splice(context_.scene, loose_type_, QRectF(start_ + by, kCardSize).center());
    return {.lit_wire = into_};
  }

  void finish() override { move_selection(context_.design, moved_, into_); }

 private:
  GestureContext context_;
  QPointF start_, grip_, moved_;
  const NodeDescriptor* loose_type_ = nullptr;
  std::optional<Wire> into_;
};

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
      if (wire.from == wire.to ||
          would_loop(context_.design.document(), context_.design.catalogue(), wire.from, wire.to)) {
        if (wire.from != wire.to) overlay.refusal = "That would make a loop.";
      } else {
        made_ = wire;
        point = hit.card->at(*hit.socket);
        overlay.lit_socket = point;
        branch |= hit.socket->is_branch();
      }
    }
    const Card* under = context_.scene.card_at(point_);
    if (under && !made_ && overlay.refusal.isEmpty() && under->id != held_.from && under->id != held_.to) {
      overlay.refusal = seeks_input() ? "That node takes no input." : "That node gives no output.";
    }
    over_nothing_ = !under && !context_.scene.socket_at(point_, context_.reach);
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

  // A card's whole face stands for its first free socket of the right kind, or else its first.
  SocketHit target_at(QPointF point) const {
    const auto fits = [this](const Socket& socket) { return socket.is_output() != seeks_input(); };
    const SocketHit hit = context_.scene.socket_at(point, context_.reach * 1.5);
    if (hit && fits(*hit.socket)) return hit;
    SocketHit best{hit ? hit.card : context_.scene.card_at(point)};
    if (!best.card) return {};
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
  return std::make_unique<DragWire>(context, Wire{.from = card.id}, card.output(), false, lifted);
}

std::unique_ptr<Gesture> drag_from_input(const GestureContext& context, const Card& card,
                                         const Socket& socket) {
  return std::make_unique<DragWire>(context, Wire{.to = card.id, .port = socket.port}, card.at(socket),
                                    socket.is_branch(), socket.wire);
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
  if (const Card* card = scene.card_at(point)) {
    Selection selection = context.design.selection();
    if (extend_selection) {
      if (!selection.insert(card->id).second) selection.erase(card->id);
    } else if (!selection.contains(card->id)) {
      selection = {card->id};
    }
    const Card held = *card;
    context.design.select(selection);
    return selection.contains(held.id) ? std::make_unique<MoveNodes>(context, held, point) : nullptr;
  }
  if (const Link* link = scene.link_at(point, context.reach * 0.6)) {
    const Card& from = scene.cards()[link->from];
    const Card& to = scene.cards()[link->to];
    const bool nearer_the_source =
        QLineF(point, from.output()).length() < QLineF(point, to.at(link->socket)).length();
    return nearer_the_source ? drag_from_input(context, to, link->socket)
                             : drag_from_output(context, from, link->wire);
  }
  if (!extend_selection) context.design.select({});
  return std::make_unique<BoxSelect>(context, point);
}

std::optional<Wire> wire_to_splice(const Scene& scene, const NodeDescriptor* descriptor, QPointF point) {
  const Link* link = descriptor && is_stage(*descriptor) ? scene.link_at(point, 18) : nullptr;
  return link ? std::optional(link->wire) : std::nullopt;
}

}  // namespace headrace::ui
