#include "formats/records/record_formats.h"

#include <dlfcn.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/count.h"
#include "core/text.h"
#include "core/work.h"
#include "formats/archive.h"
#include "formats/records/parquet_rows.h"

namespace headrace {
namespace {

namespace plugin = parquet_plugin;

// A row group up to this size is decoded whole by one thread, in parallel with others. A larger one is
// streamed.
constexpr int64_t kLargestWholeGroupBytes = 32 << 20;
// Batches start small and grow, as a dictionary can hide how large its rows are.
constexpr int64_t kFirstBatchRows = 16;
constexpr int64_t kMostBatchRows = 1 << 15;
constexpr int64_t kBatchBytes = 1 << 20;

plugin::Open plugin_entry() {
  static const plugin::Open entry = [] {
    void* library = dlopen("$ORIGIN/../lib/libheadrace_parquet.so", RTLD_NOW | RTLD_LOCAL);
    void* symbol = library != nullptr ? dlsym(library, plugin::kOpenSymbol) : nullptr;
    if (symbol == nullptr) {
      fail_as(
          "missing-library",
          "this build cannot read Parquet, as it lacks Apache Arrow ({}). Run installer/arrow.sh, then build "
          "again.",
          dlerror());
    }
    return *static_cast<const plugin::Open*>(symbol);
  }();
  return entry;
}

// Runs `action`, and turns an exception from Arrow into the Error "`what` (Arrow's message)."
template <typename Action>
auto through_arrow(const std::string& what, Action action) {
  try {
    return action();
  } catch (const Error&) {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& error) {
    std::string_view reason = error.what();
    reason = reason.substr(0, std::min<size_t>(reason.find('\n'), 300));
    fail("{} ({}).", what, reason.substr(0, reason.find_last_not_of(". ") + 1));
  }
}

// The unit in a type such as timestamp[ms, tz=UTC]. It is empty if the column is not a time.
std::string time_unit_of(const plugin::Leaf& leaf) {
  const size_t unit = leaf.arrow_type.find('[') + 1;
  if (unit == 0 || (leaf.dtype != DType::Int64 && leaf.dtype != DType::Int32)) return {};
  return leaf.arrow_type.substr(unit, leaf.arrow_type.find_first_of(",]", unit) - unit);
}

struct RowGroup {
  int64_t first_row;
  int64_t rows;
};

struct OpenFile {
  explicit OpenFile(const std::string& path) : path(path) {
    const std::shared_ptr<const RandomAccessFile> bytes = open_unpacked(path);
    through_arrow(path + " is not a whole Parquet file", [&] {
      file = plugin_entry()(
          {bytes->size(),
           [bytes](int64_t offset, std::span<std::byte> out) { return bytes->read_at(offset, out); },
           is_remote(path)});
      for (int group = 0; group < file->row_groups(); ++group) {
        groups.push_back({rows, file->rows_in(group)});
        if (groups.back().rows < 0 || __builtin_add_overflow(rows, groups.back().rows, &rows))
          fail("{} is damaged: row group {} claims {} rows.", path, group, groups.back().rows);
      }
    });
  }

  TensorType type_of(const plugin::Leaf& leaf) const {
    if (!leaf.dtype || leaf.sizes.size() > kMaxElementRank) {
      fail("column {} of {} is {}, which no tensor can hold. Name the others in columns.", leaf.name, path,
           leaf.dtype ? fmt::format("nested more than {} lists deep", kMaxElementRank) : leaf.arrow_type);
    }
    TensorType type{*leaf.dtype};
    for (const int64_t size : leaf.sizes) type.shape.push_back(std::max(size, kUnknownSize));
    if (footprint_of(type) > kMaxBinaryRecordBytes) {
      fail("column {} of {} is {}: the limit is {} a row.", leaf.name, path, to_string(type),
           format_bytes(kMaxBinaryRecordBytes));
    }
    return type;
  }

