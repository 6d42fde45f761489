#include "nodes/common/common.h"
#include "nodes/python/parallel_calls.h"
#include "nodes/python/python_probe.h"

namespace headrace {
namespace {

class Positions : public IndexedSource {
 public:
  explicit Positions(const StreamContext& context)
      : IndexedSource(length_of_dataset(context.node(), context.parameters())),
        names_(numbered_records(context.node().id + " item")) {}

  Chunk next(int64_t most) override {
    if (wanted_.run() == 0) return {};
    seek(wanted_.position());
    Chunk chunk = IndexedSource::next(std::min(most, wanted_.run()));
    wanted_.advance(chunk.size);
    return chunk;
  }

  Selection restrict_to(const Selection& wanted) override {
    wanted_ = SelectionCursor(wanted);
    return wanted;
  }

  Chunk fetch(std::span<const int64_t> positions) override {
    Chunk chunk = positions_chunk(positions);
    for (const int64_t position : positions) chunk.origins.append(names_, position);
    return chunk;
  }

 private:
  RecordNamesPtr names_;
  SelectionCursor wanted_;
};

void probe_python_dataset(const NodeSetup& node, python::Pool::Lease worker, const python::CallSpec& terms,
                          const std::function<bool(const python::Outcome&)>& enough) {
  worker.reset();
  const int64_t length = length_of_dataset(node, node.parameters);
  worker = workers_of(node)->lease(1, terms.log);
  for (int64_t position = 0; position < length; ++position) {
    if (enough(python::map_elements(*worker, terms, positions_chunk({&position, 1}), {}, position))) return;
  }
}

void describe_python_dataset(const NodeSetup& node, NodeFacts& facts) {
  describe_python(node, facts, probe_python_dataset, python::Mode::Item);
  facts.access = Access::Unknown;
  facts.dataset = &node;
  if (facts.count) facts.settled = {{"length", std::to_string(*facts.count)}};
}

StreamPtr open(const StreamContext& context) {
  if (context.as_positions()) return open_stream<Positions>(context);
  const RandomKey key = context.key(context.pass()).derive(context.last_mover().facts.shard_label);
  return parallel_calls(context, python::Mode::Item, context.positions(), key);
}

}  // namespace

NodeDescriptor python_dataset_node() {
  return {.type = "python_dataset",
          .title = "Python data set",
          .help =
              "The items of an object with `__len__` and `__getitem__`, made in worker processes. A shuffle, "
              "split, sample, shard, take, skip or repeat straight after it moves only their positions.",
          .parameters = python_parameters(
              "A class or function that returns the object, written module:function.",
              {parallel_calls_parameter("How many workers. Each makes its own copy of the object.")}),
          .traits = source_traits(kNoFiles, UserCode::Python),
          .describe = describe_python_dataset,
          .open = open};
}

}  // namespace headrace
