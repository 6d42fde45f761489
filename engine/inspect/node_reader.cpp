#include "inspect/node_reader.h"

#include <algorithm>

#include "function/operations.h"
#include "function/program.h"
#include "inspect/file_finder.h"
#include "io/access_observer.h"
#include "nodes/transform/node_function.h"
#include "pipeline/storing/fingerprint.h"
#include "pipeline/training_warnings.h"
#include "pipeline/upstream.h"
#include "runtime/resume/restriction.h"
#include "runtime/scheduling/control.h"
#include "runtime/streams/skip_log.h"

namespace headrace::inspect {
namespace {

const NodeSetup& input_of(const NodeSetup& node) { return node.inputs.front()->effective(); }

std::shared_ptr<const Program> program_of(const NodeSetup& node) {
  if (!node.is(NodeRole::Map) || node.runs_python() || !input_of(node).facts.signature) return nullptr;
  return function_of(node)->program_for(input_of(node).facts.signature);
}

// Whether its elements are no longer the samples as they are stored.
bool alters_samples(const NodeSetup& node) {
  if (node.is(NodeRole::Batch)) return true;
  if (node.is(NodeRole::Shuffle)) return node.traits().flow != ElementFlow::KeepsCount;
  const auto program = program_of(node);
  if (!program) return false;
  bool decodes = false;
  fn::for_each_node(fn::traced_graph_of(*program).body, [&](const fn::Node& step) {
    const auto* chain = step.as<fn::ImageChain>();
    decodes = decodes || (chain != nullptr && chain->recipe().decoding) ||
              step.as<fn::DecodeMask>() != nullptr || step.as<fn::DecodeVideo>() != nullptr ||
              step.as<fn::DecodeAudio>() != nullptr;
  });
  // Where only the whole function can find the file, its result is all there is to look at.
  const Signature& input = *input_of(node).facts.signature;
  const bool finds_files =
      mentions(node.parameters.text("fn"), "read_file") && input.size() > 1 && !has_findable_files(node);
  return program->draws_random_numbers() || (decodes && !finds_files);
}

bool passes_on(const NodeSetup& node, const std::string& field) {
  if (!node.is(NodeRole::Map)) return true;
  const auto program = program_of(node);
  if (!program) return false;
  const fn::Region& body = fn::traced_graph_of(*program).body;
  const int before = find_field(fn::input_of(*program), field);
  const int after = find_field(*program->output(), field);
  return before >= 0 && after >= 0 && body.parameters[before] == body.results[after];
}

bool only_reorders(const NodeSetup& node) {
  constexpr NodeRole kRoles[] = {NodeRole::Shuffle, NodeRole::Shard,    NodeRole::Repeat,
                                 NodeRole::Cache,   NodeRole::Prefetch, NodeRole::Consumer};
  return std::ranges::count(kRoles, node.descriptor->role()) > 0 || node.continues();
}

}  // namespace

NodeReader::NodeReader(const NodeSetup& node, const Options& options)
    : node_(node.effective()),
      epoch_(options.epoch),
      run_(node_, {.parallel = true,
                   .left_out = options.left_out,
                   .seed = options.seed,
                   .names_samples = options.names_samples,
                   .seeks = true}) {}

std::optional<int64_t> NodeReader::count() const {
  const bool repeats = std::ranges::any_of(upstream_of(node_),
                                           [](const NodeSetup* each) { return each->is(NodeRole::Repeat); });
  return repeats ? std::nullopt : node_.facts.certain_count();
}

bool NodeReader::read(const Selection& wanted, const Visit& visit, const std::stop_token& stop,
                      const std::function<void()>& finish) {
  StopControl control(stop);
  const WorkScope scope({&control, run_.readers_account(), network_guard(node_.options->network)});
  SkipLog skips;
  const SkipLog::Collector collector(skips);
  const StreamPtr stream = restricted(run_.open(node_, {Pass::of_epoch(epoch_)}), wanted);
  for (SelectionCursor cursor(wanted); cursor.run() > 0;) {
    throw_if_cancelled();
    const Chunk chunk = stream->next(std::min(cursor.run(), kMaxChunkElements));
    skips.report_to(run_.profile());
    if (chunk.empty()) break;
    if (!visit(chunk, cursor.position())) return false;
    cursor.advance(chunk.size);
  }
  if (finish) finish();
  return true;
}

const NodeSetup& samples_of(const NodeSetup& node) {
  const NodeSetup* last = &node.effective();
  for (const NodeSetup* each = last; each->inputs.size() == 1 && each->branch == nullptr;
       each = &input_of(*each)) {
    if (alters_samples(*each) || (each == last && only_reorders(*each))) last = &input_of(*each);
  }
  return *last;
}

const NodeSetup& unbatched(const NodeSetup& node) {
  const NodeSetup* last = &node.effective();
  while (last->descriptor->is_consumer() ||
         (batch_axes_of(*last) > 0 && last->inputs.size() == 1 && last->branch == nullptr))
    last = &input_of(*last);
  return *last;
}

const NodeSetup& before_maps(const NodeSetup& node) {
  const NodeSetup* first = &node.effective();
  while (!first->inputs.empty() && first->traits().flow == ElementFlow::KeepsPositions &&
         !skips_errors(*first))
    first = &input_of(*first);
  return *first;
}

bool passes_through_maps(const NodeSetup& node, const std::string& field) {
  const NodeSetup& real = node.effective();
  return &real == &before_maps(real) ||
         (passes_on(real, field) && passes_through_maps(input_of(real), field));
}

std::span<const std::byte> values_of(const Column& column, int64_t row) {
  if (column.is_dense())
    return {column.dense().data() + row * column.dense().row_bytes(), column.dense().row_bytes()};
  if (!column.is_ragged()) return {column.tensors()[row].data(), column.tensors()[row].byte_size()};
  const auto offsets = column.offsets();
  const size_t each = column.values().row_bytes();
  return {column.values().data() + (offsets[row] - offsets[0]) * each,
          (offsets[row + 1] - offsets[row]) * each};
}

}  // namespace headrace::inspect
