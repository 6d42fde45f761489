#include "formats/records/record_formats.h"

#include <algorithm>
#include <unordered_map>

#include "core/count.h"
#include "formats/records/budgeted_file.h"
#include "formats/records/parquet_group.h"
#include "formats/records/parquet_paths.h"
#include "formats/records/parquet_survey.h"
#include "formats/text/numbers.h"

namespace headrace {
namespace parquet {
namespace {

// A row group up to this size is decoded whole by one thread, in parallel with others. A larger one is
// streamed.
constexpr int64_t kLargestBlockBytes = 32 << 20;

class ParquetFile : public BudgetedFile {
 public:
  explicit ParquetFile(std::shared_ptr<const Table> table) : table_(std::move(table)) {}

  bool go_to(std::span<const int64_t> cursor) override {
    if (cursor.size() != 1 || cursor[0] < 0 || cursor[0] > std::ssize(table_->file->groups)) return false;
    next_group_ = static_cast<int>(cursor[0]);
    return true;
  }

  std::optional<RecordBlock> next_block() override {
    std::vector<int64_t> cursor;
    while (!decoder_ || decoder_->rows_left() == 0) {
      decoder_.reset();
      holds_pages_ = false;
      if (next_group_ == std::ssize(table_->file->groups)) return std::nullopt;
      const int group = next_group_++;
      if (table_->file->groups[group].rows == 0) continue;
      cursor = {group};
      try {
        decoder_ = std::make_shared<GroupDecoder>(table_, group, allowance());
      } catch (const Error& error) {
        return block_of({Chunk::failure(error.problem)}, 0, cursor);
      }
      note_needs();
      // Workers must not wait for a network.
      if (!is_one_block() || decoder_->waits_for_network()) continue;

      const size_t held = bytes_left() + decoder_->fetched_bytes();
      return RecordBlock{[whole = std::move(decoder_)] { return whole->next(whole->rows_left(), false); },
                         held, cursor};
    }
    // Where there is no room for every column's pages, they are decoded again for each block. That saves
    // nothing if one column has most of them.
    const int64_t pages = decoder_->page_bytes();
    const bool keeps_pages =
        pages <= allowance() || decoder_->largest_page_bytes() > pages / 3 || decoder_->waits_for_network();
    int64_t rows = std::clamp<int64_t>(std::min(allowance(), kLargestBlockBytes) / decoder_->row_bytes(), 1,
                                       decoder_->rows_left());
    if (keeps_pages) rows = std::min(rows, decoder_->piece_rows());
    if (!holds_pages_ && is_one_block()) rows = decoder_->rows_left();
    holds_pages_ = keeps_pages;
    return block_of(decoder_->next(rows, keeps_pages), rows * decoder_->row_bytes(), cursor);
  }

  Needs needs() const override { return needs_; }

 private:
  void note_needs() {
    const bool is_whole = bytes_left() <= largest_block_bytes();
    const int64_t pages = is_whole ? decoder_->largest_page_bytes() : decoder_->page_bytes();
    // The decoder gives the most that pages can take, and they seldom take more than two thirds of it.
    needs_ = {static_cast<size_t>(is_whole ? bytes_left() : decoder_->piece_rows() * decoder_->row_bytes()),
              static_cast<size_t>(pages / 3 * 2 + decoder_->fetched_bytes())};
  }

  int64_t bytes_left() const { return multiply_counts(decoder_->rows_left(), decoder_->row_bytes()); }

  // A wide group can take less whole than its pages would.
  int64_t largest_block_bytes() const { return std::max(kLargestBlockBytes, decoder_->page_bytes() / 2); }
  // Whether the rest of the group may be decoded at once.
  bool is_one_block() const { return bytes_left() <= std::min(allowance(), largest_block_bytes()); }

  static RecordBlock block_of(std::vector<Chunk> chunks, size_t bytes, std::vector<int64_t> cursor) {
    return {[chunks = std::move(chunks)]() mutable { return std::move(chunks); }, bytes, std::move(cursor)};
  }

