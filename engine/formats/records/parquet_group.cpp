#include "formats/records/parquet_group.h"

#include <algorithm>
#include <bit>

#include "core/count.h"
#include "core/work.h"
#include "io/location.h"

namespace headrace::parquet {
namespace {

using parquet_plugin::Extent;

constexpr int64_t kPieceBytes = 1 << 20;
// In a wide table, a piece is larger, or handling its columns would cost more than their values.
constexpr int64_t kPieceBytesOfAField = 32 << 10;
constexpr int64_t kMostPieceRows = 1 << 15;
// Writers end a page, and a dictionary, at about a mebibyte, but look only after this many values.
constexpr int64_t kUsualPageBytes = 1 << 20;
constexpr int64_t kValuesBetweenLooks = 1024;
constexpr int64_t kReaderBytes = 16 << 10;

constexpr int64_t kMostFetchedBytes = 64 << 20;
constexpr int64_t kLeastRemoteReadBytes = 256 << 10;
// A gap up to this size is fetched with the columns around it, as another request would cost more.
constexpr int64_t kMostGapBytes = 32 << 10;

struct FetchedRange {
  int64_t begin;
  int64_t end;
  BufferPtr bytes;
};

Column repeated(const Tensor& row, int64_t rows) {
  const Tensor all = Tensor::empty(row.dtype(), row.shape().with_leading(rows));
  const size_t bytes = row.byte_size();
  for (int64_t index = 0; index < rows; ++index) std::copy_n(row.data(), bytes, all.data() + index * bytes);
  all.keep_contents();
  return Column(all);
}

struct Piece {
  int64_t start;  // among the rows being decoded
  Chunk chunk;
  Flaws flaws;
};

// Appends the piece's first `rows` rows, with a failure in place of each flawed one.
void add_elements(Piece& piece, int64_t rows, const RecordNamesPtr& names, int64_t first_row,
                  std::vector<Chunk>& out) {
  Chunk& chunk = piece.chunk;
  chunk.origins = Origins(names, first_row, chunk.size);
  std::vector<BadRecord> bad;
  for (const auto& [row, flaw] : piece.flaws) {
    if (row < rows) bad.push_back({row, first_row + row, flaw.why, true});
  }
  for (Chunk& part :
       with_bad_records(rows == chunk.size ? std::move(chunk) : chunk.slice(0, rows), bad, names))
    out.push_back(std::move(part));
}

}  // namespace

GroupDecoder::GroupDecoder(std::shared_ptr<const Table> table, int group, int64_t allowance)
    : table_(std::move(table)),
      access_{*table_->file, group},
      row_(table_->file->groups[group].first_row),
      end_(row_ + table_->file->groups[group].rows),
      readers_(table_->sources.size()) {
  const OpenFile& file = *table_->file;
  std::vector<Extent> extents;
  int64_t bytes = 0;
  for (const Table::Source& source : table_->sources) {
    const TensorType& type = source.plan->field.type;
    row_bytes_ =
        add_counts(row_bytes_, source.column == nullptr ? static_cast<int64_t>(source.constant.byte_size())
                               : type.shape.is_known()  ? 0
                                                        : int64_t{sizeof(int64_t)});
    if (source.column == nullptr) continue;
    for (const int leaf : source.column->leaves) {
      const Extent& extent = extents.emplace_back(file.extent(group, leaf));
      bytes = add_counts(bytes, multiply_counts(extent.entries, static_cast<int64_t>(size_of(type.dtype))));
      if (type.dtype == DType::Bytes) bytes = add_counts(bytes, extent.encoded_bytes);
      // A page is held as stored and unpacked, beside the dictionary.
      const int64_t page =
          std::max(kUsualPageBytes,
                   multiply_counts(extent.encoded_bytes / (extent.entries / 2 + 1), kValuesBetweenLooks / 2));
      const int64_t held = add_counts(multiply_counts(std::min(extent.encoded_bytes, page), 3), kReaderBytes);
      page_bytes_ = add_counts(page_bytes_, held);
      largest_page_bytes_ = std::max(largest_page_bytes_, held);
    }
  }
  row_bytes_ = std::clamp<int64_t>(add_counts(row_bytes_ - 1, bytes / std::max<int64_t>(rows_left(), 1)), 1,
                                   kMaxBinaryRecordBytes);
  const int64_t piece_bytes = std::max(kPieceBytes, kPieceBytesOfAField * std::ssize(readers_));
  piece_rows_ = static_cast<int64_t>(
      std::bit_floor<uint64_t>(std::clamp<int64_t>(piece_bytes / row_bytes_, 1, kMostPieceRows)));
  if (is_remote(file.path) && !extents.empty()) fetch(std::move(extents), allowance);
}

// Neighbouring columns take one request, and the requests go side by side.
void GroupDecoder::fetch(std::vector<Extent> extents, int64_t allowance) {
  std::ranges::sort(extents, {}, &Extent::offset);
  auto ranges = std::make_shared<std::vector<FetchedRange>>();
  for (const Extent& extent : extents) {
    if (ranges->empty() || extent.offset > ranges->back().end + kMostGapBytes)
      ranges->push_back({extent.offset, extent.offset});
    ranges->back().end = std::max(ranges->back().end, extent.offset + extent.stored_bytes);
  }
  int64_t total = 0;
  for (const FetchedRange& range : *ranges) total += range.end - range.begin;
  const int64_t room = std::min(allowance, kMostFetchedBytes);
  access_.least_read_bytes = std::max(room / std::ssize(extents), kLeastRemoteReadBytes);
  waits_for_network_ = total > std::max(room, kLeastRemoteReadBytes * std::ssize(extents));
  if (waits_for_network_) return;

  const OpenFile& file = *table_->file;
  wait_for_all(ranges->size(), [&](size_t index) {
    FetchedRange& range = (*ranges)[index];
    range.bytes = std::make_shared<Buffer>(range.end - range.begin);
    range.end = range.begin +
                static_cast<int64_t>(file.read_at(range.begin, {range.bytes->data(), range.bytes->size()}));
  });
  fetched_bytes_ = total;
  access_.least_read_bytes = 0;
  access_.read_at = [ranges](int64_t offset, std::span<std::byte> out) {
    const FetchedRange& range =
        *std::prev(std::ranges::upper_bound(*ranges, offset, {}, &FetchedRange::begin));
    const size_t count = std::clamp<int64_t>(range.end - offset, 0, std::ssize(out));
    std::copy_n(range.bytes->data() + (offset - range.begin), count, out.data());
    return count;
  };
}

std::vector<Chunk> GroupDecoder::next(int64_t rows, bool keeps_pages) {
  const bool is_last = rows == rows_left();
  std::vector<Piece> pieces;
  for (int64_t row = 0; row < rows; row += pieces.back().chunk.size) {
    // Pieces end at round numbers of the file's rows, so that few batches span two and must be copied.
    const int64_t size = std::min(piece_rows_ - (row_ + row) % piece_rows_, rows - row);
    pieces.push_back({row, {.signature = table_->signature, .size = size}});
    pieces.back().chunk.columns.reserve(readers_.size());
  }
  std::exception_ptr damage;
  for (size_t field = 0; field < readers_.size(); ++field) {
    const Table::Source& source = table_->sources[field];
    std::optional<FieldReader>& reader = readers_[field];
    if (!reader && source.column != nullptr) reader.emplace(access_, *source.plan, *source.column);
    for (Piece& piece : pieces) {
      if (piece.start >= rows) break;
      const int64_t count = std::min(piece.chunk.size, rows - piece.start);
      const Column& column =
          piece.chunk.columns.emplace_back(reader ? reader->take(count, !keeps_pages && !is_last, piece.flaws)
                                                  : repeated(source.constant, count));
      if (column.size() == count) continue;
      rows = piece.start + column.size();
      damage = reader->damage();
    }
    if (is_last) reader.reset();
    if (reader && !keeps_pages) reader->rest();
  }

  std::vector<Chunk> chunks;
  for (Piece& piece : pieces) {
    if (piece.start < rows)
      add_elements(piece, std::min(piece.chunk.size, rows - piece.start), table_->names, row_ + piece.start,
                   chunks);
  }
  row_ += rows;
  if (damage) {
    chunks.push_back(failure_from(damage));
    row_ = end_;
  }
  return chunks;
}

Chunk GroupDecoder::failure_from(const std::exception_ptr& damage) const {
  const auto what = [&] {
    return fmt::format("{} is damaged: rows {} to {}, in row group {}, cannot be read", table_->file->path,
                       row_, end_ - 1, access_.group);
  };
  try {
    return through_arrow(what, [&]() -> Chunk { std::rethrow_exception(damage); });
  } catch (const Error& error) {
    return Chunk::failure(error.problem);
  }
}

}  // namespace headrace::parquet
