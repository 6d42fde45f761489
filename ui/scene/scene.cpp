#include "ui/scene/scene.h"

#include <QLineF>
#include <algorithm>

#include "core/text.h"
#include "ui/document/branches.h"
#include "ui/document/frames.h"
#include "ui/document/notes.h"
#include "ui/document/outputs.h"
#include "ui/editing/commands.h"
#include "ui/editing/presets.h"
#include "ui/jobs/checker.h"
#include "ui/jobs/runner.h"
#include "ui/scene/card_text.h"
#include "ui/scene/scene_painter.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

// A node of unknown type shows just the ports that its wires use.
std::vector<ParameterSpec> ports_of(const NodeDescriptor* descriptor, const std::vector<Wire>& wires) {
  std::vector<ParameterSpec> ports;
  if (descriptor) {
    for (const ParameterSpec& spec : descriptor->parameters) {
      if (is_port(spec.type)) ports.push_back({.name = spec.name, .type = spec.type});
    }
    return ports;
  }
  for (const Wire& wire : wires) {
    if (wire.index == 0)
      ports.push_back(
          {.name = wire.port, .type = is_branch(wire) ? ParameterType::Branch : ParameterType::Input});
  }
  return ports;
}

std::vector<Socket> sockets_of(const NodeDescriptor* descriptor, const std::vector<Wire>& wires) {
  std::vector<Socket> sockets;
  if (!descriptor || !descriptor->is_consumer()) {
    sockets.push_back({.offset = {kCardSize.width(), kCardSize.height() / 2}});
  }
  for (const ParameterSpec& port : ports_of(descriptor, wires)) {
    const size_t before = sockets.size();
    for (const Wire& wire : wires) {
      if (wire.port == port.name) sockets.push_back({.port = port.name, .type = port.type, .wire = wire});
    }
    if (sockets.size() == before || port.type == ParameterType::Inputs) {
      sockets.push_back({.port = port.name, .type = port.type});
    }
  }
  const auto on_the_left = [](const Socket& socket) { return !socket.is_output() && !socket.is_branch(); };
  const double count = std::ranges::count_if(sockets, on_the_left);
  const double step = std::min(22.0, (kCardSize.height() - 12) / std::max(count, 1.0));
  double y = (kCardSize.height() - step * (count - 1)) / 2;
  for (Socket& socket : sockets) {
    if (socket.is_branch()) socket.offset = {kCardSize.width() / 2, kCardSize.height()};
    if (on_the_left(socket)) socket.offset = {0, std::exchange(y, y + step)};
  }
  return sockets;
}

QPainterPath rounded_polyline(const std::vector<QPointF>& points) {
  const auto towards = [](QPointF corner, QPointF other) {
    const QLineF leg(corner, other);
    return leg.length() > 0 ? leg.pointAt(std::min(0.5, 14 / leg.length())) : corner;
  };
  QPainterPath path(points.front());
  for (size_t i = 1; i + 1 < points.size(); ++i) {
    path.lineTo(towards(points[i], points[i - 1]));
    path.quadTo(points[i], towards(points[i], points[i + 1]));
  }
  path.lineTo(points.back());
  return path;
}

QStringList fields_of(const NodeFacts* facts) {
  QStringList fields;
  if (!facts || !facts->signature) return fields;
  for (const Field& field : *facts->signature) fields << qstring(field.name + ": " + to_string(field.type));
  return fields;
}

template <typename Item, typename Test>
const Item* topmost(const std::vector<Item>& items, Test test) {
  const auto found = std::find_if(items.rbegin(), items.rend(), test);
  return found == items.rend() ? nullptr : &*found;
}

}  // namespace

QPainterPath wire_path(QPointF from, QPointF to, bool into_branch) {
  constexpr double kStub = 26;
  QPainterPath path(from);
  if (into_branch) {
    const bool doubles_back = from.x() + kStub > to.x();  // and so must keep clear of its own card
    const double under = doubles_back ? to.y() + kStub / 2 : std::max(from.y(), to.y() + kStub);
    return rounded_polyline(
        {from, {from.x() + kStub, from.y()}, {from.x() + kStub, under}, {to.x(), under}, to});
  }
  if (to.x() > from.x() - kStub) {
    const QPointF pull(std::max(kStub, (to.x() - from.x()) / 2), 0);
    path.cubicTo(from + pull, to - pull, to);
    return path;
  }
  // A wire that runs backwards goes around the cards, along the gap beside the reader's row.
  const double clear = kCardSize.height() / 2 + 24;
  const double drop = to.y() - from.y();
  const double y = drop > 2 * clear - kStub    ? to.y() - std::min(clear, drop / 2)
                   : -drop > 2 * clear - kStub ? to.y() + std::min(clear, -drop / 2)
                                               : std::max(from.y(), to.y()) + clear;
  const double right = from.x() + kStub;
  const double left = to.x() - kStub;
  return rounded_polyline({from, {right, from.y()}, {right, y}, {left, y}, {left, to.y()}, to});
}