  std::shared_ptr<const Table> table_;
  int next_group_ = 0;
  Needs needs_;
  bool holds_pages_ = false;
  std::shared_ptr<GroupDecoder> decoder_;
};

bool can_hold(const TensorType& type, const OpenFile& file, const StoredColumn& column) {
  if (!column.type) return false;
  const int rank = column.type->shape.rank();
  if (file.leaf_of(column).kind == Leaf::Kind::Null) return rank > 0 && rank <= type.shape.rank();
  return rank == type.shape.rank() && (type.dtype == DType::Bytes) == (column.type->dtype == DType::Bytes);
}

// What stands for a value that is null throughout a file.
Tensor null_of(const FieldPlan& plan, const std::string& path) {
  if (plan.fallback_row.defined()) return plan.fallback_row;
  if (plan.field.type == TensorType{DType::Bytes}) return Tensor::scalar(Bytes());
  fail("{}: {}", path, null_message(plan.field));
}

Tensor value_of(const Partition& partition, const FieldPlan& plan, const std::string& path) {
  if (!partition.value) return null_of(plan, path);
  const TensorType& type = plan.field.type;
  if (type == TensorType{DType::Bytes}) return Tensor::scalar(Bytes(*partition.value));
  Tensor value = Tensor::empty(type.dtype, {});
  if (type.shape.rank() > 0 ||
      store_number(*partition.value, NumberStyle::Point, type.dtype, value.data()) != Stored::Done) {
    fail("{} is in a folder {}={}, which is not {}. Give it as bytes in types.", path, partition.name,
         *partition.value, to_string(type));
  }
  return value;
}

class ParquetFormat : public RecordFormat {
 public:
  ParquetFormat(const SourcePaths& files, const ParquetOptions& options)
      : ignores_others_(!options.columns.empty()) {
    Survey found = survey(files, options);
    count = found.count;
    only_file_ = std::move(found.only_file);
    groups_ = std::make_shared<const std::vector<Survey::Group>>(std::move(found.groups));
    set_fields(std::move(found.fields));
  }

  std::shared_ptr<const RecordFormat> without(const std::set<std::string>& fields) const override {
    auto format = std::make_shared<ParquetFormat>(*this);
    std::vector<FieldPlan> kept = fields_;
    std::erase_if(kept, [&](const FieldPlan& plan) { return fields.contains(plan.field.name); });
    format->set_fields(std::move(kept));
    format->ignores_others_ = true;
    return format;
  }

  std::unique_ptr<RecordFile> open(const std::string& path) const override {
    auto table =
        std::make_shared<Table>(Table{.signature = signature, .names = numbered_records(path + " row")});
    table->file =
        only_file_ && only_file_->path == path ? only_file_ : std::make_shared<const OpenFile>(path);
    for (const FieldPlan& plan : fields_) table->sources.push_back({&plan});
    if (table->file->rows > 0) match_columns(*table);
    return std::make_unique<ParquetFile>(std::move(table));
  }

  std::optional<BlockPlace> locate(int64_t position) const override {
    if (!count || groups_->empty()) return std::nullopt;
    const Survey::Group& group =
        *std::prev(std::ranges::upper_bound(*groups_, position, {}, &Survey::Group::position));
    return BlockPlace{group.position, group.file, {group.index}};
  }

 private:
  void set_fields(std::vector<FieldPlan> plans) {
    fields_ = std::move(plans);
    places_.clear();
    Signature fields;
    for (const FieldPlan& plan : fields_) {
      places_.emplace(plan.field.name, fields.size());
      fields.push_back(plan.field);
    }
    signature = make_signature(std::move(fields));
  }

  void match_columns(Table& table) const {
    const OpenFile& file = *table.file;
    for (const StoredColumn& column : file.columns) {
      if (const auto place = places_.find(column.name); place != places_.end()) {
        if (std::exchange(table.sources[place->second].column, &column) != nullptr)
          fail("{} has two columns called {}. Name the others in columns.", file.path, column.name);
      } else if (!ignores_others_ && !is_pandas_index(column.name)) {
        fail("{} has a column {}, which the first file lacks. Name the ones to read in columns.", file.path,
             column.name);
      }
    }
    const std::vector<Partition> partitions = partitions_of(file.path);
    for (Table::Source& source : table.sources) {
      const FieldPlan& plan = *source.plan;
      const Field& field = plan.field;
      if (source.column == nullptr) {
        const auto partition = std::ranges::find(partitions, field.name, &Partition::name);
        source.constant =
            partition != partitions.end() ? value_of(*partition, plan, file.path) : plan.fallback_row;
        if (source.constant.defined()) continue;
        fail(
            "{} has no column {}, which another file has. Give it a value in defaults, or name the ones to "
            "read in columns.",
            file.path, field.name);
      }
      const StoredColumn& column = *source.column;
      if (can_hold(field.type, file, column) || is_read_as_json(field, column)) {
        check_time_unit(field.name, file.path, file.leaf_of(column).time_unit, plan.time_unit);
      } else if (file.is_all_null(column)) {
        source = {.plan = &plan, .constant = null_of(plan, file.path)};
      } else {
        fail(
            "column {} of {} is {}, which {} cannot hold. State its type in types: bytes holds anything, as "
            "text.",
            field.name, file.path, column.type ? to_string(*column.type) : "no tensor",
            to_string(field.type));
      }
    }
  }

  bool ignores_others_;
  std::vector<FieldPlan> fields_;
  std::unordered_map<std::string, size_t> places_;  // in fields_
  std::shared_ptr<const std::vector<Survey::Group>> groups_;
  std::shared_ptr<const OpenFile> only_file_;
};

}  // namespace
}  // namespace parquet

std::shared_ptr<const RecordFormat> parquet_format(const SourcePaths& files, const ParquetOptions& options) {
  return std::make_shared<parquet::ParquetFormat>(files, options);
}

}  // namespace headrace