  std::string path;
  std::unique_ptr<plugin::File> file;
  std::vector<RowGroup> groups;
  int64_t rows = 0;
};

Signature chosen_fields(const OpenFile& opened, const std::vector<std::string>& columns) {
  const std::vector<plugin::Leaf>& leaves = opened.file->leaves();
  std::multimap<std::string, const plugin::Leaf*> by_name;
  std::vector<const plugin::Leaf*> chosen;
  for (const plugin::Leaf& leaf : leaves) {
    by_name.emplace(leaf.name, &leaf);
    for (const std::string& parent : leaf.parents) by_name.emplace(parent, &leaf);
    if (columns.empty()) chosen.push_back(&leaf);
  }
  for (const std::string& column : columns) {
    const auto [begin, end] = by_name.equal_range(column);
    for (auto match = begin; match != end; ++match) chosen.push_back(match->second);
    if (begin != end) continue;
    std::vector<std::string> names;
    names.reserve(leaves.size());
    for (const plugin::Leaf& leaf : leaves) names.push_back(leaf.name);
    throw Error(Problem{
        .message = fmt::format("{} has no column {}. {}", opened.path, column, suggest_name(column, names)),
        .parameter = "columns"});
  }
  Signature fields;
  std::set<const plugin::Leaf*> taken;
  for (const plugin::Leaf* leaf : chosen) {
    if (taken.insert(leaf).second) fields.push_back({leaf->name, opened.type_of(*leaf)});
  }
  if (fields.empty()) fail("{} has no columns.", opened.path);
  return fields;
}

// One file's columns, matched by name to the node's fields.
struct Table : OpenFile {
  Table(const std::string& path, SignaturePtr wanted, std::vector<ParquetField> how, bool ignores_others)
      : OpenFile(path), signature(std::move(wanted)), fields(std::move(how)) {
    std::map<std::string_view, size_t> field_by_name;
    for (const Field& field : *signature) field_by_name.emplace(field.name, field_by_name.size());
    std::vector<bool> found(fields.size());
    for (int index = 0; index < std::ssize(file->leaves()); ++index) {
      const plugin::Leaf& leaf = file->leaves()[index];
      const auto match = field_by_name.find(leaf.name);
      if (match == field_by_name.end()) {
        // pandas stores its index only where rows have been left out or reordered.
        if (ignores_others || leaf.name.starts_with("__index_level_")) continue;
        fail("{} has a column {}, which the first file lacks. Name the ones to read in columns.", path,
             leaf.name);
      }
      if (found[match->second])
        fail("{} has two columns called {}. Name the others in columns.", path, leaf.name);
      if (const TensorType& expected = (*signature)[match->second].type; type_of(leaf) != expected) {
        fail("column {} of {} is {}, but the first file's is {}.", leaf.name, path, to_string(type_of(leaf)),
             to_string(expected));
      }
      found[match->second] = true;
      fields[match->second].leaf = leaves.size();
      fields[match->second].is_uint64 = leaf.is_uint64;
      leaves.push_back(index);
    }
    if (const size_t lacking = std::find(found.begin(), found.end(), false) - found.begin();
        lacking < found.size()) {
      fail("{} has no column {}, which the first file has. Name the ones to read in columns.", path,
           (*signature)[lacking].name);
    }
  }

  SignaturePtr signature;
  std::vector<ParquetField> fields;
  std::vector<int> leaves;  // those to read
  RecordNamesPtr names = numbered_records(path + " row");
};

// Some rows of a group, or the damage that ends it.
struct Piece {
  std::vector<Chunk> elements(const Table& table) const {
    if (damage) return {Chunk::failure(*damage)};
    return parquet_elements(batch, table.signature, table.fields, table.names, first_row);
  }

  plugin::Batch batch;
  int64_t first_row = 0;
  int64_t bytes = 0;
  std::shared_ptr<MemoryCharge> charge = std::make_shared<MemoryCharge>();
  std::optional<Problem> damage;
};

// Decodes a row group in batches. Their boundaries depend only on the group, so that damage always loses the
// same rows.
class GroupDecoder {
 public:
  GroupDecoder(const Table& table, int group)
      : table_(table),
        group_(group),
        row_(table.groups[group].first_row),
        end_(row_ + table.groups[group].rows) {}

  bool done() const { return row_ == end_; }

  Piece next() {
    Piece piece{.first_row = row_};
    const std::string lost = fmt::format("{} is damaged: rows {} to {}, in row group {}, cannot be read",
                                         table_.path, row_, end_ - 1, group_);
    try {
      through_arrow(lost, [&] {
        if (!reader_) reader_ = table_.file->read(group_, table_.leaves);
        piece.batch = reader_->next(batch_rows_);
      });
      if (piece.batch.rows == 0 || piece.batch.rows > end_ - row_) fail("{} (they are missing).", lost);
    } catch (const Error& error) {
      row_ = end_;
      return {.damage = error.problem};
    }
    row_ += piece.batch.rows;
    for (const plugin::LeafValues& values : piece.batch.leaves)
      piece.bytes += values.bytes + piece.batch.rows * (values.lists.empty() ? 0 : int64_t{sizeof(Tensor)});
    piece.charge->set(piece.bytes);
    batch_rows_ = std::clamp<int64_t>(kBatchBytes * piece.batch.rows / (piece.bytes + 1), 1,
                                      std::min(16 * batch_rows_, kMostBatchRows));
    return piece;
  }

 private:
  const Table& table_;
  int group_;
  int64_t row_;
  int64_t end_;
  int64_t batch_rows_ = kFirstBatchRows;
  std::unique_ptr<plugin::RowGroupReader> reader_;
};

std::vector<Chunk> whole_group(const Table& table, int group) {
  std::vector<Chunk> chunks;
  int64_t bytes = 0;
  for (GroupDecoder decoder(table, group); !decoder.done();) {
    throw_if_cancelled();
    const Piece piece = decoder.next();
    bytes += piece.bytes;
    if (bytes > kMaxUnpackedBytes) {
      fail("row group {} of {} unpacks to more than {}, far more than its footer and the others suggest.",
           group, table.path, format_bytes(kMaxUnpackedBytes));
    }
    for (Chunk& chunk : piece.elements(table)) chunks.push_back(std::move(chunk));
  }
  return chunks;
}

class ParquetFile : public RecordFile {
 public:
  explicit ParquetFile(std::shared_ptr<const Table> table) : table_(std::move(table)) {}