Card Card::of_type(const NodeDescriptor& descriptor, QPointF centre) {
  Card card{.id = descriptor.type,
            .name = qstring(descriptor.title),
            .icon = icon_of(descriptor),
            .colour = family_colour(descriptor.family()),
            .rect = {{}, kCardSize},
            .sockets = sockets_of(&descriptor, {})};
  card.rect.moveCenter(centre);
  return card;
}

QRectF Zone::title_rect() const {
  return areas.front().adjusted(10, 3, -10, 3 + kZoneTitleHeight - areas.front().height());
}

void Scene::show_design(const Design& design) {
  const Document& document = design.document();
  const std::vector<Wire> wires = wires_of(document, design.catalogue());
  std::map<std::string, std::vector<Wire>> wires_into;
  for (const Wire& wire : wires) wires_into[wire.to].push_back(wire);

  cards_.clear();
  index_.clear();
  const std::vector<Frame> frames = frames_of(document);
  for (const Frame& frame : frames) {
    if (frame.collapsed) add_collapsed(design, frame, wires);
  }
  for (const std::string& id : document.node_ids()) {
    if (index_.contains(id)) continue;
    const NodeDescriptor* descriptor = design.descriptor_of(id);
    const Value* note = document.parameter(id, "note");
    const Value* function = document.parameter(id, "fn");
    index_[id] = static_cast<int>(cards_.size());
    cards_.push_back({.id = id,
                      .name = qstring(id),
                      .title = qstring(descriptor ? descriptor->title : document.type_of(id)),
                      .icon = descriptor ? icon_of(*descriptor) : QString(),
                      .colour = design.colour_of(id),
                      .rect = {design.position_of(id), kCardSize},
                      .sockets = sockets_of(descriptor, wires_into[id]),
                      .bypassed = is_bypassed(document, id),
                      .note = note ? qstring(note->text).trimmed() : QString(),
                      .steps = function ? steps_of(function->text) : QString()});
  }
  links_.clear();
  for (const Card& card : cards_) {
    for (const Socket& socket : card.sockets) {
      if (!socket.wire) continue;
      route(links_.emplace_back(Link{*socket.wire, index_[socket.wire->from], index_[card.id], socket}));
    }
  }
  stickies_.clear();
  for (const FreeNote& note : free_notes(document)) stickies_.push_back(make_sticky(note));
  mark_outputs(design, wires);
  add_zones(wires, frames);
}

// A collapsed frame takes the position of its first node in reading order.
void Scene::add_collapsed(const Design& design, const Frame& frame, const std::vector<Wire>& wires) {
  const auto reading_order = [&design](const std::string& id) {
    return std::pair(design.position_of(id).y(), design.position_of(id).x());
  };
  const std::string first = std::ranges::min(frame.nodes, {}, reading_order);
  Card card{.id = frame.key,
            .members = frame.nodes,
            .name = qstring(frame.title),
            .title = "Frame",
            .icon = "folded",
            .colour = theme().muted,
            .rect = {design.position_of(first), kCardSize},
            .sockets = sockets_of(nullptr, {})};
  for (const Wire& wire : wires) {
    if (frame.nodes.contains(wire.to) && !frame.nodes.contains(wire.from))
      card.sockets.push_back({.port = wire.port, .offset = {0, kCardSize.height() / 2}, .wire = wire});
  }
  for (const std::string& id : frame.nodes) index_[id] = static_cast<int>(cards_.size());
  index_[frame.key] = static_cast<int>(cards_.size());
  cards_.push_back(std::move(card));
}

void Scene::mark_outputs(const Design& design, const std::vector<Wire>& wires) {
  const std::string output = named_output(design.document());
  const Selection ends = ends_of(design.document(), design.catalogue());
  const bool named = index_.contains(output);
  const Selection run = upstream_of(output, wires);
  for (Card& card : cards_) {
    card.is_output = named && &card == this->card(output);
    card.offers_output = !card.is_output && ends.contains(card.id) && (named || ends.size() > 1);
    const auto is_run = [&run](const std::string& id) { return run.contains(id); };
    card.left_out = named && !is_run(card.id) && std::ranges::none_of(card.members, is_run);
  }
}

