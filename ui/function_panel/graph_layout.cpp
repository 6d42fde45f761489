#include "ui/function_panel/graph_layout.h"

#include <QStringList>
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/text.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

using Box = GraphLayout::Box;
using Kind = Box::Kind;

constexpr double kBoxHeight = 34;
constexpr double kHeadHeight = 22;
constexpr double kWidestBox = 230;
constexpr double kGapAcross = 12;
constexpr double kGapDown = 18;
constexpr double kPadding = 8;

// Boxes that are placed as one: a step, or a branch or loop with all that it holds. Their places are relative
// to it until it is put into a row.
struct Item {
  std::vector<int> boxes;
  QSizeF size;
  std::set<std::string> reads;  // also from within its regions
  std::vector<std::string> defines;
  int row = 0;
  double centre = 0;
};

class Layouter {
 public:
  explicit Layouter(const QFontMetricsF& metrics) : metrics_(metrics) {}

  GraphLayout run(const ExplainedRegion& graph, const std::vector<std::string>& fields) {
    Item whole = region(graph, fields);
    move(whole, {kPadding, kPadding});
    layout_.size = whole.size + QSizeF(2 * kPadding, 2 * kPadding);
    for (const auto& [value, reader] : readings_) {
      if (sources_.contains(value)) add_arrow(sources_.at(value), reader);
    }
    return std::move(layout_);
  }

 private:
  Item single(Box box, const std::vector<std::string>& reads, const std::vector<ExplainedValue>& defines) {
    const int index = static_cast<int>(layout_.boxes.size());
    // The title is bold, and so wider than the metrics say.
    const double width =
        std::max(metrics_.horizontalAdvance(box.title) * 1.14, metrics_.horizontalAdvance(box.detail));
    box.rect.setSize({std::min(width + 18, kWidestBox), box.detail.isEmpty() ? kHeadHeight : kBoxHeight});
    Item item{.boxes = {index}, .size = box.rect.size(), .reads = {reads.begin(), reads.end()}};
    layout_.boxes.push_back(std::move(box));
    for (const std::string& value : item.reads) readings_.emplace_back(value, index);
    for (const ExplainedValue& value : defines) sources_[item.defines.emplace_back(value.name)] = index;
    return item;
  }

  // Literals are written into the title, and other inputs come by arrow.
  QString title_of(const QString& name, const std::vector<std::string>& inputs) const {
    QStringList arguments;
    for (const std::string& input : inputs) arguments << (sources_.contains(input) ? "·" : qstring(input));
    return arguments.count("·") == arguments.size() ? name : name + '(' + arguments.join(", ") + ')';
  }

  Item step(const ExplainedNode& node) {
    std::vector<std::string> types;
    types.reserve(node.outputs.size());
    for (const ExplainedValue& output : node.outputs) types.push_back(output.type);
    const bool constant = node.operation == "constant";
    Box box{.kind = constant               ? Kind::Constant
                    : node.regions.empty() ? Kind::Step
                                           : Kind::Control,
            .title = constant ? qstring(node.attributes) : title_of(qstring(node.operation), node.inputs),
            .detail = qstring(join(types, ", ")),
            .position = node.position};
    box.whole = box.title + '\n' +
                (constant || node.attributes.empty() ? "" : qstring(node.attributes) + '\n') + box.detail;
    if (!node.regions.empty()) box.detail.clear();
    Item item = single(std::move(box), node.inputs, node.outputs);
    if (node.regions.empty()) return item;

    QPointF corner(kPadding, kHeadHeight + kPadding / 2);
    for (const ExplainedRegion& each : node.regions) {
      Item inner = region(each, {});
      move(inner, corner);
      corner.rx() += inner.size.width() + kGapAcross;
      item.size = item.size.expandedTo(
          {corner.x() - kGapAcross + kPadding, corner.y() + inner.size.height() + kPadding});
      item.boxes.insert(item.boxes.end(), inner.boxes.begin(), inner.boxes.end());
      item.reads.merge(inner.reads);
    }
    layout_.boxes[item.boxes.front()].rect.setSize(item.size);
    return item;
  }

  Item region(const ExplainedRegion& region, const std::vector<std::string>& fields) {
    std::vector<Item> items;
    for (const ExplainedValue& parameter : region.parameters) {
      const QString name = region.label.empty() ? qstring(parameter.name) : "each pass";
      items.push_back(
          single({Kind::Field, {}, name, qstring(parameter.type), name + '\n' + qstring(parameter.type)}, {},
                 {parameter}));
    }
    for (const ExplainedNode& node : region.nodes) items.push_back(step(node));
    if (!region.label.empty()) {
      const QString title =
          title_of(region.label == "body" ? "yield" : qstring(region.label), region.results);
      items.push_back(single({Kind::Result, {}, title, {}, title}, region.results, {}));
    }
    for (size_t i = 0; i < fields.size(); ++i) {
      const QString title = title_of("return " + qstring(fields[i]), {region.results[i]});
      items.push_back(single({Kind::Result, {}, title, {}, title}, {region.results[i]}, {}));
    }
    return arranged(std::move(items));
  }

