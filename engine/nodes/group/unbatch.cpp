#include <algorithm>

#include "nodes/common/common.h"
#include "pipeline/training_warnings.h"
#include "pipeline/upstream.h"
#include "runtime/streams/chunk_queue.h"
#include "runtime/streams/failures.h"

namespace headrace {
namespace {

SignaturePtr unbatched_signature(const Signature& batch) {
  Signature element = batch;
  for (Field& field : element) {
    if (field.type.shape.rank() == 0)
      fail("{} is one {}, so it has no first axis to split. Drop it or repeat it in a map first.", field.name,
           name_of(field.type.dtype));
    field.type.shape = field.type.shape.without_leading();
  }
  return make_signature(std::move(element));
}

// Records are positions in the output, so that they do not depend on how the batches were chunked.
class RowNames : public RecordNames {
 public:
  RowNames(Origins batches, int64_t first_record, int64_t rows)
      : batches_(std::move(batches)), first_record_(first_record), rows_(rows) {}

  std::string name(int64_t record) const override {
    record -= first_record_;
    const std::string batch = batches_.name(record / rows_);
    return fmt::format("row {} of the batch{}{}", record % rows_, batch.empty() ? "" : " from ", batch);
  }

  std::vector<std::string> samples(int64_t record) const override {
    const auto all = batches_.samples((record - first_record_) / rows_);
    return {std::ssize(all) == rows_ ? all[(record - first_record_) % rows_] : name(record)};
  }

 private:
  Origins batches_;
  int64_t first_record_;
  int64_t rows_;
};

// A seek point's cursor is the number of batches read.
class UnbatchStream : public Stream {
 public:
  explicit UnbatchStream(const StreamContext& context)
      : input_(context.input()), seek_index_(context.seek_index()) {}

  Chunk next(int64_t most) override {
    while (rows_.empty()) {
      if (batches_.empty()) batches_.push(input_->next(std::max<int64_t>(1, most / last_size_)));
      if (batches_.empty()) return {};
      const auto& columns = batches_.front().columns;
      const bool dense =
          std::all_of(columns.begin(), columns.end(), [](const Column& column) { return column.is_dense(); });
      const Chunk batches = batches_.take(dense ? kEndless : 1);
      split(batches);
      read_ += batches.size;
      made_ += rows_.size();
      if (seek_index_) seek_index_->mark({made_, {read_}});
    }
    return rows_.take(most);
  }

 private:
  int64_t seek(int64_t position) override {
    const auto point = seek_index_ ? seek_index_->at_or_before(position) : std::nullopt;
    if (!point) return 0;
    read_ = point->cursor.front();
    input_->restrict_to(Selection::from(read_));
    return made_ = point->position;
  }

  // The batches all have one shape.
  void split(const Chunk& batches) {
    if (batches.failed()) return rows_.push(as_many(batches));
    if (std::exchange(batch_signature_, batches.signature) != batches.signature)
      signature_ = unbatched_signature(*batches.signature);
    const int64_t size = batches.columns.front().row(0).shape()[0];
    Chunk rows{signature_, batches.size * size};
    for (size_t field = 0; field < batches.columns.size(); ++field) {
      const Tensor first = batches.columns[field].row(0);
      if (first.shape()[0] != size) {
        const Problem problem{.message =
                                  fmt::format("the fields differ in length: {} has {} rows, and {} has {}.",
                                              signature_->front().name, size, (*signature_)[field].name,
                                              first.shape()[0])};
        for (int64_t batch = 0; batch < batches.size; ++batch)
          rows_.push(as_many(batches.failure_of(batch, problem)));
        return;
      }
      rows.columns.emplace_back(batches.columns[field].tensors().front().reshaped(
          first.shape().without_leading().with_leading(rows.size)));
    }
    rows.origins = Origins(std::make_shared<RowNames>(batches.origins, made_, size), made_, rows.size);
    last_size_ = std::max<int64_t>(1, size);
    rows_.push(std::move(rows));
  }

  StreamPtr input_;
  SeekIndexPtr seek_index_;
  ChunkQueue batches_;
  ChunkQueue rows_;
  SignaturePtr batch_signature_;
  SignaturePtr signature_;
  int64_t last_size_ = kEndless;
  int64_t read_ = 0;
  int64_t made_ = 0;
};

void describe_unbatch(const NodeSetup& node, NodeFacts& facts) {
  int64_t rows = kUnknownSize;
  if (const SignaturePtr batch = facts.signature) {
    facts.signature = unbatched_signature(*batch);
    rows = batch->front().type.shape[0];
  }
  if (facts.count && rows != kUnknownSize) {
    facts.count = multiply_counts(*facts.count, rows);
  } else if (facts.count != kEndless) {
    facts.count.reset();
  }
  if (rows == kUnknownSize && !facts.varied_by.empty()) facts.moved_by = node.id;
  // The batches of an evenly sharded input are of the same sizes on every rank; documents are not.
  const auto batches = [](const NodeSetup* earlier) { return earlier->is(NodeRole::Batch); };
  if (rows == kUnknownSize && !facts.sharded_by.empty() && std::ranges::none_of(upstream_of(node), batches))
    warn_of_uneven_ranks(facts, "it splits elements of any length");
  facts.summary = "a row at a time";
}

}  // namespace

NodeDescriptor unbatch_node() {
  return {.type = "unbatch",
          .title = "Unbatch",
          .help = "Splits each element along its first axis, which must be as long in every field.",
          .parameters = {input_parameter()},
          .traits = {NodeRole::Unbatch, ElementFlow::ChangesCount, Failures::InOrder, Randomness::None,
                     UserCode::None, InputAccess::Lost, InputMemory::HostOrGpu, reads_all_fields,
                     holds_one_chunk, kNoFiles},
          .describe = describe_unbatch,
          .open = open_stream<UnbatchStream>};
}

}  // namespace headrace
