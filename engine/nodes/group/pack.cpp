#include <algorithm>
#include <deque>
#include <numeric>

#include "core/text.h"
#include "kernels/numeric/strided_copy.h"
#include "nodes/common/common.h"
#include "nodes/group/stacking.h"
#include "pipeline/training_warnings.h"
#include "runtime/streams/failures.h"

namespace headrace {
namespace {

constexpr int64_t kMostLength = 1 << 24;
constexpr int64_t kValuesAtOnce = 1 << 17;
// best_fit packs this many rows' worth together. What is left over in the last is then under 1% of them.
constexpr int64_t kRowsFittedTogether = 128;
constexpr std::array<std::string_view, 2> kAddedFields{"position_ids", "segment_ids"};

SignaturePtr packed_signature(const Signature& element, int64_t length) {
  Signature packed = element;
  for (Field& field : packed) {
    if (field.type.shape.rank() != 1 || field.type.dtype == DType::Bytes) {
      fail(
          "{} is {}, but only vectors of numbers can be packed. In a map, return just those, as in "
          "{{\"tokens\": tokenize(text, file)}}.",
          field.name, to_string(field.type));
    }
    if (std::ranges::count(kAddedFields, field.name) > 0)
      fail("its input has {} already, which it would replace. Drop or rename that in a map.", field.name);
    field.type.shape = {length};
  }
  for (const std::string_view name : kAddedFields)
    packed.push_back({std::string(name), {DType::Int32, {length}}});
  return make_signature(std::move(packed));
}

// Some or all of an element.
struct Piece {
  std::shared_ptr<const Chunk> chunk;
  int64_t element = 0;
  int64_t first = 0;
  int64_t count = 0;

  Piece cut(int64_t most) {
    const int64_t taken = std::min(most, count);
    count -= taken;
    return {chunk, element, std::exchange(first, first + taken), taken};
  }
};
// A failed element is a row of one piece.
using Row = std::vector<Piece>;

// The longest piece goes first, into the fullest row that has room. Rows come in the order of their longest
// pieces in the input, so that a batch's are no more alike than any others.
std::vector<Row> fitted(const std::vector<Piece>& pieces, int64_t length) {
  std::vector<size_t> order(pieces.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t place) { return pieces[place].count; });
  std::vector<Row> rows(pieces.size());
  std::multimap<int64_t, size_t> by_room;
  for (const size_t place : order) {
    auto found = by_room.lower_bound(pieces[place].count);
    if (found == by_room.end()) found = by_room.emplace(length, place);
    auto row = by_room.extract(found);
    rows[row.mapped()].push_back(pieces[place]);
    row.key() -= pieces[place].count;
    by_room.insert(std::move(row));
  }
  std::erase_if(rows, [](const Row& row) { return row.empty(); });
  return rows;
}

// A seek point's cursor is an element, and how many of its values are in earlier rows.
class PackStream : public Stream {
 public:
  explicit PackStream(const StreamContext& context)
      : length_(context.parameters().integer("length")),
        fits_(context.parameters().text("method") == "best_fit"),
        padding_(context.parameters()),
        input_(context.input()),
        seek_index_(context.seek_index()) {}

  Chunk next(int64_t most) override {
    most = std::min(most, 1 + kValuesAtOnce / length_);
    // It waits for its input only while it has nothing to give.
    while (input_ && std::ssize(rows_) < most && (rows_.empty() || has_more_at_hand())) advance();
    if (rows_.empty()) return {};
    const auto is_failure = [](const Row& row) { return row[0].chunk->failed(); };
    const auto end = rows_.begin() + std::min(most, std::ssize(rows_));
    const int64_t count = std::find_if(rows_.begin(), end, is_failure) - rows_.begin();
    Chunk chunk = count == 0 ? as_many(*rows_[0][0].chunk) : written(count);
    rows_.erase(rows_.begin(), rows_.begin() + chunk.size);
    return chunk;
  }

 private:
  int64_t seek(int64_t position) override {
    const auto point = seek_index_ ? seek_index_->at_or_before(position) : std::nullopt;
    if (!point || point->cursor.size() != 2) return 0;
    input_->restrict_to(Selection::from(read_ = point->cursor[0]));
    skipped_ = std::max<int64_t>(point->cursor[1], 0);
    return made_ = point->position;
  }

  bool has_more_at_hand() const {
    return rest_.count > 0 || (rest_.chunk && rest_.element + 1 < rest_.chunk->size);
  }

  void advance() {
    if (rest_.count == 0) return read_element();
    pieces_.push_back(rest_.cut(fits_ ? length_ : length_ - held_));
    held_ += pieces_.back().count;
    if (held_ < length_ * (fits_ ? kRowsFittedTogether : 1)) return;
    close_rows();
    if (seek_index_)
      seek_index_->mark({made_, {rest_.count > 0 ? read_ - 1 : read_, rest_.count > 0 ? rest_.first : 0}});
  }

  void read_element() {
    throw_if_cancelled();
    rest_ = has_more_at_hand() ? Piece{rest_.chunk, rest_.element + 1}
                               : Piece{std::make_shared<Chunk>(input_->next(elements_at_once_))};
    const Chunk& chunk = *rest_.chunk;
    if (chunk.empty()) {
      input_.reset();
      return close_rows();
    }
    ++read_;
    if (chunk.failed()) return add({rest_});
    if (rest_.element == 0) adopt(chunk);
    const int64_t count = chunk.columns[0].row(rest_.element).count();
    for (size_t field = 1; field < chunk.columns.size(); ++field) {
      const int64_t own = chunk.columns[field].row(rest_.element).count();
      if (own == count) continue;
      const Problem problem{.message =
                                fmt::format("the fields differ in length: {} has {} values, and {} has {}.",
                                            signature_->front().name, count, (*signature_)[field].name, own)};
      return add({{std::make_shared<Chunk>(chunk.failure_of(rest_.element, problem))}});
    }
    rest_.count = count;
    rest_.cut(std::exchange(skipped_, 0));
  }

