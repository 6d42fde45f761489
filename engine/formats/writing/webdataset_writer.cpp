#include <archive.h>
#include <archive_entry.h>

#include "formats/writing/npy_bytes.h"
#include "formats/writing/record_writer.h"

namespace headrace {
namespace {

std::string contents_of_numbers(const Tensor& value) {
  if (value.shape().rank() > 0 || !is_integer(value.dtype())) return to_npy(value);
  std::string text;
  visit_dtype(value.dtype(), [&]<typename T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) text = std::to_string(value.values<T>()[0]);
  });
  return text;
}

class WebDatasetWriter final : public RecordWriter {
 public:
  explicit WebDatasetWriter(const Shard& shard)
      : file_(shard.file), name_(shard.name), key_field_(find_field(shard.signature, "key")) {
    for (const auto& [name, type] : shard.signature) {
      if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != name.npos ||
          name.starts_with("__"))
        fail("{} cannot be a file's extension. In a map, give it a name of small letters, digits and _.",
             name);
      const bool is_plain = type.shape.rank() == 0 && (type.dtype == DType::Bytes || is_integer(type.dtype));
      extensions_.push_back('.' + name + (is_plain ? "" : ".npy"));
    }
    if (key_field_ >= 0 &&
        (shard.signature[key_field_].type != TensorType{DType::Bytes, {}} || extensions_.size() == 1))
      fail(
          "the field key names each sample, so it must be one text, beside other fields. Rename it in a "
          "map.");
    const auto collect = [](archive*, void* bytes, const void* data, size_t size) {
      static_cast<std::string*>(bytes)->append(static_cast<const char*>(data), size);
      return static_cast<la_ssize_t>(size);
    };
    check(archive_write_set_format_gnutar(tar_.get()));
    check(archive_write_set_bytes_per_block(tar_.get(), 0));
    check(archive_write_open(tar_.get(), &bytes_, nullptr, collect, nullptr));
    archive_entry_set_mode(entry_.get(), AE_IFREG | 0644);
  }

  void add(const Chunk& chunk, int64_t element) override {
    key_ = key_field_ < 0 ? fmt::format("{}-{:07}", name_, count_++) : own_key(chunk, element);
    for (int field = 0; field < std::ssize(extensions_); ++field) {
      if (field == key_field_) continue;
      const Tensor value = chunk.columns[field].row(element);
      const bool is_text = value.dtype() == DType::Bytes && value.shape().rank() == 0;
      const std::string made = is_text ? "" : contents_of_numbers(value);
      const std::string_view contents = is_text ? value.values<BytesView>()[0].view() : made;
      archive_entry_set_pathname(entry_.get(), (key_ + extensions_[field]).c_str());
      archive_entry_set_size(entry_.get(), std::ssize(contents));
      check(archive_write_header(tar_.get(), entry_.get()));
      check(archive_write_data(tar_.get(), contents.data(), contents.size()));
    }
    pass_on();
  }

  void finish() override {
    check(archive_write_close(tar_.get()));
    pass_on();
  }

 private:
  // Readers cut a name at its first dot, join neighbours that share it, and pass over __names__.
  std::string own_key(const Chunk& chunk, int64_t element) const {
    std::string key(chunk.columns[key_field_].row(element).values<BytesView>()[0].view());
    const std::string base = key.substr(key.rfind('/') + 1);
    if (key == key_ || base.empty() || base.find('.') != base.npos || key.find('\0') != key.npos ||
        key.starts_with('/') || key.starts_with("__") || ('/' + key).find("/.") != key.npos) {
      fail(
          "the key \"{}\" cannot name a sample. A key is a relative path with no extension, and differs from "
          "the one before. "
          "To have samples numbered, rename the field in a map.",
          key);
    }
    return key;
  }

  void check(la_ssize_t status) const {
    if (status < 0) fail("cannot make a tar file: {}.", archive_error_string(tar_.get()));
  }

  // An exception must not pass through libarchive, so its callback does not write.
  void pass_on() {
    file_.append(bytes_);
    bytes_.clear();
  }

  ShardFile& file_;
  std::string name_;
  int key_field_;
  std::vector<std::string> extensions_;
  std::string key_;
  int64_t count_ = 0;
  std::string bytes_;
  std::unique_ptr<archive, decltype(&archive_write_free)> tar_{archive_write_new(), archive_write_free};
  std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry_{archive_entry_new(),
                                                                       archive_entry_free};
};

}  // namespace

std::unique_ptr<RecordWriter> webdataset_writer(const Shard& shard) {
  return std::make_unique<WebDatasetWriter>(shard);
}

}  // namespace headrace