  bool go_to(std::span<const int64_t> cursor) override {
    if (cursor.size() != 1 || cursor[0] < 0 || cursor[0] > std::ssize(table_->groups)) return false;
    next_group_ = static_cast<int>(cursor[0]);
    return true;
  }

  std::optional<RecordBlock> next_block() override {
    std::vector<int64_t> cursor;
    while (!decoder_ || decoder_->done()) {
      decoder_.reset();
      if (next_group_ == std::ssize(table_->groups)) return std::nullopt;
      const int group = next_group_++;
      cursor = {group};
      if (const auto bytes = whole_bytes(group))
        return RecordBlock{[table = table_, group] { return whole_group(*table, group); }, *bytes, cursor};
      decoder_.emplace(*table_, group);
    }
    Piece piece = decoder_->next();
    const size_t bytes = piece.bytes;
    streamed_bytes_ += piece.bytes;
    streamed_rows_ += piece.batch.rows;
    return RecordBlock{[table = table_, piece = std::move(piece)] { return piece.elements(*table); }, bytes,
                       std::move(cursor)};
  }

 private:
  // The group's approximate size, if a worker may decode it whole. A remote group never qualifies, because
  // workers must not wait for a network.
  std::optional<size_t> whole_bytes(int group) const {
    if (streamed_rows_ == 0 || is_remote(table_->path)) return std::nullopt;
    int64_t encoded = 0;
    through_arrow(table_->path + " is damaged", [&] {
      for (const int leaf : table_->leaves)
        encoded = add_counts(encoded, std::max<int64_t>(table_->file->encoded_bytes(group, leaf), 0));
    });
    const int64_t bytes =
        std::max(encoded, multiply_counts(table_->groups[group].rows, streamed_bytes_ / streamed_rows_ + 1));
    return bytes <= kLargestWholeGroupBytes ? std::optional<size_t>(bytes) : std::nullopt;
  }

  std::shared_ptr<const Table> table_;
  int next_group_ = 0;
  std::optional<GroupDecoder> decoder_;
  int64_t streamed_bytes_ = 0;
  int64_t streamed_rows_ = 0;
};

class ParquetFormat : public RecordFormat {
 public:
  ParquetFormat(const SourcePaths& files, const std::vector<std::string>& columns,
                const DefaultOf& default_of)
      : ignores_others_(!columns.empty()) {
    files.learn_from([&](const std::string& path) {
      const OpenFile first(path);
      signature = make_signature(chosen_fields(first, columns));
      for (const plugin::Leaf& leaf : first.file->leaves()) time_units_[leaf.name] = time_unit_of(leaf);
      count = 0;
      add_rows_of(first, 0);
      return true;
    });
    std::set<std::string_view> names;
    for (const Field& field : *signature) {
      if (!names.insert(field.name).second)
        fail("two columns are called {}. Name the others in columns.", field.name);
      const Tensor fallback = default_of(field);
      fields_.push_back({.fallback = fallback, .fallback_row = default_row(field.type, fallback)});
    }
    if (files.skips_errors || !files.are_quick_to_survey()) count.reset();
    try {
      for (size_t index = 1; count && index < files.paths.size(); ++index)
        add_rows_of(OpenFile(files.paths[index]), index);
    } catch (const Error&) {  // the run reports it when it reaches that file
      count.reset();
    }
  }

  std::unique_ptr<RecordFile> open(const std::string& path) const override {
    auto table = std::make_shared<Table>(path, signature, fields_, ignores_others_);
    for (const int index : table->leaves) {
      const plugin::Leaf& leaf = table->file->leaves()[index];
      check_time_unit(leaf.name, path, time_unit_of(leaf), time_units_.at(leaf.name));
    }
    return std::make_unique<ParquetFile>(std::move(table));
  }

  std::optional<BlockPlace> locate(int64_t position) const override {
    if (!count || groups_.empty()) return std::nullopt;
    const Group& group = *std::prev(std::ranges::upper_bound(groups_, position, {}, &Group::position));
    return BlockPlace{group.position, group.file, {group.index}};
  }

 private:
  struct Group {
    int64_t position;  // of its first row, among those of all the files
    size_t file;
    int64_t index;
  };

  void add_rows_of(const OpenFile& opened, size_t file) {
    for (int64_t index = 0; index < std::ssize(opened.groups); ++index)
      groups_.push_back({add_counts(*count, opened.groups[index].first_row), file, index});
    count = add_counts(*count, opened.rows);
  }

  std::vector<Group> groups_;
  bool ignores_others_;
  std::vector<ParquetField> fields_;
  std::map<std::string, std::string> time_units_;  // by column
};

}  // namespace

void load_parquet_reader() { plugin_entry(); }

std::shared_ptr<const RecordFormat> parquet_format(const SourcePaths& files,
                                                   const std::vector<std::string>& columns,
                                                   const DefaultOf& default_of) {
  return std::make_shared<ParquetFormat>(files, columns, default_of);
}

}  // namespace headrace
