#include <arrow/buffer.h>
#include <arrow/extension/fixed_shape_tensor.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/type_traits.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <stdexcept>

#include "parquet_plugin/leaf_reader.h"

namespace headrace::parquet_plugin {
namespace {

constexpr int kDigitsOfInt64 = 18;
// Early versions of parquet-mr left a dictionary's header out of its column's size.
constexpr int64_t kUncountedHeaderBytes = 100;

// Serves the footer.
class SourceFile : public arrow::io::RandomAccessFile {
 public:
  SourceFile(int64_t size, parquet_plugin::ReadAt read_at) : size_(size), read_at_(std::move(read_at)) {}

  arrow::Result<int64_t> GetSize() override { return size_; }

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t size, bool may_be_short, void* out) override {
    if (position < 0 || size < 0) return arrow::Status::IOError("a place in it is negative");
    const int64_t present = std::clamp<int64_t>(size_ - position, 0, size);
    if (present < size && !may_be_short) return arrow::Status::IOError("its data stops short");
    if (present == 0) return 0;
    return read_at_(position, {static_cast<std::byte*>(out), static_cast<size_t>(present)});
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t position, int64_t size,
                                                       bool may_be_short) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer,
                          arrow::AllocateResizableBuffer(std::min(size, size_), arrow::system_memory_pool()));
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

  int64_t size_;
  parquet_plugin::ReadAt read_at_;
};

std::string time_unit_of(const parquet::ColumnDescriptor& stored, const arrow::DataType& type) {
  if (stored.physical_type() == parquet::Type::INT96) return "us";
  if (stored.logical_type()->is_date()) return "day";
  if (!arrow::is_temporal(type.id()) && type.id() != arrow::Type::DURATION) return {};
  const std::string name = type.ToString();  // such as timestamp[ms, tz=UTC]
  const size_t unit = name.find('[') + 1;
  return name.substr(unit, name.find_first_of(",]", unit) - unit);
}

Leaf integer_leaf(const parquet::ColumnDescriptor& stored) {
  const auto* integer = dynamic_cast<const parquet::IntLogicalType*>(stored.logical_type().get());
  const bool is_signed = integer == nullptr || integer->is_signed();
  if (stored.physical_type() != parquet::Type::INT32)
    return {is_signed ? Leaf::Kind::Plain : Leaf::Kind::UInt64, DType::Int64};
  const int bits = integer != nullptr ? integer->bit_width() : 32;
  if (bits == 8) return {.dtype = is_signed ? DType::Int8 : DType::UInt8};
  if (bits == 16) return {.dtype = is_signed ? DType::Int16 : DType::UInt16};
  return {.dtype = is_signed ? DType::Int32 : DType::Int64};
}

Leaf leaf_of(const parquet::ColumnDescriptor& stored) {
  const parquet::LogicalType& logical = *stored.logical_type();
  if (logical.is_null()) return {Leaf::Kind::Null};
  if (logical.is_decimal()) {
    if (stored.type_scale() != 0) return {Leaf::Kind::Decimal, DType::Float64};
    return {stored.type_precision() > kDigitsOfInt64 ? Leaf::Kind::LongInteger : Leaf::Kind::Decimal,
            DType::Int64};
  }
  switch (stored.physical_type()) {
    case parquet::Type::BOOLEAN:
      return {.dtype = DType::Bool};
    case parquet::Type::INT32:
    case parquet::Type::INT64:
    case parquet::Type::INT96:
      return integer_leaf(stored);
    case parquet::Type::FLOAT:
      return {.dtype = DType::Float32};
    case parquet::Type::DOUBLE:
      return {.dtype = DType::Float64};
    default:
      if (logical.is_float16()) return {.dtype = DType::Float16};
      return {logical.is_string() || logical.is_enum() || logical.is_JSON() ? Leaf::Kind::Plain
                                                                            : Leaf::Kind::Binary};
  }
}

class ArrowFile : public File {
 public:
  ArrowFile(int64_t size, ReadAt read_at)
      : size_(size), footer_(parquet::ReadMetaData(std::make_shared<SourceFile>(size, std::move(read_at)))) {
    parquet::arrow::SchemaManifest manifest;
    PARQUET_THROW_NOT_OK(
        parquet::arrow::SchemaManifest::Make(footer_->schema(), footer_->key_value_metadata(),
                                             parquet::default_arrow_reader_properties(), &manifest));
    for (const parquet::arrow::SchemaField& field : manifest.schema_fields)
      columns_.push_back(node_of(field));
    if (std::ssize(leaves_) != footer_->num_columns()) fail_to_match();
  }

