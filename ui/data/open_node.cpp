#include "ui/data/open_node.h"

#include "core/text.h"
#include "inspect/file_finder.h"
#include "inspect/inspection.h"
#include "io/access_observer.h"
#include "runtime/scheduling/control.h"
#include "runtime/streams/loading_stream.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

Viewpoint as_one_rank(Viewpoint view) {
  view.options.given_rank = Rank();
  return view;
}

}  // namespace

OpenNode::OpenNode(Viewpoint view, Choice choose, const std::stop_token& stop)
    : checked(check_up_to(as_one_rank(std::move(view)), stop)),
      table(choose(viewed()), checked.seed),
      hints(hints_of(node())) {}

std::vector<Sample> OpenNode::samples_at(std::span<const int64_t> positions, int longest_side,
                                         const std::stop_token& stop) {
  std::vector<Chunk> chunks = table.fetch(positions, stop);
  StopControl control(stop);
  const WorkScope scope({&control, {}, network_guard(node().options->network)});
  const inspect::FileFinder finder(node(), viewed());
  for (Chunk& chunk : chunks) chunk = finder.with_files(chunk).front();
  load_files(chunks);
  std::vector<Element> elements;
  elements.reserve(chunks.size());
  for (const Chunk& chunk : chunks) elements.push_back(chunk.empty() ? Element() : element_of(chunk, 0));
  std::vector<Sample> samples = samples_from(elements, hints, longest_side);
  for (size_t index = 0; index < samples.size(); ++index) {
    samples[index].place = qstring(format_count(positions[index] + 1));
    if (chunks[index].failed()) samples[index].failure = message_of(*chunks[index].error);
  }
  return samples;
}

void add_exclusion(Exclusions& exclusions, const NodeSetup& node, const std::string& origin) {
  if (!origin.empty())
    exclusions[inspect::place_to_exclude(node).id].push_back(inspect::entry_for(node, origin));
}

}  // namespace headrace::ui
