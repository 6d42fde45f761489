#include "ui/document/placement.h"

#include <algorithm>
#include <cmath>

namespace headrace::ui {
namespace {

using Columns = std::vector<std::vector<int>>;

// Walks upstream from the nodes that nothing reads, so that a source stands right beside its reader and a
// node's inputs are stacked in the order of its ports.
Columns columns_of(const std::vector<std::vector<int>>& inputs) {
  const int count = static_cast<int>(inputs.size());
  std::vector<int> readers_left(count);
  for (const auto& of_node : inputs) {
    for (const int input : of_node) ++readers_left[input];
  }
  std::vector<int> order;
  for (int node = 0; node < count; ++node) {
    if (readers_left[node] == 0) order.push_back(node);
  }
  std::vector<size_t> depth(count);
  for (size_t next = 0; next < order.size(); ++next) {
    const int node = order[next];
    for (const int input : inputs[node]) {
      depth[input] = std::max(depth[input], depth[node] + 1);
      if (--readers_left[input] == 0) order.push_back(input);
    }
  }
  for (int node = 0; node < count; ++node) {
    if (readers_left[node] > 0) order.push_back(node);  // in a loop, or upstream of one
  }
  Columns columns;
  for (const int node : order) {
    columns.resize(std::max(columns.size(), depth[node] + 1));
    columns[depth[node]].push_back(node);
  }
  std::reverse(columns.begin(), columns.end());
  return columns;
}

}  // namespace

Placement arrange(const std::vector<std::string>& ids, const std::vector<Wire>& wires) {
  std::map<std::string, int> index;
  for (const std::string& id : ids) index.emplace(id, index.size());
  std::vector<std::vector<int>> inputs(ids.size());
  for (const Wire& wire : wires) {
    if (index.contains(wire.from) && index.contains(wire.to)) {
      inputs[index[wire.to]].push_back(index[wire.from]);
    }
  }
  const Columns columns = columns_of(inputs);

  constexpr double kRoomForReturningWire = 36;
  const size_t per_line = std::max<size_t>(4, std::lround(std::sqrt(ids.size())));
  Placement placement;
  double top = 0;
  for (size_t first = 0; first < columns.size(); first += per_line) {
    size_t rows = 0;
    for (size_t column = first; column < std::min(first + per_line, columns.size()); ++column) {
      rows = std::max(rows, columns[column].size());
      for (size_t row = 0; row < columns[column].size(); ++row) {
        placement[ids[columns[column][row]]] = {(column - first) * kColumnPitch, top + row * kRowPitch};
      }
    }
    top += rows * kRowPitch + kRoomForReturningWire;
  }
  return placement;
}

}  // namespace headrace::ui