void Scene::add_zones(const std::vector<Wire>& wires, const std::vector<Frame>& frames) {
  zones_.clear();
  const auto cards_of = [this](const Selection& nodes) {
    std::set<int> cards;
    for (const std::string& id : nodes) cards.insert(index_[id]);
    return std::vector(cards.begin(), cards.end());
  };
  for (const Branch& branch : branches_of(wires)) {
    const auto items = std::ranges::find_if(
        wires, [&branch](const Wire& wire) { return wire.to == branch.owner && !is_branch(wire); });
    Zone zone{branch.owner, items == wires.end() ? "for each item" : "for each of " + qstring(items->from)};
    zone.cards = cards_of(branch.nodes);
    if (std::ranges::count(zone.cards, index_[branch.owner]) > 0) continue;  // collapsed together
    for (int inner = 0; inner < std::ssize(zones_); ++inner) {
      if (branch.nodes.contains(zones_[inner].owner)) zone.inner_zones.push_back(inner);
    }
    zones_.push_back(std::move(zone));
  }
  for (const Frame& frame : frames) {
    if (frame.collapsed) continue;
    Zone zone{
        .owner = frame.key, .title = qstring(frame.title), .cards = cards_of(frame.nodes), .is_frame = true};
    for (int inner = 0; inner < std::ssize(zones_); ++inner) {
      if (std::ranges::includes(zone.cards, zones_[inner].cards)) zone.inner_zones.push_back(inner);
    }
    zones_.push_back(std::move(zone));
  }
  outline_zones();
}

void Scene::outline_zones() {
  const QMarginsF padding(kZonePadding, kZonePadding + kZoneTitleHeight, kZonePadding, kZonePadding);
  for (Zone& zone : zones_) {
    QRectF whole;
    for (const int card : zone.cards) whole |= cards_[card].rect;
    for (const int inner : zone.inner_zones) whole |= zones_[inner].areas.front();
    zone.areas = {whole + padding};
    const auto inside =
        std::ranges::count_if(cards_, [&whole](const Card& card) { return card.rect.intersects(whole); });
    if (inside == std::ssize(zone.cards)) continue;
    zone.areas.clear();
    for (const int card : zone.cards) zone.areas.push_back(cards_[card].rect + QMarginsF(8, 8, 8, 8));
    zone.areas.front().adjust(0, -kZoneTitleHeight, 0, 0);
  }
}

void Scene::show_check_results(const Checker& checker, bool with_notes) {
  for (Card& card : cards_) {
    const NodeFacts* facts = checker.facts_of(card.id);
    card.summary = facts ? qstring(facts->summary) : QString();
    if (card.is_frame()) card.summary = qstring(count_of(std::ssize(card.members), "node"));
    card.count = facts && facts->count ? count_text(*facts->count) : QString();
    card.problem.clear();
    card.prompt.clear();
    card.unchecked = facts && !facts->signature && facts->summary.empty();
    card.fields = fields_of(facts);
  }
  for (Link& link : links_) {
    const Card& from = cards_[link.from];
    link.fields = from.is_frame() ? fields_of(checker.facts_of(link.wire.from)) : from.fields;
  }
  for (const Problem& wanted : checker.missing_values()) {
    const auto found = index_.find(wanted.node);
    if (found != index_.end() && cards_[found->second].prompt.isEmpty())
      cards_[found->second].prompt = prompt_for(cards_[found->second], wanted.parameter);
  }
  for (const Problem& problem : checker.problems()) {
    const auto found = index_.find(problem.node);
    if (found == index_.end() || !cards_[found->second].problem.isEmpty()) continue;
    cards_[found->second].problem =
        cards_[found->second].is_frame() ? sentence_of(problem) : message_of(problem);
    cards_[found->second].only_warning = problem.kind == ProblemKind::Warning;
  }
  place_callouts(cards_, *this, with_notes);
}

void Scene::show_estimates(const std::map<std::string, int64_t>& peaks) {
  for (Card& card : cards_) {
    const auto peak = peaks.find(card.id);
    card.estimated_bytes = peak == peaks.end() ? std::nullopt : std::optional(peak->second);
  }
}

void Scene::show_thumbnails(const std::map<std::string, QImage>& thumbnails) {
  for (Card& card : cards_) {
    const auto found = thumbnails.find(card.id);
    card.thumbnail = found == thumbnails.end() ? QImage() : found->second;
  }
}

void Scene::show_figures(const Runner& runner) {
  const Report& report = runner.report();
  for (Card& card : cards_) {
    card.figures.reset();
    card.live = runner.busy();
    card.bottleneck = runner.has_verdict() && &card == this->card(report.bottleneck);
  }
  for (const NodeReport& node : report.nodes) {
    const auto found = index_.find(node.info.id);
    if (found == index_.end() || !runner.current()) continue;
    // A frame shows its busiest node, and the memory of them all.
    std::optional<NodeReport>& figures = cards_[found->second].figures;
    const int64_t peak_bytes = node.peak_bytes + (figures ? figures->peak_bytes : 0);
    if (!figures || node.busy_share > figures->busy_share) figures = node;
    figures->peak_bytes = peak_bytes;
  }
}

