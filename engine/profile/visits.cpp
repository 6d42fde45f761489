#include "profile/visits.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/data/origins.h"

namespace headrace {
namespace {

constexpr size_t kStretchesPerChunk = 16;
constexpr double kNever = std::numeric_limits<double>::infinity();

struct Element {
  uint32_t source = 0;
  int64_t record = 0;

  static Element first_of(const Visit& visit) { return {visit.source, visit.first}; }

  bool in(const Visit& visit) const {
    int64_t offset = 0;
    if (visit.source != source || __builtin_sub_overflow(record, visit.first, &offset)) return false;
    if (offset == 0 || visit.step == 0 || offset == INT64_MIN) return offset == 0;
    return offset % visit.step == 0 && offset / visit.step > 0 && offset / visit.step < visit.count;
  }
};

// These give their output new origins, and hold nothing back, so time tells what became of what.
bool renames_in_order(const NodeInfo& node) {
  return (regroups(node.role) || node.role == NodeRole::Zip) && node.flow != ElementFlow::DependsOnData;
}

// An element at one node. Either visit may be missing.
struct Stay {
  int node = 0;
  Element element;
  const Visit* call = nullptr;
  const Visit* delivery = nullptr;

  explicit operator bool() const { return call != nullptr || delivery != nullptr; }
  double arrived() const { return call != nullptr ? call->began : delivery->ended; }
  double left() const { return delivery != nullptr ? delivery->ended : call->ended; }
  // A source has no input to wait for, so all of a delivery is its own reading.
  JourneyStop stop(const NodeInfo& info) const {
    if (call != nullptr) return {node, call->began, call->ended};
    return {node, info.inputs.empty() ? delivery->began : left(), left()};
  }
};

class Journey {
 public:
  Journey(const std::vector<NodeInfo>& nodes, const std::vector<std::vector<Visit>>& visits)
      : nodes_(nodes), visits_(visits) {}

  Stay start(int node, const Span& span) const {
    const double at = span.kind == SpanKind::Wait ? span.end : span.begin;
    const Visit* call = nullptr;
    for (const Visit& visit : visits_[node]) {
      if (visit.kind != Visit::Kind::Call) continue;
      if (call == nullptr || std::abs(visit.began - at) < std::abs(call->began - at)) call = &visit;
    }
    if (call != nullptr) {
      if (call->ended < span.begin || (call->began > span.end && span.kind != SpanKind::Wait)) return {};
      const Element element = Element::first_of(*call);
      return {node, element, call, delivery_after(node, element, call->ended, *call)};
    }
    const Visit* delivery = first(node, Visit::Kind::Delivery, nullptr, at);
    // The log no longer reaches back that far.
    if (delivery == nullptr || (delivery == visits_[node].data() && delivery->began > span.end)) return {};
    return {node, Element::first_of(*delivery), nullptr, delivery};
  }

  Stay before(const Stay& stay) const {
    Stay best;
    for (const int input : nodes_[stay.node].inputs) {
      const Element* wanted = nodes_[stay.node].role == NodeRole::Unbatch ? nullptr : &stay.element;
      Stay found{input, stay.element, nullptr, last(input, Visit::Kind::Delivery, wanted, stay.arrived())};
      if (wanted == nullptr && found) found.element = Element::first_of(*found.delivery);
      found.call = last(input, Visit::Kind::Call, &found.element, found ? found.left() : stay.arrived());
      if (found && (!best || found.left() > best.left())) best = found;
    }
    return best;
  }

  Stay after(const Stay& stay) const {
    if (stay.delivery == nullptr && delivers(stay.node)) return {};  // a filter dropped it
    for (int reader = stay.node + 1; reader < std::ssize(nodes_); ++reader) {
      if (std::ranges::count(nodes_[reader].inputs, stay.node) == 0) continue;
      Stay found{reader, stay.element};
      if (renames_in_order(nodes_[reader])) {
        found.delivery = first(reader, Visit::Kind::Delivery, nullptr, stay.left());
        if (found) found.element = Element::first_of(*found.delivery);
      } else {
        found.call = first(reader, Visit::Kind::Call, &stay.element, stay.left());
        const Visit& cause = found ? *found.call : stay.delivery != nullptr ? *stay.delivery : *stay.call;
        found.delivery = delivery_after(reader, stay.element, cause.ended, cause, found ? reader : stay.node);
      }
      if (found) return found;
    }
    return {};
  }

 private:
  const Visit* first(int node, Visit::Kind kind, const Element* element, double from) const {
    const auto found = std::ranges::find_if(visits_[node], [&](const Visit& visit) {
      return visit.kind == kind && visit.ended >= from && (element == nullptr || element->in(visit));
    });
    return found == visits_[node].end() ? nullptr : &*found;
  }

  const Visit* last(int node, Visit::Kind kind, const Element* element, double until) const {
    const auto found = std::find_if(visits_[node].rbegin(), visits_[node].rend(), [&](const Visit& visit) {
      return visit.kind == kind && visit.ended <= until && (element == nullptr || element->in(visit));
    });
    return found == visits_[node].rend() ? nullptr : &*found;
  }

  // Not if the element came round again first: then this one was dropped, and that is the next epoch's.
  const Visit* delivery_after(int node, const Element& element, double from, const Visit& cause,
                              int cause_node = -1) const {
    const Visit* delivery = first(node, Visit::Kind::Delivery, &element, from);
    const Visit* again =
        first(cause_node < 0 ? node : cause_node, cause.kind, &element, std::nextafter(cause.ended, kNever));
    return delivery != nullptr && (again == nullptr || delivery->ended <= again->ended) ? delivery : nullptr;
  }

  // A map whose work the next one has absorbed only ever calls.
  bool delivers(int node) const { return first(node, Visit::Kind::Delivery, nullptr, 0) != nullptr; }

  const std::vector<NodeInfo>& nodes_;
  const std::vector<std::vector<Visit>>& visits_;
};

}  // namespace

void VisitLog::append(Visit visit) {
  visit.ended = std::max(visit.ended, latest());
  if (visits_.size() >= max_visits_) visits_.pop_front();
  visits_.push_back(visit);
}

void VisitLog::append(Visit::Kind kind, double began, double ended, const Origins& origins) {
  for (size_t index = 0; index < std::min(origins.stretch_count(), kStretchesPerChunk); ++index) {
    const Origins::Stretch stretch = origins.stretch(index);
    const auto source = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(stretch.source) >> 3);
    append({began, ended, stretch.first_record, stretch.record_step, stretch.count, source, kind});
  }
}

std::vector<Visit> VisitLog::after(double seconds) const {
  return {std::ranges::upper_bound(visits_, seconds, {}, &Visit::ended), visits_.end()};
}

std::vector<JourneyStop> trace_journey(const std::vector<NodeInfo>& nodes,
                                       const std::vector<std::vector<Visit>>& visits, int node,
                                       const Span& span) {
  const Journey journey(nodes, visits);
  const Stay clicked = journey.start(node, span);
  if (!clicked) return {};
  std::vector<JourneyStop> stops;
  for (Stay stay = clicked; stay; stay = journey.before(stay)) stops.push_back(stay.stop(nodes[stay.node]));
  std::ranges::reverse(stops);
  for (Stay stay = journey.after(clicked); stay; stay = journey.after(stay))
    stops.push_back(stay.stop(nodes[stay.node]));
  return stops;
}

}  // namespace headrace