  const std::vector<Node>& columns() const override { return columns_; }
  const std::vector<Leaf>& leaves() const override { return leaves_; }
  int row_groups() const override { return footer_->num_row_groups(); }
  int64_t rows_in(int group) const override { return footer_->RowGroup(group)->num_rows(); }
  Extent extent(int group, int leaf) const override { return extent_of(*chunk_of(group, leaf)); }

  bool is_all_null(int leaf) const override {
    int64_t nulls = 0;
    for (int group = 0; group < row_groups(); ++group) {
      const auto chunk = chunk_of(group, leaf);
      if (chunk->num_values() == 0) continue;
      const auto statistics = chunk->encoded_statistics();
      if (!statistics || !statistics->has_null_count || statistics->null_count != chunk->num_values())
        return false;
      nulls = statistics->null_count;
    }
    return nulls > 0;
  }

  std::unique_ptr<LeafReader> read(int group, int leaf, Reading reading) const override {
    const auto chunk = chunk_of(group, leaf);
    if (chunk->crypto_metadata()) throw std::runtime_error("it is encrypted");
    return leaf_reader(
        {leaves_[leaf], *footer_->schema()->Column(leaf), extent_of(*chunk), chunk->compression(),
         is_older_than(parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION())},
        std::move(reading));
  }

 private:
  [[noreturn]] static void fail_to_match() {
    throw std::runtime_error("its columns do not match its schema");
  }

  bool is_older_than(const parquet::ApplicationVersion& version) const {
    return footer_->writer_version().VersionLt(version);
  }

  std::unique_ptr<parquet::ColumnChunkMetaData> chunk_of(int group, int leaf) const {
    return footer_->RowGroup(group)->ColumnChunk(leaf);
  }

  Extent extent_of(const parquet::ColumnChunkMetaData& chunk) const {
    Extent extent{chunk.data_page_offset(), chunk.total_compressed_size(),
                  std::max<int64_t>(chunk.total_uncompressed_size(), 0), chunk.num_values()};
    if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0)
      extent.offset = std::min(extent.offset, chunk.dictionary_page_offset());
    if (extent.offset < 0 || extent.stored_bytes < 0 || extent.stored_bytes > size_ - extent.offset ||
        extent.entries < 0)
      throw std::runtime_error("a column lies outside the file");
    if (is_older_than(parquet::ApplicationVersion::PARQUET_816_FIXED_VERSION()))
      extent.stored_bytes = std::min(extent.stored_bytes + kUncountedHeaderBytes, size_ - extent.offset);
    return extent;
  }

  Node node_of(const parquet::arrow::SchemaField& field) {
    const arrow::DataType& declared = *field.field->type();
    const auto* extension = dynamic_cast<const arrow::ExtensionType*>(&declared);
    const arrow::DataType& type = extension != nullptr ? *extension->storage_type() : declared;
    Node node{.name = field.field->name(),
              .defined = field.level_info.def_level,
              .repeated = field.level_info.rep_level};
    if (field.is_leaf()) {
      node.leaf = field.column_index;
      if (node.leaf != std::ssize(leaves_)) fail_to_match();
      const parquet::ColumnDescriptor& stored = *footer_->schema()->Column(node.leaf);
      if (node.defined != stored.max_definition_level() || node.repeated != stored.max_repetition_level())
        fail_to_match();
      leaves_.emplace_back(leaf_of(stored)).time_unit = time_unit_of(stored, type);
      return node;
    }
    for (const parquet::arrow::SchemaField& child : field.children) node.children.push_back(node_of(child));
    if (node.children.empty()) fail_to_match();
    node.kind = type.id() == arrow::Type::STRUCT ? Node::Kind::Struct
                : type.id() == arrow::Type::MAP  ? Node::Kind::Map
                                                 : Node::Kind::List;
    if (const auto* fixed = dynamic_cast<const arrow::FixedSizeListType*>(&type)) {
      node.sizes = {fixed->list_size()};
      const auto* tensor = dynamic_cast<const arrow::extension::FixedShapeTensorType*>(&declared);
      if (tensor != nullptr && !tensor->shape().empty() && fixed->list_size() > 0)
        node.sizes = tensor->shape();
      node.is_permuted = tensor != nullptr && !std::ranges::is_sorted(tensor->permutation());
    }
    return node;
  }

  int64_t size_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::vector<Node> columns_;
  std::vector<Leaf> leaves_;
};

std::unique_ptr<File> open(int64_t size, ReadAt read_at) {
  return std::make_unique<ArrowFile>(size, std::move(read_at));
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const Open headrace_open_parquet_4 = open;

}  // namespace headrace::parquet_plugin