  void adopt(const Chunk& chunk) {
    const auto values =
        static_cast<int64_t>(chunk.columns[0].byte_size() / size_of(chunk.signature->front().type.dtype));
    elements_at_once_ = std::min(1 + kValuesAtOnce * chunk.size / (values + 1), kMaxChunkElements);
    if (std::exchange(input_signature_, chunk.signature) == chunk.signature) return;
    const SignaturePtr packed = packed_signature(*chunk.signature, length_);
    if (signature_ && *signature_ != *packed)
      fail("its input changes from {} to {}, which cannot share a row.", to_string(*signature_),
           to_string(*packed));
    signature_ = packed;
  }

  void add(Row row) {
    rows_.push_back(std::move(row));
    ++made_;
  }

  void close_rows() {
    if (fits_) {
      for (Row& row : fitted(pieces_, length_)) add(std::move(row));
    } else if (!pieces_.empty()) {
      add(pieces_);
    }
    pieces_.clear();
    held_ = 0;
  }

  Chunk written(int64_t count) {
    Chunk chunk{signature_, count};
    const size_t given = signature_->size() - kAddedFields.size();
    for (const Field& field : *signature_)
      chunk.columns.emplace_back(Tensor::empty(field.type.dtype, {count, length_}));
    for (int64_t row = 0; row < count; ++row) {
      chunk.origins.append(rows_[row][0].chunk->origins, rows_[row][0].element, 1);
      const std::span positions = chunk.columns[given].row(row).values<int32_t>();
      const std::span segments = chunk.columns[given + 1].row(row).values<int32_t>();
      int64_t at = 0;
      int32_t segment = 0;
      for (const Piece& piece : rows_[row]) {
        for (size_t field = 0; field < given; ++field) {
          copy_values(piece.chunk->columns[field].row(piece.element).rows(piece.first, piece.count),
                      chunk.columns[field].row(row).rows(at, piece.count));
        }
        std::iota(&positions[at], &positions[at] + piece.count, 0);
        std::fill_n(&segments[at], piece.count, ++segment);
        at += piece.count;
      }
      if (at == length_) continue;
      std::ranges::fill(positions.subspan(at), 0);
      std::ranges::fill(segments.subspan(at), 0);
      for (size_t field = 0; field < given; ++field) {
        const Tensor gap = chunk.columns[field].row(row).rows(at, length_ - at);
        numeric::fill(gap.dtype(), padding_.value_for((*signature_)[field]).data(), gap.data(), gap.count());
      }
    }
    return chunk;
  }

  const int64_t length_;
  const bool fits_;
  const Padding padding_;
  StreamPtr input_;  // null once it has ended
  SeekIndexPtr seek_index_;
  SignaturePtr input_signature_;
  SignaturePtr signature_;
  int64_t elements_at_once_ = 16;
  Piece rest_;                 // of the last element that was read
  std::vector<Piece> pieces_;  // that are in no row yet
  int64_t held_ = 0;           // their values
  std::deque<Row> rows_;
  int64_t read_ = 0;
  int64_t skipped_ = 0;  // of the next element
  int64_t made_ = 0;
};

void describe_pack(const NodeSetup& node, NodeFacts& facts) {
  const Parameters& parameters = node.parameters;
  facts.class_run = 0;
  if (!facts.varied_by.empty()) facts.moved_by = node.id;
  warn_of_uneven_ranks(facts, "it packs elements of any length");
  if (facts.count != kEndless) facts.count.reset();
  const SignaturePtr element = std::exchange(facts.signature, nullptr);
  if (parameters.need_item()) return;
  facts.summary = fmt::format("rows of {}", format_count(parameters.integer("length")));
  if (!element) return;
  facts.signature = packed_signature(*element, parameters.integer("length"));
  Padding(parameters).check(*element);
}

}  // namespace

NodeDescriptor pack_node() {
  return {
      .type = "pack",
      .title = "Pack",
      .help =
          "Joins vectors, such as documents' tokens, into rows of one length. It adds position_ids, and "
          "segment_ids that count a row's documents from 1 and are 0 in padding.",
      .parameters = {input_parameter(),
                     {.name = "length",
                      .type = ParameterType::Integer,
                      .help = "How many values a row has.",
                      .minimum = 1,
                      .maximum = kMostLength,
                      .starter = "1024"},
                     {.name = "method",
                      .type = ParameterType::Choice,
                      .help =
                          "concatenate cuts wherever a row ends, and pads only the last. best_fit never cuts "
                          "an element that fits in a row.",
                      .default_value = "concatenate",
                      .words = {"concatenate", "best_fit"}},
                     pad_value_parameter()},
      .traits = {NodeRole::Unbatch, ElementFlow::DependsOnData, Failures::InOrder, Randomness::None,
                 UserCode::None, InputAccess::Lost, InputMemory::HostOnly, reads_all_fields, holds_one_chunk,
                 kNoFiles},
      .describe = describe_pack,
      .open = open_stream<PackStream>};
}

}  // namespace headrace
