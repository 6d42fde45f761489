#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "formats/records/tfrecord_checksum.h"
#include "formats/writing/record_writer.h"

namespace headrace {
namespace {

constexpr size_t kMostRecordBytes = 1 << 30;

template <typename Number>
std::string_view bytes_of(const Number& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

// A tf.train.Feature is a bytes_list, a float_list or an int64_list, whose tags are 1 to 3.
std::string feature_of(const Tensor& value) {
  std::string list;
  int tag = 0;
  visit_dtype(value.dtype(), [&]<typename T>(std::type_identity<T>) {
    protozero::pbf_writer values(list);
    if constexpr (std::is_same_v<T, BytesView>) {
      tag = 1;
      for (const BytesView& each : value.values<T>())
        values.add_bytes(1, each.view().data(), each.view().size());
    } else if constexpr (std::is_integral_v<T>) {
      tag = 3;
      values.add_packed_int64(1, value.values<T>().begin(), value.values<T>().end());
    } else {
      tag = 2;
      protozero::packed_field_float floats(values, 1);
      for (const T each : value.values<T>()) floats.add_element(static_cast<float>(each));
    }
  });
  std::string feature;
  protozero::pbf_writer(feature).add_message(tag, list);
  return feature;
}

class TfRecordWriter final : public RecordWriter {
 public:
  explicit TfRecordWriter(const Shard& shard) : file_(shard.file) {
    for (const auto& [name, type] : shard.signature) {
      if (type.dtype == DType::Float64)
        fail("{0} is float64, which TFRecord would round. Write float32({0}) in a map, or write Parquet.",
             name);
      if (std::ranges::count(type.shape, kUnknownSize) > 1)
        fail(
            "{} is {}, but TFRecord keeps no shapes. Resize, flatten or encode it in a map, or write "
            "Parquet.",
            name, to_string(type));
    }
  }

  void add(const Chunk& chunk, int64_t element) override {
    record_.clear();
    {
      protozero::pbf_writer example(record_);
      protozero::pbf_writer features(example, 1);
      for (size_t field = 0; field < chunk.columns.size(); ++field) {
        protozero::pbf_writer entry(features, 1);
        entry.add_string(1, (*chunk.signature)[field].name);
        entry.add_message(2, feature_of(chunk.columns[field].row(element)));
      }
    }
    if (record_.size() > kMostRecordBytes)
      fail("an element takes more than 1 GiB, which is the limit of a record.");
    const uint64_t size = record_.size();
    for (const std::string_view part : {bytes_of(size), std::string_view(record_)}) {
      file_.append(part);
      file_.append(bytes_of(tfrecord_checksum(part)));
    }
  }

 private:
  ShardFile& file_;
  std::string record_;
};

}  // namespace

std::unique_ptr<RecordWriter> tfrecord_writer(const Shard& shard) {
  return std::make_unique<TfRecordWriter>(shard);
}

}  // namespace headrace