void Scene::hide_offers() {
  for (Card& card : cards_) card.offers_output = false;
}

void Scene::shift(const Selection& items, QPointF by) {
  std::vector<bool> moved;
  for (Card& card : cards_) {
    moved.push_back(items.contains(card.id));
    if (moved.back()) card.rect.translate(by);
  }
  for (Link& link : links_) {
    if (moved[link.from] && moved[link.to]) {
      link.path.translate(by);
      link.middle += by;
    } else if (moved[link.from] || moved[link.to]) {
      route(link);
    }
  }
  for (Sticky& sticky : stickies_) {
    if (items.contains(sticky.key)) sticky.rect.translate(by);
  }
  outline_zones();
}

void Scene::route(Link& link) const {
  const QPointF from = cards_[link.from].output();
  const QPointF to = cards_[link.to].at(link.socket);
  link.path = wire_path(from, to, link.socket.is_branch());
  const bool one_curve = link.path.elementCount() == 4;  // whose middle is cheap to tell
  link.middle = one_curve ? (from + to) / 2 : link.path.pointAtPercent(0.5);
  link.steep = one_curve ? std::abs(to.y() - from.y()) > 9 : std::abs(link.path.slopeAtPercent(0.5)) > 0.15;
}

QRectF Scene::bounds(bool with_problems) const {
  QRectF bounds;
  for (const Card& card : cards_) {
    bounds |= card.rect | card.area_of(card.note_callout);
    if (with_problems) bounds |= card.area_of(card.problem_callout);
  }
  for (const Link& link : links_) bounds |= link.path.controlPointRect();
  for (const Zone& zone : zones_) bounds |= zone.areas.front();
  for (const Sticky& sticky : stickies_) bounds |= sticky.rect;
  return bounds;
}

QRectF Scene::bounds_of(const Selection& items) const {
  QRectF bounds;
  for (const std::string& item : items) {
    if (const Card* found = card(item)) bounds |= found->rect | found->area_of(found->problem_callout);
    if (const Sticky* found = sticky(item)) bounds |= found->rect;
  }
  return bounds;
}

const Card* Scene::card(const std::string& id) const {
  const auto found = index_.find(id);
  return found == index_.end() ? nullptr : &cards_[found->second];
}

const Sticky* Scene::sticky(const std::string& key) const {
  return topmost(stickies_, [&key](const Sticky& each) { return each.key == key; });
}

const Card* Scene::card_at(QPointF point) const {
  return topmost(cards_, [point](const Card& each) { return each.rect.contains(point); });
}

const Card* Scene::output_tag_at(QPointF point) const {
  return topmost(
      cards_, [point](const Card& each) { return each.offers_output && each.output_tag().contains(point); });
}

const Card* Scene::callout_at(QPointF point, Callout Card::*which) const {
  return topmost(cards_, [=](const Card& each) { return each.area_of(each.*which).contains(point); });
}

const Sticky* Scene::sticky_at(QPointF point) const {
  return topmost(stickies_, [point](const Sticky& each) { return each.rect.contains(point); });
}

const Zone* Scene::zone_title_at(QPointF point) const {
  return topmost(zones_, [point](const Zone& each) { return each.title_rect().contains(point); });
}

Selection Scene::nodes_of(const Zone& zone) const {
  Selection nodes;
  for (const int index : zone.cards) nodes.insert(cards_[index].id);
  return nodes;
}

Selection Scene::fold_button_at(QPointF point) const {
  if (const Card* card = card_at(point)) return card->tile().contains(point) ? card->members : Selection();
  const Zone* zone = topmost(
      zones_, [point](const Zone& each) { return each.is_frame && each.fold_button().contains(point); });
  return zone ? nodes_of(*zone) : Selection();
}

SocketHit Scene::socket_at(QPointF point, double reach) const {
  SocketHit nearest;
  for (const Card& card : cards_) {
    if (card.is_frame()) continue;  // a new wire could not tell which of its nodes it is for
    for (const Socket& socket : card.sockets) {
      const double distance = QLineF(point, card.at(socket)).length();
      if (distance > reach) continue;
      reach = distance;
      nearest = {&card, &socket};
    }
  }
  return nearest;
}

const Link* Scene::link_at(QPointF point, double reach, const std::string& except_of) const {
  const QRectF around(point - QPointF(reach, reach), QSizeF(2 * reach, 2 * reach));
  QPainterPathStroker stroker;
  stroker.setWidth(2 * reach);
  for (const Link& link : links_) {
    if (!link.path.controlPointRect().adjusted(-1, -1, 1, 1).intersects(around)) continue;
    if (link.wire.from == except_of || link.wire.to == except_of) continue;
    if (stroker.createStroke(link.path).contains(point)) return &link;
  }
  return nullptr;
}

}  // namespace headrace::ui