  // Each item goes under the last one that it reads. Then each moves down to just above its first reader.
  static int assign_rows(std::vector<Item>& items, const std::map<std::string, Item*>& makers) {
    int rows = 0;
    for (Item& item : items) {
      for (const std::string& value : item.reads) {
        if (makers.contains(value)) item.row = std::max(item.row, makers.at(value)->row + 1);
      }
      rows = std::max(rows, item.row + 1);
    }
    std::map<const Item*, int> first_reader;
    for (auto item = items.rbegin(); item != items.rend(); ++item) {
      if (first_reader.contains(&*item)) item->row = first_reader.at(&*item) - 1;
      for (const std::string& value : item->reads) {
        if (!makers.contains(value)) continue;
        int& row = first_reader.emplace(makers.at(value), item->row).first->second;
        row = std::min(row, item->row);
      }
    }
    return rows;
  }

  Item arranged(std::vector<Item> items) {
    std::map<std::string, Item*> makers;
    for (Item& item : items) {
      for (const std::string& value : item.defines) makers[value] = &item;
    }
    std::vector<std::vector<Item*>> rows(assign_rows(items, makers));
    for (Item& item : items) rows[item.row].push_back(&item);

    Item whole{.size = {0, -kGapDown}};
    for (std::vector<Item*>& row : rows) {
      for (Item* item : row) item->centre = wanted_centre(*item, makers);
      std::ranges::stable_sort(row, {}, &Item::centre);
      double left = 0;
      double height = 0;
      for (Item* item : row) {
        if (std::isfinite(item->centre)) left = std::max(left, item->centre - item->size.width() / 2);
        if (item == row.front() && !std::isfinite(item->centre))
          left = std::max(0.0, 70 - item->size.width() / 2);
        move(*item, {left, whole.size.height() + kGapDown});
        item->centre = left + item->size.width() / 2;
        left += item->size.width() + kGapAcross;
        height = std::max(height, item->size.height());
        whole.boxes.insert(whole.boxes.end(), item->boxes.begin(), item->boxes.end());
        whole.reads.insert(item->reads.begin(), item->reads.end());
      }
      whole.size = {std::max(whole.size.width(), left - kGapAcross), whole.size.height() + kGapDown + height};
    }
    return whole;
  }

  // An item goes under the leftmost one that it reads, or after the rest if it reads none.
  static double wanted_centre(const Item& item, const std::map<std::string, Item*>& makers) {
    double centre = INFINITY;
    for (const std::string& value : item.reads) {
      if (makers.contains(value)) centre = std::min(centre, makers.at(value)->centre);
    }
    return centre;
  }

  void move(const Item& item, QPointF by) {
    for (const int box : item.boxes) layout_.boxes[box].rect.translate(by);
  }

  // An arrow that would pass behind other boxes goes round them, on the right.
  void add_arrow(int source, int reader) {
    const QRectF& above = layout_.boxes[source].rect;
    const QRectF& below = layout_.boxes[reader].rect;
    const double lean =
        std::clamp((above.center().x() - below.center().x()) / 4, -below.width() / 3, below.width() / 3);
    const QPointF from(above.center().x(), above.bottom());
    QPointF to(below.center().x() + lean, below.top());
    QPainterPath arrow(from);
    const auto curve_to = [&arrow](QPointF end) {
      const QPointF start = arrow.currentPosition();
      const double middle = (start.y() + end.y()) / 2;
      arrow.cubicTo({start.x(), middle}, {end.x(), middle}, end);
    };
    const QRectF way = QRectF(from, to).normalized().adjusted(-2, 1, 2, -1);
    QRectF blocked;
    for (const Box& box : layout_.boxes) {
      const bool between = box.rect.top() > from.y() && box.rect.bottom() < to.y();
      if (between && box.rect.intersects(way)) blocked |= box.rect;
    }
    if (!blocked.isEmpty()) {
      const double lane = blocked.right() + 5;
      curve_to({lane, blocked.top()});
      arrow.lineTo(lane, blocked.bottom());
      to.setX(below.center().x() + below.width() / 3);
      layout_.size.setWidth(std::max(layout_.size.width(), lane + kPadding));
    }
    curve_to(to);
    layout_.arrows.push_back(std::move(arrow));
  }

  const QFontMetricsF& metrics_;
  GraphLayout layout_;
  std::map<std::string, int> sources_;  // each value's box
  std::vector<std::pair<std::string, int>> readings_;
};

}  // namespace

int count_steps(const ExplainedRegion& graph) {
  int steps = 0;
  for (const ExplainedNode& node : graph.nodes) {
    steps += node.operation == "constant" ? 0 : 1;
    for (const ExplainedRegion& inner : node.regions) steps += count_steps(inner);
  }
  return steps;
}

GraphLayout lay_out_graph(const ExplainedRegion& graph, const std::vector<std::string>& fields,
                          const QFontMetricsF& metrics) {
  return Layouter(metrics).run(graph, fields);
}

}  // namespace headrace::ui
