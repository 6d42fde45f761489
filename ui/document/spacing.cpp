#include "ui/document/spacing.h"

#include <algorithm>
#include <cmath>

#include "ui/document/branches.h"
#include "ui/document/outputs.h"

namespace headrace::ui {
namespace {

// Returns nothing for a node that this edit has added and not yet placed.
std::optional<QPointF> place_of(const Design& design, const Document& document, const std::string& id) {
  if (const auto point = document.position(id)) return QPointF(point->x, point->y);
  return design.document().node(id) ? std::optional(design.position_of(id)) : std::nullopt;
}

template <typename Test>
void push(const Design& design, Document& document, double by, Test is_in_the_way) {
  for (const std::string& id : document.node_ids()) {
    const std::optional<QPointF> place = place_of(design, document, id);
    if (place && by != 0 && is_in_the_way(id, *place)) put(document, id, *place + QPointF(by, 0));
  }
}

// Orders each node after its inputs. Reordering a chain changes no other node's rank.
std::vector<std::string> inputs_first(const Document& document, const Catalogue& catalogue) {
  const std::vector<Wire> wires = wires_of(document, catalogue);
  std::vector<std::string> order;
  Selection seen;
  const Selection ends = ends_of(document, catalogue);
  for (std::vector<std::string> pending(ends.begin(), ends.end()); !pending.empty();) {
    const std::string id = pending.back();
    pending.pop_back();
    if (!seen.insert(id).second) continue;
    order.push_back(id);
    for (const Wire& wire : wires) {
      if (wire.to == id) pending.push_back(wire.from);
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace

void put(Document& document, const std::string& id, QPointF place) {
  document.set_position(id, CanvasPoint{place.x(), place.y()});
}

QPointF offset_to_free_space(const Design& design, const Document& document, const QRectF& area,
                             const std::string& except) {
  std::vector<QRectF> cards;
  for (const std::string& id : document.node_ids()) {
    if (const auto place = place_of(design, document, id); place && id != except)
      cards.emplace_back(*place, kCardSize);
  }
  QPointF way;
  while (
      std::ranges::any_of(cards, [&](const QRectF& card) { return card.intersects(area.translated(way)); })) {
    way.ry() += kRowPitch * 4 / 3;
  }
  return way;
}

void place_in_wire(const Design& design, Document& document, const std::string& id, QPointF place,
                   const Wire& wire) {
  const QPointF from = place_of(design, document, wire.from).value_or(place);
  const QPointF to = place_of(design, document, wire.to).value_or(place);
  const auto level = [](QPointF one, QPointF other) {
    return std::abs(one.y() - other.y()) < kCardSize.height();
  };
  if (is_branch(wire) && from.x() < to.x() && !level(from, to)) {
    // A branch grows to the left, so that it still ends before its interleave.
    place = {std::min(from.x() + kColumnPitch, std::max(from.x(), to.x() - kColumnPitch)), from.y()};
    const std::set<std::string> branch = upstream_of(wire.from, wires_of(document, design.catalogue()));
    push(design, document, place.x() - kColumnPitch - from.x(),
         [&branch](const std::string& other, QPointF) { return branch.contains(other); });
  } else if (from.x() < to.x() && level(place, to)) {
    place = {std::max(place.x(), from.x() + kColumnPitch), to.y()};
    push(design, document, std::max(0.0, place.x() + kColumnPitch - to.x()),
         [&](const std::string&, QPointF at) { return at.x() >= to.x() && level(at, to); });
  }
  put(document, id, place + offset_to_free_space(design, document, {place, kCardSize}, id));
}

bool stay_arranged(const Design& design, Document& document) {
  const Placement before =
      arrange(design.document().node_ids(), wires_of(design.document(), design.catalogue()));
  if (before.empty()) return false;
  const QPointF offset = design.position_of(before.begin()->first) - before.begin()->second;
  for (const auto& [id, place] : before) {
    if ((design.position_of(id) - place - offset).manhattanLength() > 2) return false;
  }
  Placement after = arrange(document.node_ids(), wires_of(document, design.catalogue()));
  for (const std::string& id : document.node_ids()) put(document, id, after[id] + offset);
  return true;
}

void follow_new_order(const Design& design, Document& document) {
  std::vector<std::string> before = inputs_first(design.document(), design.catalogue());
  std::vector<std::string> after = inputs_first(document, design.catalogue());
  std::erase_if(before, [&after](const std::string& id) { return std::ranges::count(after, id) == 0; });
  std::erase_if(after, [&before](const std::string& id) { return std::ranges::count(before, id) == 0; });
  if (before == after || stay_arranged(design, document)) return;
  for (size_t rank = 0; rank < after.size(); ++rank)
    put(document, after[rank], design.position_of(before[rank]));
}

void place_new_stages(const Design& design, Document& document) {
  std::vector<std::string> unseated = document.node_ids();
  const auto seated = [&](const std::string& id) { return place_of(design, document, id).has_value(); };
  // A design with no layout is arranged afresh instead.
  if (!std::ranges::any_of(unseated,
                           [&](const std::string& id) { return document.position(id).has_value(); }))
    return;
  std::erase_if(unseated, seated);
  if (unseated.empty() || stay_arranged(design, document)) return;
  const std::vector<Wire> wires = wires_of(document, design.catalogue());
  const auto seat = [&](const std::string& id) {
    const auto input = std::ranges::find(wires, id, &Wire::to);
    if (input == wires.end() || !seated(input->from)) return false;
    Wire whole = *input;
    for (size_t step = 0; step < wires.size() && !seated(whole.to); ++step) {
      const auto onward = std::ranges::find(wires, whole.to, &Wire::from);
      if (onward == wires.end()) break;
      whole = {input->from, onward->to, onward->port};
    }
    place_in_wire(design, document, id, *place_of(design, document, input->from) + QPointF(kColumnPitch, 0),
                  whole);
    return true;
  };
  for (bool progress = true; progress;) progress = std::erase_if(unseated, seat) > 0;
}

}  // namespace headrace::ui
