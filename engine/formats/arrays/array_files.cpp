#include "formats/arrays/array_files.h"

#include "core/count.h"
#include "core/text.h"
#include "core/work.h"
#include "formats/block_reader.h"
#include "formats/typed_fields.h"

namespace headrace {
namespace {

constexpr int64_t kMostRowsInABlock = 1 << 15;

bool may_not_fit(const ItemField& field) { return field.stored.coding == StoredType::Coding::UInt64; }

Signature signature_of(const std::vector<OpenArray>& arrays) {
  Signature fields;
  for (const OpenArray& array : arrays) {
    for (const ItemField& field : array.layout.fields)
      fields.push_back({field.name, array.layout.type_of(field)});
  }
  return fields;
}

std::vector<std::string> time_units_of(const std::vector<OpenArray>& arrays) {
  std::vector<std::string> units;
  for (const OpenArray& array : arrays) {
    for (const ItemField& field : array.layout.fields) units.push_back(field.stored.time_unit);
  }
  return units;
}

// Consecutive rows of a file, as they are stored.
struct StoredRows {
  SignaturePtr signature;
  std::shared_ptr<const std::vector<ArrayLayout>> arrays;
  RecordNamesPtr names;
  int64_t first = 0;
  int64_t count = 0;
  std::vector<Bytes> bytes;  // of each array

  std::vector<Chunk> operator()() const {
    Chunk rows{signature, count, {}, Origins(names, first, count)};
    std::vector<size_t> unsigned_fields;
    for (size_t index = 0; index < bytes.size(); ++index) {
      for (const ItemField& field : (*arrays)[index].fields) {
        if (may_not_fit(field)) unsigned_fields.push_back(rows.columns.size());
        rows.columns.emplace_back(tensor_of((*arrays)[index], field, bytes[index]));
      }
    }
    return unsigned_fields.empty() ? std::vector{std::move(rows)} : with_overflows(rows, unsigned_fields);
  }

  Tensor tensor_of(const ArrayLayout& array, const ItemField& field, const Bytes& stored) const {
    const TensorType type = array.type_of(field);
    auto* data = reinterpret_cast<std::byte*>(const_cast<char*>(stored.view().data()));
    if (array.needs_no_conversion() && array.stride == array.row_bytes() && !stored.view().empty() &&
        data == stored.owner()->data()) {
      return {type.dtype, type.shape.with_leading(count), stored.owner(), data};
    }
    Tensor values = Tensor::empty(type.dtype, type.shape.with_leading(count));
    array.convert(field, data, array.stride, values);
    return values;
  }

  std::vector<Chunk> with_overflows(const Chunk& rows, std::span<const size_t> unsigned_fields) const {
    std::vector<Chunk> chunks;
    int64_t given = 0;
    for (int64_t row = 0; row < count; ++row) {
      for (const size_t field : unsigned_fields) {
        const std::span<int64_t> values = rows.columns[field].row(row).values<int64_t>();
        const auto wrapped =
            std::find_if(values.begin(), values.end(), [](int64_t value) { return value < 0; });
        if (wrapped == values.end()) continue;
        if (row > given) chunks.push_back(rows.slice(given, row - given));
        given = row + 1;
        chunks.push_back(rows.failure_of(
            row, {fmt::format("{} holds {}, which does not fit in int64. To keep the bits, save it as int64.",
                              (*signature)[field].name, static_cast<uint64_t>(*wrapped))}));
        break;
      }
    }
    if (count > given) chunks.push_back(rows.slice(given, count - given));
    return chunks;
  }
};

class ArrayFile : public RecordFile {
 public:
  ArrayFile(const std::string& path, SignaturePtr signature, std::vector<OpenArray> arrays)
      : arrays_(std::move(arrays)) {
    std::vector<ArrayLayout> layouts;
    int64_t widest_row = 1;
    for (const OpenArray& array : arrays_) {
      layouts.push_back(array.layout);
      widest_row += std::max(array.layout.stride, array.layout.row_bytes());
    }
    for (const Field& field : *signature) widest_row = std::max(widest_row, footprint_of(field.type));
    rows_in_a_block_ = std::clamp<int64_t>(kBlockBytes / widest_row, 1, kMostRowsInABlock);
    bytes_in_a_row_ = widest_row;
    next_ = {std::move(signature), std::make_shared<std::vector<ArrayLayout>>(std::move(layouts)),
             numbered_records(path + " row")};
  }

