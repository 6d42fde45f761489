#include <algorithm>

#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/group/stacking.h"
#include "pipeline/training_warnings.h"
#include "runtime/streams/loading_stream.h"

namespace headrace {
namespace {

// Keeps a checkpoint small; with more waiting, resuming starts from an earlier seek point.
constexpr size_t kMostPositionsInASeekPoint = 2048;

int length_field(const Signature& signature, const std::string& name) {
  const int field = field_named_by("field", signature, name);
  const TensorType& type = signature[field].type;
  if (type.shape.rank() == 0 && type.dtype != DType::Bytes)
    fail_parameter("field", fmt::format("{} is one {}, which has no length.", name, name_of(type.dtype)));
  return field;
}

void check_buckets(const std::vector<int64_t>& boundaries, const std::vector<int64_t>& sizes) {
  if (std::adjacent_find(boundaries.begin(), boundaries.end(), std::greater_equal()) != boundaries.end())
    fail_parameter("boundaries", "each boundary must be larger than the one before.");
  if (sizes.size() != boundaries.size() + 1) {
    fail_parameter("batch_sizes", fmt::format("{} make {} buckets, but batch_sizes has {}.",
                                              count_of(std::ssize(boundaries), "boundary", "boundaries"),
                                              boundaries.size() + 1, sizes.size()));
  }
}

// A seek point's cursor is the number of elements read, and then the positions of those still in a bucket.
class BucketStream : public Stream {
 public:
  explicit BucketStream(const StreamContext& context)
      : field_(context.parameters().text("field")),
        boundaries_(context.parameters().integers("boundaries")),
        sizes_(context.parameters().integers("batch_sizes")),
        drop_remainder_(context.parameters().boolean("drop_remainder")),
        input_(with_files_loaded(context.input())),
        seek_index_(context.seek_index()),
        reservation_(context.node_context(), "one batch for each bucket", "Lower batch_sizes"),
        stacker_(context.node_context(), kUnknownSize, Padding(context.parameters())),
        buckets_(sizes_.size()) {
    check_buckets(boundaries_, sizes_);
  }

  Chunk next(int64_t /*most*/) override {
    while (input_) {
      if (unsorted_.empty()) unsorted_.push(input_->next(*std::min_element(sizes_.begin(), sizes_.end())));
      if (unsorted_.empty()) {
        input_.reset();
        break;
      }
      Chunk element = unsorted_.take(1);
      const int64_t position = read_.position();
      read_.advance(1);
      if (element.failed()) return marked(std::move(element));
      const size_t index =
          std::upper_bound(boundaries_.begin(), boundaries_.end(), length_of(element)) - boundaries_.begin();
      Bucket& bucket = buckets_[index];
      const auto bytes = static_cast<int64_t>(element.byte_size());
      reservation_.resize(reservation_.bytes() + bytes);
      bucket.bytes += bytes;
      bucket.positions.push_back(position);
      bucket.elements.push(std::move(element));
      if (bucket.elements.size() == sizes_[index]) return marked(empty_out(bucket));
    }
    for (Bucket& bucket : buckets_) {
      if (!drop_remainder_ && !bucket.elements.empty()) return empty_out(bucket);
    }
    return {};
  }

 private:
  struct Bucket {
    ChunkQueue elements;
    std::vector<int64_t> positions;
    int64_t bytes = 0;
  };

  int64_t seek(int64_t position) override {
    const auto point = seek_index_ ? seek_index_->at_or_before(position) : std::nullopt;
    if (!point) return 0;
    Selection needed;
    for (const int64_t held : std::span(point->cursor).subspan(1)) needed.add(held, held + 1);
    needed.add(point->cursor.front(), kEndless);
    read_ = SelectionCursor(input_->restrict_to(needed));
    return made_ = point->position;
  }

  int64_t length_of(const Chunk& element) const {
    const Tensor value = element.columns[length_field(*element.signature, field_)].row(0);
    return value.shape().rank() > 0 ? value.shape()[0] : std::ssize(value.values<BytesView>()[0].view());
  }

  Chunk empty_out(Bucket& bucket) {
    reservation_.resize(reservation_.bytes() - std::exchange(bucket.bytes, 0));
    bucket.positions.clear();
    return stacker_.stack(bucket.elements, bucket.elements.size());
  }

  Chunk marked(Chunk batch) {
    ++made_;
    if (!seek_index_) return batch;
    SeekPoint point{made_, {read_.position()}};
    for (const Bucket& bucket : buckets_)
      point.cursor.insert(point.cursor.end(), bucket.positions.begin(), bucket.positions.end());
    std::sort(point.cursor.begin() + 1, point.cursor.end());
    if (point.cursor.size() <= kMostPositionsInASeekPoint) seek_index_->mark(std::move(point));
    return batch;
  }

  std::string field_;
  std::vector<int64_t> boundaries_;
  std::vector<int64_t> sizes_;
  bool drop_remainder_;
  StreamPtr input_;
  SeekIndexPtr seek_index_;
  Reservation reservation_;
  Stacker stacker_;
  std::vector<Bucket> buckets_;
  ChunkQueue unsorted_;
  SelectionCursor read_;
  int64_t made_ = 0;
};

void describe_bucket_by_length(const NodeSetup& node, NodeFacts& facts) {
  const Parameters& parameters = node.parameters;
  facts.class_run = 0;
  if (!facts.varied_by.empty()) facts.moved_by = node.id;
  warn_of_uneven_ranks(facts, "it groups elements by length");
  if (facts.count != kEndless) facts.count.reset();
  const SignaturePtr element = facts.signature;
  if (element) facts.signature = batched_signature(*element, kUnknownSize);
  if (parameters.need_item()) return;
  const auto sizes = parameters.integers("batch_sizes");
  check_buckets(parameters.integers("boundaries"), sizes);
  if (element) {
    length_field(*element, parameters.text("field"));
    Padding(parameters).check(*element);
  }
  facts.summary = fmt::format("{} buckets by {}", sizes.size(), parameters.text("field"));
}

FieldNames fields_read(const NodeSetup& node, const FieldSet& /*unread*/) {
  return fields_in_parameters(node, {"field"});
}

}  // namespace

NodeDescriptor bucket_by_length_node() {
  return {.type = "bucket_by_length",
          .title = "Bucket by length",
          .help = "Makes padded batches of elements of similar length, so that there is little padding.",
          .parameters = {input_parameter(),
                         {.name = "field",
                          .help = "The field whose first axis is the length. For text, its bytes count.",
                          .starter = "tokens"},
                         {.name = "boundaries",
                          .type = ParameterType::IntegerList,
                          .help = "The lengths at which the next bucket starts, in rising order.",
                          .minimum = 0,
                          .starter = "[32, 128]"},
                         {.name = "batch_sizes",
                          .type = ParameterType::IntegerList,
                          .help = "One for each bucket, which is one more than there are boundaries.",
                          .minimum = 1,
                          .starter = "[64, 32, 16]"},
                         pad_value_parameter(),
                         drop_remainder_parameter()},
          .traits = {NodeRole::Batch, ElementFlow::DependsOnData, Failures::InOrder, Randomness::None,
                     UserCode::None, InputAccess::Lost, InputMemory::HostOnly, fields_read, batch_memory,
                     kNoFiles},
          .describe = describe_bucket_by_length,
          .open = open_stream<BucketStream>};
}

}  // namespace headrace
