#include "ui/scene/navigation.h"

#include <algorithm>
#include <cmath>

namespace headrace::ui {
namespace {

struct Item {
  std::string name;
  QPointF corner;
};

std::string along_a_wire(const Scene& scene, const std::string& from, bool downstream) {
  const Link* best = nullptr;
  const auto slant = [&scene](const Link& link) {
    const double drop = std::abs(scene.cards()[link.from].rect.top() - scene.cards()[link.to].rect.top());
    return std::pair(link.socket.is_branch(), drop);
  };
  for (const Link& link : scene.links()) {
    if (scene.cards()[downstream ? link.from : link.to].id == from && (!best || slant(link) < slant(*best)))
      best = &link;
  }
  return !best ? "" : scene.cards()[downstream ? best->to : best->from].id;
}

// Straight ahead counts as nearer than off to one side.
std::string nearest_towards(const std::vector<Item>& items, QPointF from, QPointF direction) {
  std::string nearest;
  double least = INFINITY;
  for (const Item& item : items) {
    const QPointF way = item.corner - from;
    const double ahead = QPointF::dotProduct(way, direction);
    const double aside = std::abs(QPointF::dotProduct(way, direction.transposed()));
    const bool sideways = direction.y() == 0;
    if (ahead < 20 || (sideways && aside >= kCardSize.height())) continue;
    if (const double distance = ahead + aside / 4; distance < least) {
      least = distance;
      nearest = item.name;
    }
  }
  return nearest;
}

}  // namespace

std::string item_after(const Scene& scene, const std::string& from, Step step) {
  std::vector<Item> items;
  for (const Card& card : scene.cards()) items.push_back({card.id, card.rect.topLeft()});
  for (const Sticky& sticky : scene.stickies()) items.push_back({sticky.key, sticky.rect.topLeft()});
  if (items.empty()) return {};
  const auto here = std::ranges::find(items, from, &Item::name);
  if (here == items.end()) return items.front().name;
  if (step == Step::Previous || step == Step::Next)
    return items[(here - items.begin() + (step == Step::Next ? 1 : items.size() - 1)) % items.size()].name;
  if (step == Step::Up || step == Step::Down)
    return nearest_towards(items, here->corner, QPointF(0, step == Step::Up ? -1 : 1));
  const bool downstream = step == Step::Downstream;
  const std::string wired = along_a_wire(scene, from, downstream);
  return wired.empty() ? nearest_towards(items, here->corner, QPointF(downstream ? 1 : -1, 0)) : wired;
}

}  // namespace headrace::ui