  bool go_to(std::span<const int64_t> cursor) override {
    if (cursor.size() != 1 || cursor[0] < 0 || cursor[0] > arrays_.front().layout.rows.value_or(kEndless))
      return false;
    next_.first = cursor[0];
    return true;
  }

  std::optional<RecordBlock> next_block() override {
    if (readers_.empty()) start();
    StoredRows rows = next_;
    rows.count = std::min(rows_in_a_block_, promised_rows() - rows.first);
    if (rows.count == 0) {
      for (size_t index = 0; index < arrays_.size(); ++index) check_end(index);
      return std::nullopt;
    }
    for (size_t index = 0; index < arrays_.size(); ++index) {
      rows.count = hold_rows(index, rows.count);
      if (rows.count > 0) continue;
      check_end(index);
      return std::nullopt;
    }
    for (size_t index = 0; index < arrays_.size(); ++index) {
      const Bytes nothing = readers_[index].take(0);
      rows.bytes.emplace_back(nothing.owner(), readers_[index].held().substr(0, span_of(index, rows.count)));
    }
    next_.first += rows.count;
    const size_t bytes = rows.count * bytes_in_a_row_;
    std::vector<int64_t> cursor{rows.first};
    return RecordBlock{std::move(rows), bytes, std::move(cursor)};
  }

 private:
  int64_t promised_rows() const {
    const ArrayLayout& array = arrays_.front().layout;
    return array.is_windows ? kEndless : *array.rows;
  }
  int64_t offset_of_next(size_t index) const {
    return multiply_counts(next_.first, arrays_[index].layout.stride);
  }
  size_t span_of(size_t index, int64_t rows) const {
    return (rows - 1) * arrays_[index].layout.stride + arrays_[index].layout.row_bytes();
  }

  void start() {
    for (size_t index = 0; index < arrays_.size(); ++index) {
      OpenArray& array = arrays_[index];
      const int64_t offset = array.reopen ? offset_of_next(index) : 0;
      readers_.emplace_back(offset > 0 ? array.reopen(offset) : std::move(array.rows), offset);
      array.rows.reset();
    }
  }

  void move_to_next(size_t index) {
    BlockReader& reader = readers_[index];
    for (const int64_t offset = offset_of_next(index); reader.offset() < offset;) {
      const size_t gap = offset - reader.offset();
      if (reader.held().empty() && !reader.fill(std::min(gap, kBlockBytes)) && reader.held().empty()) return;
      reader.drop(std::min(gap, reader.held().size()));
    }
  }

  // Buffers up to `rows` rows, and returns how many are available.
  int64_t hold_rows(size_t index, int64_t rows) {
    move_to_next(index);
    if (readers_[index].fill(span_of(index, rows))) return rows;
    const ArrayLayout& array = arrays_[index].layout;
    const int64_t beyond_first = std::ssize(readers_[index].held()) - array.row_bytes();
    return beyond_first < 0 ? 0 : beyond_first / array.stride + 1;
  }

  // Trying to read past the last row also reveals a wrong checksum.
  void check_end(size_t index) {
    const ArrayLayout& array = arrays_[index].layout;
    BlockReader& reader = readers_[index];
    move_to_next(index);
    const bool goes_on = reader.fill(1);
    reader.throw_if_damaged();
    if (array.is_windows) {
      if ((reader.offset() + std::ssize(reader.held())) % array.item_bytes == 0) return;
      fail("{} ends inside a value of {} bytes. Check dtype and header_bytes.", array.name, array.item_bytes);
    }
    if (next_.first < *array.rows)
      fail("{} is cut short: it ends in row {} of {}.", array.name, next_.first, format_count(*array.rows));
    if (goes_on)
      fail("{} goes on after the {} that its header promises.", array.name, count_of(*array.rows, "row"));
  }

