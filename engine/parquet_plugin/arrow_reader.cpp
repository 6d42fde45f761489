#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/compute/cast.h>
#include <arrow/extension/fixed_shape_tensor.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>

#include <algorithm>
#include <stdexcept>

#include "formats/records/parquet_plugin.h"

namespace headrace::parquet_plugin {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using TypePtr = std::shared_ptr<arrow::DataType>;

// The columns that are read share this much read-ahead.
constexpr int64_t kBufferBytes = 4 << 20;
constexpr int64_t kRemoteBufferBytes = 64 << 20;
// Roughly the bytes that could arrive during one request's latency.
constexpr int64_t kBytesWorthARequest = 1 << 20;
constexpr int64_t kLeastBufferBytes = 16 << 10;

// Carries what a Source threw through Arrow, which is not written for foreign exceptions.
struct Thrown : arrow::StatusDetail {
  const char* type_id() const override { return "headrace"; }
  std::string ToString() const override { return {}; }

  std::exception_ptr exception = std::current_exception();
};

void check(const arrow::Status& status) {
  if (status.ok()) return;
  if (const auto* thrown = dynamic_cast<const Thrown*>(status.detail().get()))
    std::rethrow_exception(thrown->exception);
  throw std::runtime_error(status.message());
}

template <typename T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

class SourceFile : public arrow::io::RandomAccessFile {
 public:
  explicit SourceFile(Source source) : source_(std::move(source)) {}

  arrow::Result<int64_t> GetSize() override { return source_.size; }

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t size, bool may_be_short, void* out) override {
    if (position < 0 || size < 0) return arrow::Status::IOError("a place in it is negative");
    const int64_t present = std::clamp<int64_t>(source_.size - position, 0, size);
    if (present < size && !may_be_short) return arrow::Status::IOError("its data stops short");
    if (present == 0) return 0;
    try {
      return source_.read_at(position, {static_cast<std::byte*>(out), static_cast<size_t>(present)});
    } catch (...) {
      return arrow::Status(arrow::StatusCode::IOError, "", std::make_shared<Thrown>());
    }
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size,
                                                       bool may_be_short) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(std::min(size, source_.size)));
    ARROW_ASSIGN_OR_RAISE(const int64_t got, ReadAt(position, size, may_be_short, buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(got));
    return std::shared_ptr<arrow::Buffer>(std::move(buffer));
  }

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t size, void* out) override {
    return ReadAt(position, size, true, out);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size) override {
    return ReadAt(position, size, true);
  }

  // Parquet is only ever read by position.
  arrow::Result<int64_t> Read(int64_t /*size*/, void* /*out*/) override { return in_order(); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t /*size*/) override { return in_order(); }
  arrow::Status Seek(int64_t /*position*/) override { return in_order(); }
  arrow::Result<int64_t> Tell() const override { return in_order(); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  static arrow::Status in_order() { return arrow::Status::NotImplemented("reading in order"); }

  Source source_;
};

// How scalars of some type are handed over.
struct Target {
  DType dtype;
  TypePtr cast;  // null if no cast is needed
};

std::optional<Target> target_of(const TypePtr& type) {
  using Id = arrow::Type;
  switch (type->id()) {
    case Id::BOOL:
      return Target{DType::Bool, arrow::uint8()};
    case Id::UINT8:
      return Target{DType::UInt8};
    case Id::INT8:
      return Target{DType::Int8};
    case Id::INT16:
      return Target{DType::Int16};
    case Id::UINT16:
      return Target{DType::UInt16};
    case Id::INT32:
    case Id::DATE32:
    case Id::TIME32:
      return Target{DType::Int32};
    case Id::UINT32:
      return Target{DType::Int64, arrow::int64()};
    case Id::INT64:
    case Id::UINT64:
    case Id::DATE64:
    case Id::TIME64:
    case Id::TIMESTAMP:
    case Id::DURATION:
      return Target{DType::Int64};
    case Id::HALF_FLOAT:
      return Target{DType::Float16};
    case Id::FLOAT:
      return Target{DType::Float32};
    case Id::DOUBLE:
      return Target{DType::Float64};
    default:
      break;
  }
  if (arrow::is_decimal(type->id())) return Target{DType::Float64, arrow::float64()};
  if (type->id() == Id::NA || type->id() == Id::FIXED_SIZE_BINARY || arrow::is_base_binary_like(type->id()) ||
      arrow::is_binary_view_like(type->id())) {
    return Target{DType::Bytes, arrow::large_binary()};
  }
  return std::nullopt;
}

// The sizes of the axes that a fixed-size list stands for: more than one if it stores a tensor.
std::vector<int64_t> fixed_sizes(const arrow::FixedSizeListType& list, const arrow::DataType& declared) {
  const auto* tensor = dynamic_cast<const arrow::extension::FixedShapeTensorType*>(&declared);
  if (tensor == nullptr || tensor->shape().empty() || list.list_size() == 0) return {list.list_size()};
  return tensor->shape();
}

