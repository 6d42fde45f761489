#include <algorithm>

#include "nodes/common/common.h"
#include "nodes/common/gpu.h"
#include "nodes/transform/gpu_map.h"
#include "nodes/transform/map_scheduler.h"
#include "nodes/transform/node_function.h"
#include "pipeline/training_warnings.h"
#include "runtime/scheduling/ordered_buffer.h"
#include "runtime/storage/batch_slabs.h"
#include "runtime/streams/loading_stream.h"
#include "runtime/streams/numbered_input.h"

namespace headrace {
namespace {

// Applies this node's function, after those of any maps fused into it.
class MapStream : public Stream {
 public:
  explicit MapStream(const StreamContext& context)
      : node_(context.node_context()),
        scheduler_(context),
        keeps_order_(context.parameters().boolean("deterministic")),
        slabs_(node_.run->optimize && keeps_order_
                   ? std::min(context.group(), context.node().facts.count.value_or(kEndless))
                   : 0,
               node_.run->memory_budget) {
    for (std::optional<StreamContext> stage = context; stage;) {
      stages_.emplace_back(*stage);
      std::optional<StreamContext> earlier = stage->fused_input();
      if (!earlier) input_ = NumberedInput(stage->input());
      stage = std::move(earlier);
    }
    std::ranges::reverse(stages_);
  }

  Selection restrict_to(const Selection& wanted) override { return input_.restrict_to(wanted); }

  Chunk next(int64_t most) override { return jobs_.next(most); }

 private:
  using Programs = std::vector<std::shared_ptr<const Program>>;

  OrderedBuffer::Job next_job(int64_t room) {
    auto piece = input_.next(slabs_.fit(std::min(scheduler_.job_size(room), input_.run())));
    OrderedBuffer::Job job{.chunk = std::move(piece.chunk)};
    if (job.chunk.empty()) return job;
    if (!job.chunk.failed()) {
      Programs programs;
      const bool reads_files = has_deferred_bytes(job.chunk);
      MapScheduler::Work work;
      if (reads_files) work.scratch_bytes.reset();
      for (FunctionStage& stage : stages_) {
        const Program& program = *programs.emplace_back(
            stage.program_for(programs.empty() ? job.chunk.signature : programs.back()->output()));
        const std::optional<int64_t> scratch = program.scratch_bytes();
        work.sleeps |= program.waits();
        work.is_unbounded |= is_ragged(*program.output()) && (!scratch || reads_files);
        work.scratch_bytes =
            scratch && work.scratch_bytes ? std::max(scratch, work.scratch_bytes) : std::nullopt;
      }
      scheduler_.expect(*job.chunk.signature, *programs.back()->output(), work);
      job.quick = scheduler_.is_quick(job.chunk.size);
      std::vector<Tensor> destinations = slabs_.claim(*programs.back()->output(), job.chunk.size);
      job.work = [this, position = piece.position, programs = std::move(programs),
                  destinations = std::move(destinations)](const Chunk& input) {
        return run(programs, input, position, destinations);
      };
    }
    job.limits = scheduler_.limits();
    for (FunctionStage& stage : stages_) stage.announce(job.limits);
    return job;
  }

  std::vector<Chunk> run(const Programs& programs, const Chunk& input, int64_t position,
                         const std::vector<Tensor>& destinations) {
    MapScheduler::Call call(scheduler_);
    size_t most_bytes = input.byte_size();
    std::vector<Chunk> chunks{input};
    for (size_t stage = 0; stage < stages_.size(); ++stage) {
      const bool last = stage + 1 == stages_.size();
      std::vector<Chunk> results;
      int64_t row = 0;
      for (const Chunk& chunk : chunks) {
        std::vector<Tensor> rows;
        for (size_t field = 0; last && field < destinations.size(); ++field) {
          rows.push_back(destinations[field].defined() ? destinations[field].rows(row, chunk.size)
                                                       : Tensor());
        }
        for (Chunk& result : chunk.failed()
                                 ? std::vector{chunk}
                                 : stages_[stage].run(*programs[stage], chunk, position + row, rows)) {
          results.push_back(std::move(result));
        }
        row += chunk.size;
      }
      size_t bytes = 0;
      for (const Chunk& result : results) {
        bytes += result.byte_size();
        if (last && result.failed()) slabs_.note_dropped(1);
        if (!last && !result.failed()) stages_[stage].node().record().add_elements(result.size);
      }
      most_bytes = std::max(most_bytes, bytes);
      chunks = std::move(results);
    }
    call.finish(input.size, most_bytes);
    return chunks;
  }

  NodeContext node_;
  MapScheduler scheduler_;
  bool keeps_order_;
  BatchSlabs slabs_;
  std::vector<FunctionStage> stages_;
  NumberedInput input_;
  // Last, because its threads use the other members.
  JobRunner jobs_{node_, scheduler_.overlaps(), std::bind_front(&MapStream::next_job, this),
                  keeps_order_ ? OrderedBuffer::Order::Kept : OrderedBuffer::Order::AsFinished};
};

void describe_map(const NodeSetup& node, NodeFacts& facts) {
  const auto says = [&](const char* name, const char* word) {
    return node.parameters.has(name) && node.parameters.text(name) == word;
  };
  if (says("decoder", "gpu") && says("device", "cpu")) {
    facts.warnings.push_back(
        {.message = "the CPU decodes, as decoder: gpu needs the map on a GPU. Set device: cuda.",
         .parameter = "decoder",
         .code = "cpu-fallback"});
  }
  check_device(node, facts);
  describe_function(node, facts);
  if (gives_up_order(node.parameters)) facts.moved_by = node.id;
  facts.summary = (runs_on_gpu(node) ? "GPU · " : "") + summarise_parallel_calls(node.parameters);
}

StreamPtr open(const StreamContext& context) {
  StreamPtr stream = open_stream<MapStream>(context);
  return runs_on_gpu(context.node()) ? open_gpu_map(context, std::move(stream)) : std::move(stream);
}

}  // namespace

NodeDescriptor map_node() {
  return {.type = "map",
          .title = "Map",
          .help = "Applies a function to each element. Write it for one element: the engine vectorises it.",
          .parameters = {input_parameter(),
                         {.name = "fn",
                          .type = ParameterType::Function,
                          .help = "A lambda, or defs of which the last is called. Parameters take fields by "
                                  "name. A returned dict is the new "
                                  "element; any other value replaces the first parameter's field.",
                          .starter = "def transform(**fields):\n    return {**fields}\n"},
                         parallel_calls_parameter(
                             "How many calls overlap. With 1, the work happens when the reader asks."),
                         deterministic_parameter(),
                         on_error_parameter(),
                         device_parameter(),
                         {.name = "decoder",
                          .type = ParameterType::Choice,
                          .help = "Who decodes JPEG files, where the map runs on a GPU. gpu is nvJPEG, whose "
                                  "pixels differ a little, and which may make some up for a damaged file.",
                          .default_value = "cpu",
                          .words = {"cpu", "gpu"}}},
          .traits = {NodeRole::Map, ElementFlow::KeepsPositions, Failures::InOrder, Randomness::OfUserCode,
                     UserCode::Function, InputAccess::Lost, InputMemory::HostOnly, fields_read_by_function,
                     map_memory, kNoFiles},
          .describe = describe_map,
          .open = open,
          .fuses = true};
}

}  // namespace headrace
