#include "nodes/common/common.h"
#include "nodes/transform/node_function.h"
#include "pipeline/training_warnings.h"
#include "runtime/resume/filtering_stream.h"
#include "runtime/streams/loading_stream.h"
#include "runtime/streams/row_picker.h"
#include "runtime/tuning/chunk_sizer.h"

namespace headrace {
namespace {

class FilterStream : public FilteringStream {
 public:
  explicit FilterStream(const StreamContext& context)
      : FilteringStream(context.input(), context.seek_index()),
        stage_(context),
        sizer_(context.node().state->get<ChunkSizer>()),
        fields_read_(*context.node().state->get<FieldNames>(
            "", [&] { return std::make_shared<FieldNames>(fields_read_by_function(context.node(), {})); })),
        passes_contents_(!context.wants_all_first()) {}

 private:
  int64_t request_size(int64_t most) const override {
    return loads_ ? loader_.group() : std::min(most, sizer_->elements());
  }

  // Remote files that the function reads are fetched side by side, and go on with their elements.
  void keep_from(const Chunk& chunk, int64_t position, ChunkQueue& kept) override {
    loads_ = fields_read_ && loader_.overlaps(chunk, &*fields_read_);
    if (!loads_) return judge(chunk, chunk, position, kept);
    int64_t row = 0;
    for (const Chunk& element : loader_.load(chunk, &*fields_read_)) {
      // The function may not need a file that cannot be read.
      const Chunk unread = chunk.slice(row, 1);
      const Chunk& judged = element.failed() ? unread : element;
      judge(judged, passes_contents_ ? judged : unread, position + row++, kept);
    }
  }

  void judge(const Chunk& chunk, const Chunk& passed_on, int64_t position, ChunkQueue& kept) {
    if (chunk.failed()) return kept.push(chunk);
    const Program& program = *stage_.program_for(chunk.signature);
    const CpuSlot turn(stage_.node().run->cpus);
    ChunkSizer::Sample sample(*sizer_);
    int64_t first = 0;
    for (const Chunk& answers : stage_.run(program, chunk, position, {})) {
      if (answers.failed()) {
        kept.push(answers);
        ++first;
        continue;
      }
      for (const Tensor& part : answers.columns.front().tensors()) {
        for (const bool keep : part.values<bool>()) {
          if (keep) picker_.add(passed_on, first);
          ++first;
        }
      }
      kept.push(picker_.take());
    }
    sample.finish(chunk.size, chunk.byte_size());
  }

  FunctionStage stage_;
  std::shared_ptr<ChunkSizer> sizer_;
  FieldNames fields_read_;
  bool passes_contents_;  // not to a shuffle that would hold them all
  FileLoader loader_;
  bool loads_ = false;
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
                     on_error_parameter()},
      .traits = {NodeRole::Filter, ElementFlow::DependsOnData, Failures::InOrder, Randomness::OfUserCode,
                 UserCode::Function, InputAccess::Lost, InputMemory::HostOnly, fields_read_by_function,
                 holds_one_chunk, kNoFiles},
      .describe = describe_filter,
      .open = open_stream<FilterStream>};
}

}  // namespace headrace