bool is_permuted_tensor(const arrow::DataType& type) {
  const auto* tensor = dynamic_cast<const arrow::extension::FixedShapeTensorType*>(&type);
  return tensor != nullptr && !std::is_sorted(tensor->permutation().begin(), tensor->permutation().end());
}

void collect_leaves(const TypePtr& declared, Leaf leaf, std::vector<Leaf>& leaves) {
  const auto* extension = dynamic_cast<const arrow::ExtensionType*>(declared.get());
  TypePtr type = extension != nullptr ? extension->storage_type() : declared;
  if (type->id() == arrow::Type::STRUCT) {
    leaf.parents.push_back(leaf.name);
    for (const auto& member : type->fields()) {
      leaf.name = leaf.parents.back() + '_' + member->name();
      collect_leaves(member->type(), leaf, leaves);
    }
    return;
  }
  if ((arrow::is_list_like(type->id()) || arrow::is_list_view(type->id())) &&
      !is_permuted_tensor(*declared)) {
    const auto* fixed = dynamic_cast<const arrow::FixedSizeListType*>(type.get());
    for (const int64_t size : fixed != nullptr ? fixed_sizes(*fixed, *declared) : std::vector<int64_t>{-1})
      leaf.sizes.push_back(size);
    return collect_leaves(type->field(0)->type(), std::move(leaf), leaves);
  }
  if (const auto* dictionary = dynamic_cast<const arrow::DictionaryType*>(type.get()))
    type = dictionary->value_type();
  if (const auto target = target_of(type)) leaf.dtype = target->dtype;
  leaf.is_uint64 = type->id() == arrow::Type::UINT64;
  leaf.arrow_type = declared->ToString();
  leaves.push_back(std::move(leaf));
}

std::vector<bool> nulls_of(const arrow::Array& array) {
  std::vector<bool> nulls(array.null_count() > 0 ? array.length() : 0);
  for (size_t index = 0; index < nulls.size(); ++index) nulls[index] = array.IsNull(index);
  return nulls;
}

template <typename List>
ArrayPtr descend(const List& list, std::vector<ListLevel>& levels) {
  const auto* begins = list.raw_value_offsets();
  levels.push_back(
      {list.length() > 0 ? std::vector<int64_t>(begins, begins + list.length() + 1) : std::vector<int64_t>{0},
       nulls_of(list)});
  return list.values();
}

ArrayPtr descend(const arrow::FixedSizeListArray& list, const arrow::DataType& declared,
                 std::vector<ListLevel>& levels) {
  std::vector<bool> nulls = nulls_of(list);
  int64_t count = list.length();
  for (const int64_t size : fixed_sizes(*list.list_type(), declared)) {
    ListLevel& level = levels.emplace_back(ListLevel{.nulls = std::exchange(nulls, {})});
    for (int64_t index = 0; index <= count; ++index) level.begins.push_back(index * size);
    count *= size;
  }
  return list.values()->Slice(list.value_offset(0), count);
}

LeafValues scalars_of(ArrayPtr array, std::vector<ListLevel> lists) {
  if (const auto* dictionary = dynamic_cast<const arrow::DictionaryType*>(array->type().get()))
    array = checked(arrow::compute::Cast(*array, dictionary->value_type()));
  if (const TypePtr cast = target_of(array->type()).value().cast)
    array = checked(arrow::compute::Cast(*array, cast));

  LeafValues values{.lists = std::move(lists), .nulls = nulls_of(*array), .owner = array};
  if (const auto* bytes = dynamic_cast<const arrow::LargeBinaryArray*>(array.get())) {
    values.data = reinterpret_cast<const std::byte*>(bytes->raw_data());
    values.byte_begins = bytes->raw_value_offsets();
    values.bytes = bytes->total_values_length() + array->length() * int64_t{sizeof(int64_t)};
  } else {
    values.data = array->data()->GetValues<std::byte>(1, array->offset() * array->type()->byte_width());
    values.bytes = array->length() * array->type()->byte_width();
  }
  return values;
}

// In the order of collect_leaves().
void collect_values(ArrayPtr array, std::vector<ListLevel> lists, std::vector<LeafValues>& leaves) {
  const TypePtr declared = array->type();
  if (const auto* extension = dynamic_cast<const arrow::ExtensionArray*>(array.get()))
    array = ArrayPtr(extension->storage());
  if (const auto* view = dynamic_cast<const arrow::ListViewArray*>(array.get()))
    array = checked(arrow::ListArray::FromListView(*view, arrow::default_memory_pool()));
  if (const auto* view = dynamic_cast<const arrow::LargeListViewArray*>(array.get()))
    array = checked(arrow::LargeListArray::FromListView(*view, arrow::default_memory_pool()));

  if (const auto* members = dynamic_cast<const arrow::StructArray*>(array.get())) {
    for (int member = 0; member < members->num_fields(); ++member)
      collect_values(checked(members->GetFlattenedField(member)), lists, leaves);
    return;
  }
  ArrayPtr items;
  if (const auto* list = dynamic_cast<const arrow::ListArray*>(array.get())) {
    items = descend(*list, lists);
  } else if (const auto* large = dynamic_cast<const arrow::LargeListArray*>(array.get())) {
    items = descend(*large, lists);
  } else if (const auto* fixed = dynamic_cast<const arrow::FixedSizeListArray*>(array.get())) {
    items = descend(*fixed, *declared, lists);
  } else {
    return leaves.push_back(scalars_of(std::move(array), std::move(lists)));
  }
  collect_values(std::move(items), std::move(lists), leaves);
}

