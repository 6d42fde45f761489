#include <algorithm>

#include "nodes/common.h"
#include "nodes/node_function.h"
#include "runtime/batch_slabs.h"
#include "runtime/chunk_sizer.h"
#include "runtime/window.h"

namespace headrace {
namespace {

// An automatic map reads this far ahead, so that one slow element does not leave the other cores idle.
constexpr int64_t kElementsAheadPerCall = 32;
constexpr int64_t kBytesAheadPerCall = 8 << 20;
// Where elements differ in size, the last job says little about the next.
constexpr int64_t kMostRaggedPerJob = 64;
constexpr int kFewestWaitingCalls = 16;

bool is_ragged(const Signature& signature) {
  return std::any_of(signature.begin(), signature.end(), [](const Field& field) {
    return field.type.dtype == DType::Bytes || !field.type.shape.is_known();
  });
}

// Applies this node's function, after those of any maps fused into it.
class MapStream : public Stream {
 public:
  explicit MapStream(const Opening& opening)
      : node_(opening.context()),
        calls_(opening.parameters().optional_integer("num_parallel_calls")),
        sizer_(opening.node().state->get<ChunkSizer>("", [] { return std::make_shared<ChunkSizer>(); })),
        slabs_(node_.run->optimize && keeps_order(opening)
                   ? std::min(opening.group(), opening.node().facts.count.value_or(kEndless))
                   : 0,
               node_.run->memory_budget / 4) {
    for (std::optional<Opening> stage = opening; stage;) {
      stages_.insert(stages_.begin(), FunctionStage(*stage));
      std::optional<Opening> earlier = stage->fused_input();
      if (!earlier) input_ = stage->input();
      stage = std::move(earlier);
    }
    if (calls_ == 1) return;
    window_.emplace(
        node_, [this](int64_t room) { return next_job(room); },
        keeps_order(opening) ? Window::Order::Kept : Window::Order::AsFinished);
  }

  Chunk next(int64_t most) override {
    if (window_) return window_->next(most);
    if (done_.empty()) {
      Window::Job job = next_job(most);
      if (!job.work) return std::move(job.chunk);
      done_.push(job.work(job.chunk));
    }
    return done_.take(most);
  }

 private:
  using Programs = std::vector<std::shared_ptr<const Program>>;

  static bool keeps_order(const Opening& opening) { return opening.parameters().boolean("deterministic"); }

  int64_t job_size() const { return std::min(sizer_->elements(), most_per_job_); }

  Window::Job next_job(int64_t room) {
    // A window may overrun its room by part of a job, except when memory is so short that it offers one.
    const int64_t wanted = calls_ == 1 || room == 1 ? std::min(room, job_size()) : job_size();
    Window::Job job{.chunk = input_->next(slabs_.fit(wanted))};
    const int64_t position = position_;
    position_ += job.chunk.size;
    if (!job.chunk.empty() && !job.chunk.failed()) {
      Programs programs;
      bool ragged = is_ragged(*job.chunk.signature);
      for (FunctionStage& stage : stages_) {
        programs.push_back(
            stage.program_for(programs.empty() ? job.chunk.signature : programs.back()->output()));
        waits_ = waits_ || programs.back()->waits();
        ragged = ragged || is_ragged(*programs.back()->output());
      }
      most_per_job_ = waits_ || !node_.run->optimize ? 1 : ragged ? kMostRaggedPerJob : kMaxChunkElements;
      job.quick = !waits_ && sizer_->is_quick(job.chunk.size);
      std::vector<Tensor> destinations = slabs_.claim(*programs.back()->output(), job.chunk.size);
      job.work = [this, position, programs = std::move(programs), destinations = std::move(destinations)](
                     const Chunk& input) { return run(programs, input, position, destinations); };
    }
    job.limits = limits();
    return job;
  }

  Window::Limits limits() {
    const int threads = node_.run->threads;
    const int calls = calls_   ? static_cast<int>(*calls_)
                      : waits_ ? std::max(kFewestWaitingCalls, 4 * threads)
                               : threads;
    if (std::exchange(announced_calls_, calls) != calls) {
      for (const FunctionStage& stage : stages_)
        stage.node().record().allow_parallel_calls(waits_ ? calls : std::min(calls, threads));
    }
    const int64_t job = job_size();
    int64_t per_call = 2 * job;
    if (const int64_t bytes = sizer_->element_bytes(); !calls_ && !waits_ && bytes > 0) {
      per_call = std::max(per_call, std::min(kBytesAheadPerCall / bytes, kElementsAheadPerCall));
    }
    return {.capacity = calls * per_call,
            .refill = std::max(job, calls * per_call / 4),
            .calls = calls,
            .calls_wait = waits_};
  }

  std::vector<Chunk> run(const Programs& programs, const Chunk& input, int64_t position,
                         const std::vector<Tensor>& destinations) {
    const ComputeTurn turn(node_.run->cpus);
    ChunkSizer::Sample sample(*sizer_);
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
    sample.finish(input.size, most_bytes);
    return chunks;
  }

  NodeContext node_;
  std::optional<int64_t> calls_;
  std::shared_ptr<ChunkSizer> sizer_;
  BatchSlabs slabs_;
  std::vector<FunctionStage> stages_;
  StreamPtr input_;
  int64_t position_ = 0;
  bool waits_ = false;
  int64_t most_per_job_ = 1;
  int announced_calls_ = 0;
  ChunkQueue done_;
  std::optional<Window> window_;  // last, as its threads use the rest
};

void describe(const NodeSetup& node, NodeFacts& facts) {
  check_device(node.parameters, facts);
  describe_function(node, facts);
  facts.summary = summarise_parallel_calls(node.parameters);
}

// Skipping in the first would shift the positions that the second draws by, so such a pair stays apart.
bool absorbs(const NodeSetup& node, const NodeSetup& input) {
  if (input.descriptor != node.descriptor || node.parameters.need_item() || input.parameters.need_item())
    return false;
  return input.parameters.text("on_error") == "stop" &&
         input.parameters.boolean("deterministic") == node.parameters.boolean("deterministic") &&
         input.parameters.optional_integer("num_parallel_calls") ==
             node.parameters.optional_integer("num_parallel_calls");
}

}  // namespace

NodeDescriptor map_node() {
  return {.type = "map",
          .title = "Map",
          .family = NodeFamily::Transform,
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
                         device_parameter()},
          .describe = describe,
          .open = open_stream<MapStream>,
          .absorbs = absorbs};
}

}  // namespace headrace
