#include "formats/records/parquet_plugin.h"
#include "formats/writing/record_writer.h"

namespace headrace {
namespace {

// Small enough that the reader decodes several side by side.
constexpr int64_t kRowGroupBytes = 16 << 20;
constexpr int64_t kMostRowBytes = 1 << 30;

class ParquetWriter final : public RecordWriter {
 public:
  explicit ParquetWriter(const Shard& shard) {
    std::vector<parquet_plugin::WrittenField> fields;
    for (const auto& [name, type] : shard.signature) {
      if (type.dtype == DType::BFloat16)
        fail("{0} is bfloat16, which Parquet lacks. Write float32({0}) in a map.", name);
      fields.push_back({name, type.dtype, {type.shape.begin(), type.shape.end()}});
    }
    const auto create = *static_cast<const parquet_plugin::Create*>(
        parquet_plugin::symbol_named(parquet_plugin::kCreateSymbol));
    file_ = create(fields, [&file = shard.file](std::string_view bytes) { file.append(bytes); });
  }

  void add(const Chunk& chunk, int64_t element) override {
    for (int field = 0; field < std::ssize(chunk.columns); ++field) {
      const Tensor value = chunk.columns[field].row(element);
      const bool is_text = value.dtype() == DType::Bytes;
      texts_.clear();
      for (const BytesView& each : is_text ? value.values<BytesView>() : std::span<BytesView>()) {
        texts_.push_back({static_cast<uint32_t>(each.view().size()), each.view().data()});
        held_ += std::ssize(each.view());
      }
      held_ += 1 + value.count() * static_cast<int64_t>(is_text ? 4 : size_of(value.dtype()));
      if (held_ > kRowGroupBytes + kMostRowBytes)
        fail("an element takes more than 1 GiB, which is the limit of a row.");
      file_->add(field, {value.shape().begin(), value.shape().end()},
                 is_text ? static_cast<void*>(texts_.data()) : value.data());
    }
    if (held_ < kRowGroupBytes) return;
    file_->end_row_group();
    held_ = 0;
  }

  int64_t held_bytes() const override { return held_; }
  void finish() override { file_->finish(); }

 private:
  std::unique_ptr<parquet_plugin::Writer> file_;
  std::vector<parquet_plugin::Text> texts_;
  int64_t held_ = 0;
};

}  // namespace

std::unique_ptr<RecordWriter> parquet_writer(const Shard& shard) {
  return std::make_unique<ParquetWriter>(shard);
}

}  // namespace headrace