std::unique_ptr<parquet::arrow::FileReader> open_reader(Source source,
                                                        std::shared_ptr<parquet::FileMetaData> footer,
                                                        int64_t buffer_bytes) {
  parquet::ReaderProperties pages;
  pages.enable_buffered_stream();
  pages.set_buffer_size(buffer_bytes);
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties arrays(/*use_threads=*/false);
  arrays.set_pre_buffer(false);
  arrays.set_binary_type(arrow::Type::LARGE_BINARY);
  // Spark's dates of 0001 and 9999 overflow nanoseconds.
  arrays.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(std::make_shared<SourceFile>(std::move(source)), pages, std::move(footer)));
  return checked(builder.properties(arrays)->Build());
}

class ArrowRowGroupReader : public RowGroupReader {
 public:
  ArrowRowGroupReader(std::unique_ptr<parquet::arrow::FileReader> file, int group,
                      const std::vector<int>& leaves)
      : file_(std::move(file)),
        batches_(checked(file_->GetRecordBatchReader({group}, leaves))),
        leaves_(leaves.size()) {}

  Batch next(int64_t most) override {
    file_->set_batch_size(most);
    const std::shared_ptr<arrow::RecordBatch> rows = checked(batches_->Next());
    if (!rows) return {};
    check(rows->Validate());
    Batch batch{.rows = rows->num_rows()};
    for (const ArrayPtr& column : rows->columns()) collect_values(column, {}, batch.leaves);
    if (batch.leaves.size() != leaves_) throw std::runtime_error("its columns do not match its schema");
    return batch;
  }

 private:
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  size_t leaves_;
};

class ArrowFile : public File {
 public:
  explicit ArrowFile(Source source) : source_(std::move(source)) {
    const auto reader = open_reader(source_, nullptr, kLeastBufferBytes);
    footer_ = reader->parquet_reader()->metadata();
    std::shared_ptr<arrow::Schema> schema;
    check(reader->GetSchema(&schema));
    for (const auto& column : schema->fields())
      collect_leaves(column->type(), {.name = column->name()}, leaves_);
    if (std::ssize(leaves_) != footer_->num_columns())
      throw std::runtime_error("its columns do not match its schema");
  }

  const std::vector<Leaf>& leaves() const override { return leaves_; }
  int row_groups() const override { return footer_->num_row_groups(); }
  int64_t rows_in(int group) const override { return footer_->RowGroup(group)->num_rows(); }
  int64_t encoded_bytes(int group, int leaf) const override {
    return footer_->RowGroup(group)->ColumnChunk(leaf)->total_uncompressed_size();
  }

  std::unique_ptr<RowGroupReader> read(int group, const std::vector<int>& leaves) const override {
    const int64_t shared = source_.is_remote ? kRemoteBufferBytes : kBufferBytes;
    auto reader = open_reader(source_.is_remote ? fetched_at_once(group, leaves) : source_, footer_,
                              std::max(shared / std::ssize(leaves), kLeastBufferBytes));
    return std::make_unique<ArrowRowGroupReader>(std::move(reader), group, leaves);
  }

 private:
  // Where the columns lie close together, one request brings them all.
  Source fetched_at_once(int group, const std::vector<int>& leaves) const {
    int64_t begin = source_.size;
    int64_t end = 0;
    int64_t worthwhile = 0;
    for (const int leaf : leaves) {
      const auto chunk = footer_->RowGroup(group)->ColumnChunk(leaf);
      const bool has_dictionary = chunk->has_dictionary_page() && chunk->dictionary_page_offset() > 0;
      const int64_t first = has_dictionary ? chunk->dictionary_page_offset() : chunk->data_page_offset();
      const int64_t size = chunk->total_compressed_size();
      if (first < 0 || size < 0 || size > source_.size - first) return source_;
      begin = std::min(begin, first);
      end = std::max(end, first + size);
      worthwhile += size + kBytesWorthARequest;
    }
    if (end - begin > std::min(worthwhile, kRemoteBufferBytes)) return source_;

    const auto held = std::make_shared<std::vector<std::byte>>(end - begin);
    held->resize(source_.read_at(begin, *held));
    return {source_.size, [held, begin, rest = source_.read_at](int64_t offset, std::span<std::byte> out) {
              if (offset < begin || offset - begin + out.size() > held->size()) return rest(offset, out);
              std::copy_n(held->data() + (offset - begin), out.size(), out.data());
              return out.size();
            }};
  }

  Source source_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::vector<Leaf> leaves_;
};

std::unique_ptr<File> open(Source source) { return std::make_unique<ArrowFile>(std::move(source)); }

}  // namespace

extern "C" [[gnu::visibility("default")]] const Open headrace_open_parquet_1 = open;

}  // namespace headrace::parquet_plugin
