// The stages that call Python for each element: python_map, python_flat_map and python_filter.
#include <map>
#include <mutex>

#include "nodes/common/common.h"
#include "nodes/python/parallel_calls.h"
#include "nodes/python/python_probe.h"
#include "nodes/transform/map_scheduler.h"
#include "pipeline/running/dry_run.h"
#include "pipeline/training_warnings.h"
#include "pipeline/upstream.h"
#include "runtime/resume/filtering_stream.h"

namespace headrace {
namespace {

using python::Mode;

// What each input has given, by its position, from its call until its turn.
class Results {
 public:
  void put(const Chunk& input, int64_t position, python::Outcome outcome, Mode mode) {
    const std::lock_guard lock(mutex_);
    int64_t row = 0;
    for (size_t i = 0; i < outcome.chunks.size(); ++i) {
      Chunk& chunk = outcome.chunks[i];
      if (mode == Mode::FlatMap) row = outcome.rows[i];
      if (mode == Mode::FlatMap || chunk.failed()) {
        waiting_.emplace(position + row++, std::move(chunk));
        continue;
      }
      for (int64_t answer = 0; answer < chunk.size; ++answer, ++row) {
        if (chunk.columns[0].row(answer).values<bool>()[0])
          waiting_.emplace(position + row, input.slice(row, 1));
      }
    }
  }

  std::vector<Chunk> take_before(int64_t end) {
    const std::lock_guard lock(mutex_);
    std::vector<Chunk> chunks;
    while (!waiting_.empty() && waiting_.begin()->first < end)
      chunks.push_back(std::move(waiting_.extract(waiting_.begin()).mapped()));
    return chunks;
  }

 private:
  std::mutex mutex_;
  std::multimap<int64_t, Chunk> waiting_;
};

// The calls pass their inputs on, which keeps them in order, and leave any number of results aside. A flat
// map has no seek points, so it resumes by reading its way to the place.
template <Mode kMode>
class UnevenResults : public FilteringStream {
 public:
  explicit UnevenResults(const StreamContext& context,
                         const std::shared_ptr<Results>& results = std::make_shared<Results>())
      : FilteringStream(
            parallel_calls(context, kMode, context.input(), context.key(context.pass()),
                           [results](const Chunk& input, int64_t position, python::Outcome outcome) {
                             results->put(input, position, std::move(outcome), kMode);
                             return std::vector{input};
                           }),
            kMode == Mode::Filter ? context.seek_index() : nullptr),
        node_(context.node()),
        results_(results) {}

 private:
  void keep_from(const Chunk& chunk, int64_t position, ChunkQueue& kept) override {
    if (chunk.failed()) return kept.push(chunk);
    for (Chunk& result : results_->take_before(position + chunk.size))
      kept.push(checked_result(node_, std::move(result)));
  }

  const NodeSetup& node_;
  std::shared_ptr<Results> results_;
};

void probe_python_map(const NodeSetup& node, python::Pool::Lease worker, const python::CallSpec& terms,
                      const std::function<bool(const python::Outcome&)>& enough) {
  int64_t position = 0;
  show_first_elements(*node.inputs.front(), [&](const Chunk& element) {
    return enough(python::map_elements(*worker, terms, element, {}, position++));
  });
}

template <Mode kMode>
void describe_python_map(const NodeSetup& node, NodeFacts& facts) {
  const SignaturePtr input = facts.signature;
  describe_python(node, facts, depends_on_item(node) ? nullptr : probe_python_map, kMode);
  if (kMode == Mode::Map) return;
  if (kMode == Mode::Filter) facts.signature = input;
  if (!facts.varied_by.empty()) facts.moved_by = node.id;
  if (!skips_errors(node)) warn_of_uneven_ranks(facts, "it changes the number of elements");
  if (facts.count != kEndless) facts.count.reset();
}

template <Mode kMode>
NodeDescriptor stage(const char* type, const char* title, const char* help, const std::string& returns) {
  NodeDescriptor node{
      .type = type,
      .title = title,
      .help = help,
      .parameters = python_parameters(
          "A function, written module:function. It takes fields by name as NumPy values, and " + returns,
          {parallel_calls_parameter("How many workers. With 1, the work happens when the reader asks.")}),
      .traits = {kMode == Mode::Filter ? NodeRole::Filter : NodeRole::Map,
                 kMode == Mode::Map ? ElementFlow::KeepsPositions : ElementFlow::DependsOnData,
                 Failures::InOrder, Randomness::OfUserCode, UserCode::Python, InputAccess::Lost,
                 InputMemory::HostOnly, reads_all_fields, map_memory, kNoFiles},
      .describe = describe_python_map<kMode>,
      .open = [](const StreamContext& context) {
        return kMode == Mode::Map
                   ? parallel_calls(context, kMode, context.input(), context.key(context.pass()))
                   : open_stream<UnevenResults<kMode>>(context);
      }};
  if (kMode == Mode::Filter)
    std::erase_if(node.parameters, [](const ParameterSpec& spec) {
      return spec.name == "fields" || spec.name == "signature";
    });
  node.parameters.insert(node.parameters.begin(), input_parameter());
  node.parameters.push_back(on_error_parameter());
  return node;
}

}  // namespace

NodeDescriptor python_map_node() {
  return stage<Mode::Map>("python_map", "Python map",
                          "Applies a Python function of yours to each element, in worker processes.",
                          "returns as a map's does, or a tuple.");
}

NodeDescriptor python_flat_map_node() {
  return stage<Mode::FlatMap>(
      "python_flat_map", "Python flat map",
      "Gives all that a Python generator of yours yields for each element, in worker processes.",
      "yields dicts or tuples.");
}

NodeDescriptor python_filter_node() {
  return stage<Mode::Filter>(
      "python_filter", "Python filter",
      "Keeps the elements for which a Python function of yours is true, in worker processes.",
      "returns True or False.");
}

}  // namespace headrace