  std::vector<OpenArray> arrays_;
  std::vector<BlockReader> readers_;
  int64_t rows_in_a_block_;
  int64_t bytes_in_a_row_;
  StoredRows next_;
};

}  // namespace

ArrayFormat::ArrayFormat(const SourcePaths& files, OpenArrays open_arrays)
    : open_arrays_(std::move(open_arrays)), skips_errors_(files.skips_errors) {
  std::vector<OpenArray> first;
  files.learn_from([&](const std::string& path) {
    std::vector<OpenArray> arrays = open_arrays_(path);
    signature = make_signature(signature_of(arrays));
    time_units_ = time_units_of(arrays);
    if (&path == &files.paths.front()) first = std::move(arrays);
    return true;
  });
  if (!first.empty() && files.are_quick_to_survey()) survey(files, first);
  if (!files.is_for_one_pass) return;
  first_path_ = files.paths.front();
  first_unread_ = std::move(first);
}

void ArrayFormat::survey(const SourcePaths& files, const std::vector<OpenArray>& first) {
  std::vector<SurveyedFile> surveyed;
  int64_t rows = 0;
  bool is_addressable = true;
  for (const std::string& path : files.paths) {
    throw_if_cancelled();
    std::vector<OpenArray> later;
    try {
      if (!surveyed.empty()) later = open_checked(path);
    } catch (const Error&) {  // the run reports it when it reaches that file
      return;
    }
    const std::vector<OpenArray>& arrays = surveyed.empty() ? first : later;
    if (!arrays.front().layout.rows) return;
    SurveyedFile& file = surveyed.emplace_back(SurveyedFile{path, {}, rows, numbered_records(path + " row")});
    rows = add_counts(rows, *arrays.front().layout.rows);
    for (const OpenArray& array : arrays) {
      const std::vector<ItemField>& fields = array.layout.fields;
      is_addressable &=
          array.layout.verbatim_offset && std::none_of(fields.begin(), fields.end(), may_not_fit);
      file.arrays.push_back(array.layout);
    }
  }
  if (rows == kEndless) return;
  surveyed_ = std::move(surveyed);
  is_addressable_ = is_addressable;
  count = rows;
}

std::vector<OpenArray> ArrayFormat::open_checked(const std::string& path) const {
  std::vector<OpenArray> arrays = open_arrays_(path);
  const auto place_of = [&](const ItemField& field) { return find_field(*signature, field.name); };
  for (OpenArray& array : arrays) std::ranges::stable_sort(array.layout.fields, {}, place_of);
  std::ranges::stable_sort(arrays, {},
                           [&](const OpenArray& array) { return place_of(array.layout.fields.front()); });
  const Signature fields = signature_of(arrays);
  if (fields == *signature) {
    const std::vector<std::string> units = time_units_of(arrays);
    for (size_t field = 0; field < fields.size(); ++field)
      check_time_unit(fields[field].name, path, units[field], time_units_[field]);
    return arrays;
  }
  const bool is_lone = fields.size() == 1 && field_names(fields) == field_names(*signature);
  fail("{} has rows of {}, but the first file's are {}.", path,
       is_lone ? to_string(fields.front().type) : to_string(fields),
       is_lone ? to_string(signature->front().type) : to_string(*signature));
}

std::unique_ptr<RecordFile> ArrayFormat::open(const std::string& path) const {
  const bool is_open = !first_unread_.empty() && path == first_path_;
  return std::make_unique<ArrayFile>(path, signature,
                                     is_open ? std::exchange(first_unread_, {}) : open_checked(path));
}

size_t ArrayFormat::file_of(int64_t position) const {
  const auto starts_by_then = [&](const SurveyedFile& file) { return file.first_row <= position; };
  return std::partition_point(surveyed_.begin(), surveyed_.end(), starts_by_then) - surveyed_.begin() - 1;
}

std::optional<BlockPlace> ArrayFormat::locate(int64_t position) const {
  // Headers cannot tell how many rows a damaged file will lose.
  if (surveyed_.empty() || (skips_errors_ && !is_addressable_)) return std::nullopt;
  position = std::min(position, *count);
  const size_t file = file_of(position);
  const int64_t row = position - surveyed_[file].first_row;
  return BlockPlace{position, file, row > 0 ? std::vector{row} : std::vector<int64_t>()};
}

}  // namespace headrace
