#include "nodes/common/common.h"
#include "nodes/transform/map_scheduler.h"
#include "nodes/transform/node_function.h"
#include "pipeline/training_warnings.h"
#include "runtime/resume/filtering_stream.h"
#include "runtime/streams/loading_stream.h"
#include "runtime/streams/numbered_input.h"
#include "runtime/streams/row_picker.h"

namespace headrace {
namespace {

// Gives the input's elements, each with one more column: the function's answer.
class JudgedStream : public Stream {
 public:
  explicit JudgedStream(const StreamContext& context)
      : stage_(context),
        scheduler_(context),
        fields_read_(*context.node().state->get<FieldNames>(
            "", [&] { return std::make_shared<FieldNames>(fields_read_by_function(context.node(), {})); })),
        passes_contents_(!context.wants_all_first()),
        input_(context.input()) {}

  Selection restrict_to(const Selection& wanted) override { return input_.restrict_to(wanted); }

  Chunk next(int64_t most) override { return jobs_.next(most); }

 private:
  OrderedBuffer::Job next_job(int64_t room) {
    auto piece = input_.next(loaded_ ? loader_.group() : scheduler_.job_size(room));
    OrderedBuffer::Job job{.chunk = std::move(piece.chunk)};
    if (job.chunk.empty()) return job;
    if (!job.chunk.failed()) {
      const std::shared_ptr<const Program> program = stage_.program_for(job.chunk.signature);
      scheduler_.expect(
          *job.chunk.signature, *job.chunk.signature,
          {.sleeps = program->waits(),
           .scratch_bytes = has_deferred_bytes(job.chunk) ? std::nullopt : program->scratch_bytes()});
      // Remote files that the function reads are fetched side by side, and go on with their elements.
      loaded_ = fields_read_ && loader_.overlaps(job.chunk, &*fields_read_);
      job.quick = scheduler_.is_quick(job.chunk.size);
      job.work = [this, program, position = piece.position,
                  loaded = loaded_ ? loader_.load(job.chunk, &*fields_read_)
                                   : std::vector<Chunk>()](const Chunk& input) {
        MapScheduler::Call call(scheduler_);
        std::vector<Chunk> judged;
        if (loaded.empty()) judge(*program, input, input, position, judged);
        for (int64_t row = 0; row < std::ssize(loaded); ++row) {
          // The function may not need a file that cannot be read.
          const Chunk unread = input.slice(row, 1);
          const Chunk& shown = loaded[row].failed() ? unread : loaded[row];
          judge(*program, shown, passes_contents_ ? shown : unread, position + row, judged);
        }
        call.finish(input.size, input.byte_size());
        return judged;
      };
    }
    job.limits = scheduler_.limits();
    stage_.announce(job.limits);
    return job;
  }

  void judge(const Program& program, const Chunk& shown, const Chunk& passed_on, int64_t position,
             std::vector<Chunk>& judged) const {
    int64_t first = 0;
    for (const Chunk& answers : stage_.run(program, shown, position, {})) {
      judged.push_back(answers.failed() ? answers : passed_on.slice(first, answers.size));
      if (!answers.failed()) judged.back().columns.push_back(answers.columns.front());
      first += answers.size;
    }
  }

  FunctionStage stage_;
  MapScheduler scheduler_;
  FieldNames fields_read_;
  bool passes_contents_;  // not to a shuffle that would hold them all
  NumberedInput input_;
  FileLoader loader_;
  bool loaded_ = false;  // the last chunk's files
  // Last, because its threads use the other members.
  JobRunner jobs_{stage_.node(), scheduler_.overlaps(), std::bind_front(&JudgedStream::next_job, this)};
};

class FilterStream : public FilteringStream {
 public:
  explicit FilterStream(const StreamContext& context)
      : FilteringStream(open_stream<JudgedStream>(context), context.seek_index()) {}

 private:
  void keep_from(const Chunk& judged, int64_t /*position*/, ChunkQueue& kept) override {
    if (judged.failed()) return kept.push(judged);
    Chunk elements = judged;
    elements.columns.pop_back();
    int64_t row = 0;
    for (const Tensor& part : judged.columns.back().tensors()) {
      for (const bool keep : part.values<bool>()) {
        if (keep) picker_.add(elements, row);
        ++row;
      }
    }
    kept.push(picker_.take());
  }

  RowPicker picker_;
};

void describe_filter(const NodeSetup& node, NodeFacts& facts) {
  const SignaturePtr element = facts.signature;
  describe_function(node, facts);
  facts.signature = element;
  if (!facts.varied_by.empty()) facts.moved_by = node.id;
  if (!skips_errors(node)) warn_of_uneven_ranks(facts, "it drops elements");
  if (facts.count != kEndless) facts.count.reset();
  facts.summary = "keeps some";
}

}  // namespace

NodeDescriptor filter_node() {
  return {
      .type = "filter",
      .title = "Filter",
      .help = "Keeps the elements for which a function is true. Fields that it does not use are not read.",
      .parameters = {input_parameter(),
                     {.name = "fn",
                      .type = ParameterType::Function,
                      .help = "A lambda, or defs of which the last is called. Parameters take fields by "
                              "name, and it returns one bool.",
                      .starter = "def keep(**fields):\n    return True\n"},
                     on_error_parameter(),
                     parallel_calls_parameter(
                         "How many calls overlap. With 1, the work happens when the reader asks.")},
      .traits = {NodeRole::Filter, ElementFlow::DependsOnData, Failures::InOrder, Randomness::OfUserCode,
                 UserCode::Function, InputAccess::Lost, InputMemory::HostOnly, fields_read_by_function,
                 map_memory, kNoFiles},
      .describe = describe_filter,
      .open = open_stream<FilterStream>};
}

}  // namespace headrace
