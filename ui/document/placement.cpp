#include "ui/document/placement.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <span>

#include "ui/document/branches.h"

namespace headrace::ui {
namespace {

constexpr double kRoomForReturningWire = 36;

// Nodes that are laid out together, from (0, 0).
struct Block {
  std::vector<std::pair<int, QPointF>> places;
  int columns = 0;
  double height = 0;  // with the gap under its last row

  void add(const Block& other, int column, double top) {
    for (const auto& [node, place] : other.places)
      places.emplace_back(node, place + QPointF(column * kColumnPitch, top));
    columns = std::max(columns, column + other.columns);
  }
};

class Arranger {
 public:
  Arranger(const std::vector<std::string>& ids, const std::vector<Wire>& wires) : nodes_(ids.size()) {
    std::map<std::string, int> index;
    for (const std::string& id : ids) index.emplace(id, index.size());
    for (const Wire& wire : wires) {
      if (!index.contains(wire.from) || !index.contains(wire.to)) continue;
      Node& reader = nodes_[index[wire.to]];
      Node& input = nodes_[index[wire.from]];
      input.read = true;
      if (is_branch(wire)) {
        reader.branch = index[wire.from];
      } else {
        reader.inputs.push_back(index[wire.from]);
        input.readers.push_back(index[wire.to]);
      }
    }
  }

  // Pipelines that share no node go one under another.
  Block all() {
    Block whole;
    for (const bool in_a_loop : {false, true}) {
      for (int node = 0; node < std::ssize(nodes_); ++node) {
        if (nodes_[node].claimed || (nodes_[node].read && !in_a_loop)) continue;
        const Block part = block_round(node);
        whole.add(part, 0, whole.height);
        whole.height += part.height + kRoomForReturningWire;
      }
    }
    return whole;
  }

 private:
  struct Node {
    std::vector<int> inputs, readers;  // without branches
    int branch = -1;
    bool read = false;
    bool claimed = false;
    size_t readers_placed = 0;
    int depth = 0;  // columns before the last
    int row = 0;
  };

  std::vector<int> claim_connected(int start) {
    std::vector<int> group{start};
    nodes_[start].claimed = true;
    for (size_t next = 0; next < group.size(); ++next) {
      for (const auto* neighbours : {&nodes_[group[next]].inputs, &nodes_[group[next]].readers}) {
        for (const int other : *neighbours) {
          if (!std::exchange(nodes_[other].claimed, true)) group.push_back(other);
        }
      }
    }
    std::ranges::sort(group);
    return group;
  }

  // Walks upstream from the nodes that nothing reads, so that a source stands right beside its reader and a
  // node's inputs are stacked in the order of its ports.
  std::vector<std::vector<int>> columns_of(const std::vector<int>& group) {
    std::vector<int> order;
    std::ranges::copy_if(group, std::back_inserter(order),
                         [this](int node) { return nodes_[node].readers.empty(); });
    for (size_t next = 0; next < order.size(); ++next) {
      for (const int index : nodes_[order[next]].inputs) {
        Node& input = nodes_[index];
        input.depth = std::max(input.depth, nodes_[order[next]].depth + 1);
        if (++input.readers_placed == input.readers.size()) order.push_back(index);
      }
    }
    std::ranges::copy_if(group, std::back_inserter(order), [this](int node) {
      return nodes_[node].readers_placed < nodes_[node].readers.size();  // in a loop, or upstream of one
    });
    std::vector<std::vector<int>> columns;
    for (const int index : order) {
      Node& node = nodes_[index];
      columns.resize(std::max<size_t>(columns.size(), node.depth + 1));
      std::vector<int>& column = columns[node.depth];
      node.row = node.readers.empty() ? 0 : nodes_[node.readers.front()].row;  // a chain runs straight
      for (const int reader : node.readers) node.row = std::min(node.row, nodes_[reader].row);
      if (!column.empty()) node.row = std::max(node.row, nodes_[column.back()].row + 1);
      column.push_back(index);
    }
    std::ranges::reverse(columns);
    return columns;
  }

  // A branch goes under its interleave's line, and ends in the column before it.
  Block line_of(std::span<const std::vector<int>> columns) {
    int first_row = nodes_[columns.front().front()].row;
    int indent = 0;
    std::vector<std::pair<int, Block>> branches;
    for (int column = 0; column < std::ssize(columns); ++column) {
      first_row = std::min(first_row, nodes_[columns[column].front()].row);
      for (const int node : columns[column]) {
        const int branch = nodes_[node].branch;
        if (branch < 0 || nodes_[branch].claimed) continue;
        indent = std::max(indent, branches.emplace_back(column, block_round(branch)).second.columns - column);
      }
    }
    Block line{.columns = indent + static_cast<int>(columns.size())};
    std::vector<double> bottoms(line.columns);
    for (int column = 0; column < std::ssize(columns); ++column) {
      for (const int node : columns[column]) {
        const double top = (nodes_[node].row - first_row) * kRowPitch;
        line.places.emplace_back(node, QPointF((indent + column) * kColumnPitch, top));
        bottoms[indent + column] = top + kRowPitch;
      }
    }
    for (const auto& [column, branch] : branches) {
      const int first = indent + column - branch.columns;
      const std::span under(bottoms.data() + first, branch.columns + 1);
      const double top = std::ranges::max(under) + kZonePadding + kZoneTitleHeight;
      line.add(branch, first, top);
      std::ranges::fill(under, top + branch.height + kZonePadding);
    }
    line.height = std::ranges::max(bottoms);
    return line;
  }

  // Three cards can be read on a small screen. More make a long chain about as wide as a canvas, and are best
  // wrapped where a single wire has to go back.
  size_t columns_per_line(const std::vector<std::vector<int>>& columns) const {
    constexpr double kCanvasShape = 2.2;
    if (columns.size() <= 6) return 3;
    const auto cost = [&](size_t per_line) {
      double height = 0;
      double extra_wires = 0;
      for (size_t first = 0; first < columns.size(); first += per_line) {
        size_t rows = 1;
        for (size_t column = first; column < std::min(first + per_line, columns.size()); ++column)
          rows =
              std::max(rows, columns[column].size() + (nodes_[columns[column].front()].branch >= 0 ? 1 : 0));
        height += rows * kRowPitch + kRoomForReturningWire;
        if (first > 0) extra_wires += columns[first - 1].size() - 1;
      }
      return std::max(per_line * kColumnPitch / kCanvasShape, height) * (1 + 0.15 * extra_wires);
    };
    const size_t least = std::max<size_t>(4, std::lround(std::sqrt(nodes_.size())));
    return std::ranges::min(std::views::iota(least, 2 * least), {}, cost);
  }

  Block block_round(int node) {
    const std::vector<std::vector<int>> columns = columns_of(claim_connected(node));
    const size_t per_line = columns_per_line(columns);
    Block block;
    for (size_t first = 0; first < columns.size(); first += per_line) {
      if (first > 0) block.height += kRoomForReturningWire;
      const Block line =
          line_of(std::span(columns).subspan(first, std::min(per_line, columns.size() - first)));
      block.add(line, 0, block.height);
      block.height += line.height;
    }
    return block;
  }

  std::vector<Node> nodes_;
};

}  // namespace

Placement arrange(const std::vector<std::string>& ids, const std::vector<Wire>& wires) {
  Placement placement;
  for (const auto& [node, place] : Arranger(ids, wires).all().places) placement[ids[node]] = place;
  return placement;
}

}  // namespace headrace::ui
