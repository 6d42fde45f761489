#pragma once

#include "inspect/sample_table.h"
#include "ui/samples/samples.h"

namespace headrace::ui {

// A checked node whose samples can be fetched by position, from any thread.
struct OpenNode {
  using Choice = const NodeSetup& (*)(const NodeSetup& viewed);

  // `choose` says which node is read for the one in view. Throws as check_up_to() does.
  OpenNode(Viewpoint view, Choice choose, const std::stop_token& stop);

  std::vector<Sample> samples_at(std::span<const int64_t> positions, int longest_side,
                                 const std::stop_token& stop);
  const NodeSetup& viewed() const { return *checked.find(checked.output)->setup; }
  const NodeSetup& node() const { return table.node(); }

  const CheckedPipeline checked;
  inspect::SampleTable table;
  const FieldHints hints;
};

// Samples that are to be excluded: their entries, by the node after which they go.
using Exclusions = std::map<std::string, std::vector<std::string>>;
// It passes over a sample that has no origin.
void add_exclusion(Exclusions& exclusions, const NodeSetup& node, const std::string& origin);

// Any number of samples, which are made when they come into view.
struct SampleRows {
  int64_t count = 0;
  // It runs off the GUI thread, and may throw.
  std::function<std::vector<Sample>(int64_t first, int64_t count, int longest_side,
                                    const std::stop_token& stop)>
      make;
  // The node that a row is a sample of, which lives as long as these rows.
  std::function<const NodeSetup*(int64_t row)> node_of;
};

}  // namespace headrace::ui
