#include <arrow/builder.h>
#include <arrow/io/interfaces.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>
#include <parquet/exception.h>

#include "formats/records/parquet_plugin.h"

namespace headrace::parquet_plugin {
namespace {

class Sink final : public arrow::io::OutputStream {
 public:
  arrow::Status Write(const void* data, int64_t size) override {
    bytes.append(static_cast<const char*>(data), size);
    position_ += size;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  std::string bytes;

 private:
  int64_t position_ = 0;
};

// Calls `visit` with Arrow's class for the type.
template <typename Visit>
auto with_type(DType dtype, const Visit& visit) {
  switch (dtype) {
    case DType::Bool:
      return visit(std::type_identity<arrow::BooleanType>());
    case DType::UInt8:
      return visit(std::type_identity<arrow::UInt8Type>());
    case DType::Int8:
      return visit(std::type_identity<arrow::Int8Type>());
    case DType::Int16:
      return visit(std::type_identity<arrow::Int16Type>());
    case DType::UInt16:
      return visit(std::type_identity<arrow::UInt16Type>());
    case DType::Int32:
      return visit(std::type_identity<arrow::Int32Type>());
    case DType::Int64:
      return visit(std::type_identity<arrow::Int64Type>());
    case DType::Float16:
      return visit(std::type_identity<arrow::HalfFloatType>());
    case DType::Float32:
      return visit(std::type_identity<arrow::FloatType>());
    case DType::Float64:
      return visit(std::type_identity<arrow::DoubleType>());
    default:
      return visit(std::type_identity<arrow::BinaryType>());
  }
}

class ArrowWriter final : public Writer {
 public:
  ArrowWriter(const std::vector<WrittenField>& fields, Append append)
      : fields_(fields), append_(std::move(append)) {
    parquet::WriterProperties::Builder properties;
    properties.compression(arrow::Compression::SNAPPY)->enable_page_checksum();
    arrow::FieldVector columns;
    for (const WrittenField& field : fields) {
      auto type =
          with_type(field.dtype, []<typename T>(std::type_identity<T>) -> std::shared_ptr<arrow::DataType> {
            return std::make_shared<T>();
          });
      std::string leaf = field.name;
      for (size_t axis = field.sizes.size(); axis-- > 0; leaf += ".list.element")
        type = field.sizes[axis] > 0 ? arrow::fixed_size_list(type, static_cast<int32_t>(field.sizes[axis]))
                                     : arrow::list(type);
      // Floats seldom repeat, so a dictionary of them only costs time.
      if (is_float(field.dtype)) properties.disable_dictionary(leaf);
      columns.push_back(arrow::field(field.name, type, false));
      PARQUET_ASSIGN_OR_THROW(builders_.emplace_back(), arrow::MakeBuilder(type));
    }
    schema_ = arrow::schema(columns);
    // The schema keeps the sizes of fixed-size lists.
    const auto with_schema = parquet::ArrowWriterProperties::Builder().store_schema()->build();
    PARQUET_ASSIGN_OR_THROW(file_, parquet::arrow::FileWriter::Open(*schema_, arrow::default_memory_pool(),
                                                                    sink_, properties.build(), with_schema));
  }

  void add(int field, std::span<const int64_t> sizes, const void* values) override {
    arrow::ArrayBuilder* builder = builders_[field].get();
    int64_t count = 1;
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      if (fields_[field].sizes[axis] > 0) {
        PARQUET_THROW_NOT_OK(static_cast<arrow::FixedSizeListBuilder*>(builder)->AppendValues(count));
        builder = static_cast<arrow::FixedSizeListBuilder*>(builder)->value_builder();
      } else {
        auto* lists = static_cast<arrow::ListBuilder*>(builder);
        builder = lists->value_builder();
        for (int64_t list = 0; list < count; ++list) {
          const auto offset = static_cast<int32_t>(builder->length() + list * sizes[axis]);
          PARQUET_THROW_NOT_OK(lists->AppendValues(&offset, 1));
        }
      }
      count *= sizes[axis];
    }
    with_type(fields_[field].dtype, [&]<typename T>(std::type_identity<T>) {
      auto& own = static_cast<typename arrow::TypeTraits<T>::BuilderType&>(*builder);
      if constexpr (std::is_same_v<T, arrow::BinaryType>) {
        for (const Text& text : std::span(static_cast<const Text*>(values), count))
          PARQUET_THROW_NOT_OK(own.Append(std::string_view(text.data, text.size)));
      } else {
        using Stored = std::conditional_t<std::is_same_v<T, arrow::BooleanType>, uint8_t, typename T::c_type>;
        if (count > 0) PARQUET_THROW_NOT_OK(own.AppendValues(static_cast<const Stored*>(values), count));
      }
    });
  }

  void end_row_group() override {
    arrow::ArrayVector arrays(builders_.size());
    for (size_t field = 0; field < arrays.size(); ++field)
      PARQUET_THROW_NOT_OK(builders_[field]->Finish(&arrays[field]));
    if (const int64_t rows = arrays[0]->length(); rows > 0)
      PARQUET_THROW_NOT_OK(file_->WriteTable(*arrow::Table::Make(schema_, arrays), rows));
    pass_on();
  }

  void finish() override {
    end_row_group();
    PARQUET_THROW_NOT_OK(file_->Close());
    pass_on();
  }

 private:
  void pass_on() {
    append_(sink_->bytes);
    sink_->bytes.clear();
  }

  std::vector<WrittenField> fields_;
  Append append_;
  std::shared_ptr<Sink> sink_ = std::make_shared<Sink>();
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders_;
  std::unique_ptr<parquet::arrow::FileWriter> file_;
};

std::unique_ptr<Writer> create(const std::vector<WrittenField>& fields, Append append) {
  return std::make_unique<ArrowWriter>(fields, std::move(append));
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const Create headrace_create_parquet_4 = create;

}  // namespace headrace::parquet_plugin
