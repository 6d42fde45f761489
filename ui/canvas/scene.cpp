#include "ui/canvas/scene.h"

#include <QFontMetricsF>
#include <QLineF>
#include <algorithm>

#include "ui/document/checker.h"
#include "ui/document/commands.h"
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
    if (wire.index == 0) ports.push_back({.name = wire.port, .type = ParameterType::Input});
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

}  // namespace

QPainterPath wire_path(QPointF from, QPointF to, bool into_branch) {
  constexpr double kStub = 26;
  QPainterPath path(from);
  if (into_branch) {
    const double under = std::max(from.y(), to.y() + kStub);
    return rounded_polyline(
        {from, {from.x() + kStub, from.y()}, {from.x() + kStub, under}, {to.x(), under}, to});
  }
  if (to.x() > from.x() - kStub) {
    const QPointF pull(std::max(kStub, (to.x() - from.x()) / 2), 0);
    path.cubicTo(from + pull, to - pull, to);
    return path;
  }
  // Backwards: round the cards, along the gap beside the reader's row.
  const double clear = kCardSize.height() / 2 + 24;
  const double drop = to.y() - from.y();
  const double y = drop > 2 * clear - kStub    ? to.y() - clear
                   : -drop > 2 * clear - kStub ? to.y() + clear
                                               : std::max(from.y(), to.y()) + clear;
  const double right = from.x() + kStub;
  const double left = to.x() - kStub;
  return rounded_polyline({from, {right, from.y()}, {right, y}, {left, y}, {left, to.y()}, to});
}

Card Card::of_type(const NodeDescriptor& descriptor, QPointF centre) {
  Card card{.id = descriptor.type,
            .colour = family_colour(descriptor.family),
            .rect = {{}, kCardSize},
            .sockets = sockets_of(&descriptor, {})};
  card.title = qstring(descriptor.title);
  card.rect.moveCenter(centre);
  return card;
}

QRectF Card::problem_rect() const {
  if (problem.isEmpty()) return {};
  constexpr double kWidth = 264;
  constexpr int kMaxLines = 6;
  const QFontMetricsF metrics(text_font(11));
  const QRectF text = metrics.boundingRect(QRectF(0, 0, kWidth - 16, 0), Qt::TextWordWrap, problem.left(600));
  const double width = std::clamp(text.width() + 20, rect.width(), kWidth);
  const double height = std::min(text.height(), kMaxLines * metrics.height()) + 12;
  const bool has_branch = std::ranges::any_of(sockets, &Socket::is_branch);
  return {rect.left(), rect.bottom() + (has_branch ? 34 : 8), width, height};
}

void Scene::show_design(const Design& design) {
  const Document& document = design.document();
  std::map<std::string, std::vector<Wire>> wires_into;
  for (const Wire& wire : wires_of(document, design.catalogue())) wires_into[wire.to].push_back(wire);

  const Value* output = document.root().find("output");
  cards_.clear();
  index_.clear();
  for (const std::string& id : document.node_ids()) {
    const NodeDescriptor* descriptor = design.descriptor_of(id);
    const Value* note = document.parameter(id, "note");
    index_[id] = static_cast<int>(cards_.size());
    cards_.push_back({.id = id,
                      .title = qstring(descriptor ? descriptor->title : document.type_of(id)),
                      .colour = design.colour_of(id),
                      .rect = {design.position_of(id), kCardSize},
                      .sockets = sockets_of(descriptor, wires_into[id]),
                      .bypassed = is_bypassed(document, id),
                      .is_output = output && output->text == id,
                      .note = note ? qstring(note->text).trimmed() : QString()});
  }
  links_.clear();
  for (const Card& card : cards_) {
    for (const Socket& socket : card.sockets) {
      if (!socket.wire) continue;
      route(links_.emplace_back(Link{*socket.wire, index_[socket.wire->from], index_[card.id], socket}));
    }
  }
}

void Scene::show_findings(const Checker& checker) {
  for (Card& card : cards_) {
    const NodeFacts* facts = checker.facts_of(card.id);
    card.summary = facts ? qstring(facts->summary) : QString();
    card.count = facts && facts->count ? count_text(*facts->count) : QString();
    card.problem.clear();
    card.unchecked = facts && !facts->signature && facts->summary.empty();
    card.fields.clear();
    if (!facts || !facts->signature) continue;
    for (const Field& field : *facts->signature)
      card.fields << qstring(field.name + ": " + to_string(field.type));
  }
  for (const Problem& problem : checker.problems()) {
    const auto found = index_.find(problem.node);
    if (found == index_.end() || !cards_[found->second].problem.isEmpty()) continue;
    cards_[found->second].problem = message_of(problem);
    cards_[found->second].only_warning = problem.kind == ProblemKind::Warning;
  }
}

void Scene::show_figures(const Report& report) {
  for (Card& card : cards_) {
    card.figures.reset();
    card.bottleneck = card.id == report.bottleneck;
  }
  for (const NodeReport& node : report.nodes) {
    if (const auto found = index_.find(node.info.id); found != index_.end())
      cards_[found->second].figures = node;
  }
}

void Scene::shift(const Selection& nodes, QPointF by) {
  for (Card& card : cards_) {
    if (nodes.contains(card.id)) card.rect.translate(by);
  }
  for (Link& link : links_) {
    if (nodes.contains(link.wire.from) || nodes.contains(link.wire.to)) route(link);
  }
}

void Scene::route(Link& link) const {
  link.path = wire_path(cards_[link.from].output(), cards_[link.to].at(link.socket), link.socket.is_branch());
}

QRectF Scene::bounds() const {
  QRectF bounds;
  for (const Card& card : cards_) bounds |= card.rect | card.problem_rect();
  for (const Link& link : links_) bounds |= link.path.controlPointRect();
  return bounds;
}

const Card* Scene::card(const std::string& id) const {
  const auto found = index_.find(id);
  return found == index_.end() ? nullptr : &cards_[found->second];
}

const Card* Scene::card_at(QPointF point) const {
  for (auto card = cards_.rbegin(); card != cards_.rend(); ++card) {
    if (card->rect.contains(point)) return &*card;
  }
  return nullptr;
}

SocketHit Scene::socket_at(QPointF point, double reach) const {
  SocketHit nearest;
  for (const Card& card : cards_) {
    for (const Socket& socket : card.sockets) {
      const double distance = QLineF(point, card.at(socket)).length();
      if (distance > reach) continue;
      reach = distance;
      nearest = {&card, &socket};
    }
  }
  return nearest;
}

const Link* Scene::link_at(QPointF point, double reach) const {
  const QRectF around(point - QPointF(reach, reach), QSizeF(2 * reach, 2 * reach));
  QPainterPathStroker stroker;
  stroker.setWidth(2 * reach);
  for (const Link& link : links_) {
    if (!link.path.controlPointRect().adjusted(-1, -1, 1, 1).intersects(around)) continue;
    if (stroker.createStroke(link.path).contains(point)) return &link;
  }
  return nullptr;
}

}  // namespace headrace::ui
