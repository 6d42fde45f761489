#include "formats/arrays/array_layout.h"

#include <algorithm>
#include <cstring>

#include "core/characters.h"
#include "core/count.h"
#include "core/text.h"
#include "formats/typed_fields.h"
#include "io/location.h"

namespace headrace {
namespace {

using Coding = StoredType::Coding;

template <typename Word>
Word load(const std::byte* stored, bool big_endian) {
  Word word;
  std::memcpy(&word, stored, sizeof word);
  return big_endian ? static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof word)) : word;
}

template <typename From, typename To = From>
void convert_words(const std::byte* stored, int64_t count, bool big_endian, std::byte* out) {
  for (int64_t index = 0; index < count; ++index) {
    const auto word = static_cast<To>(load<From>(stored + index * sizeof(From), big_endian));
    std::memcpy(out + index * sizeof word, &word, sizeof word);
  }
}

void convert_text(const StoredType& type, const std::byte* stored, int64_t count, BytesArena& arena,
                  BytesView* out) {
  std::string utf8;
  for (int64_t index = 0; index < count; ++index, stored += type.bytes) {
    std::string_view text(reinterpret_cast<const char*>(stored), type.bytes);
    text = text.substr(0, text.find_last_not_of('\0') + 1);
    if (type.coding == Coding::PaddedUtf32) {
      utf8.clear();
      for (size_t offset = 0; offset < text.size(); offset += sizeof(char32_t)) {
        const auto code = load<uint32_t>(stored + offset, type.big_endian);
        append_character(utf8, code > 0x10ffff ? 0xfffd : static_cast<int32_t>(code));
      }
      text = utf8;
    }
    out[index] = arena.copy(text);
  }
}

bool is_native(const StoredType& type) {
  return type.coding == Coding::Plain && type.dtype != DType::Bool && (!type.big_endian || type.bytes == 1);
}

void convert_values(const StoredType& type, const std::byte* stored, int64_t count, BytesArena& arena,
                    std::byte* out) {
  if (is_native(type)) {
    std::memcpy(out, stored, count * type.bytes);
  } else if (type.dtype == DType::Bytes) {
    convert_text(type, stored, count, arena, reinterpret_cast<BytesView*>(out));
  } else if (type.dtype == DType::Bool) {
    convert_words<uint8_t, bool>(stored, count, false, out);
  } else if (type.coding == Coding::UInt32) {
    convert_words<uint32_t, int64_t>(stored, count, type.big_endian, out);
  } else if (type.bytes == 2) {
    convert_words<uint16_t>(stored, count, type.big_endian, out);
  } else if (type.bytes == 4) {
    convert_words<uint32_t>(stored, count, type.big_endian, out);
  } else {
    convert_words<uint64_t>(stored, count, type.big_endian, out);
  }
}

}  // namespace

StoredType StoredType::plain(DType dtype, bool big_endian) {
  return {dtype, Coding::Plain, static_cast<int64_t>(size_of(dtype)), big_endian};
}

std::optional<StoredType> StoredType::named(std::string_view name, bool big_endian) {
  if (name == "uint32") return StoredType{DType::Int64, Coding::UInt32, 4, big_endian};
  if (name == "uint64") return StoredType{DType::Int64, Coding::UInt64, 8, big_endian};
  const std::optional<DType> dtype = parse_dtype(name);
  if (!dtype || dtype == DType::Bytes) return std::nullopt;
  return plain(*dtype, big_endian);
}

TensorType ArrayLayout::type_of(const ItemField& field) const {
  TensorType type{field.stored.dtype, row_shape};
  for (const int64_t size : field.shape) type.shape.push_back(size);
  return type;
}

void ArrayLayout::check_limits() const {
  int64_t bytes = 0;
  for (const ItemField& field : fields) {
    if (row_shape.rank() + field.shape.rank() > kMaxElementRank)
      fail("{} has rows of more than {} axes, which is the limit.", name, kMaxElementRank);
    bytes = add_counts(bytes, footprint_of(type_of(field)));
  }
  if (std::max(bytes, multiply_counts(row_shape.count(), item_bytes)) > kMaxBinaryRecordBytes) {
    fail("{} has rows of {}: the limit is {}.", name, to_string(type_of(fields.front())),
         format_bytes(kMaxBinaryRecordBytes));
  }
}

bool ArrayLayout::needs_no_conversion() const {
  return fields.size() == 1 && is_native(fields.front().stored) &&
         fields.front().stored.bytes * fields.front().shape.count() == item_bytes;
}

void ArrayLayout::convert(const ItemField& field, const std::byte* stored, int64_t stored_stride,
                          const Tensor& out) const {
  if (out.count() == 0) return;
  // Contiguous values are converted in one call.
  int64_t run = field.shape.count();
  int64_t items = row_shape.count();
  int64_t count = out.shape()[0];
  if (run * field.stored.bytes == item_bytes) {
    run *= std::exchange(items, 1);
    if (stored_stride == row_bytes()) run *= std::exchange(count, 1);
  }
  const size_t run_bytes = run * size_of(field.stored.dtype);
  std::byte* target = out.data();
  BytesArena arena;
  for (int64_t row = 0; row < count; ++row) {
    for (int64_t item = 0; item < items; ++item, target += run_bytes)
      convert_values(field.stored, stored + row * stored_stride + item * item_bytes + field.offset, run,
                     arena, target);
  }
  out.keep_contents();
}

OpenArray rest_of_file(ArrayLayout layout, const std::string& path, std::unique_ptr<Reader> reader,
                       int64_t header_bytes, Compression compression) {
  layout.check_limits();
  if (!layout.is_windows) layout.stride = layout.row_bytes();
  if (!reader->compressed() && (layout.is_windows || !is_remote(path))) {
    const int64_t bytes = readable_size(path) - header_bytes;
    if (layout.is_windows)
      layout.rows = bytes < layout.row_bytes() ? 0 : (bytes - layout.row_bytes()) / layout.stride + 1;
    const bool is_whole = layout.is_windows ? bytes % layout.item_bytes == 0
                                            : bytes == multiply_counts(*layout.rows, layout.stride);
    if (is_whole && !is_remote(path)) layout.verbatim_offset = header_bytes;
  }
  return {std::move(layout), std::move(reader), [=](int64_t bytes) {
            return open_reader(path, {add_counts(header_bytes, bytes), compression});
          }};
}

}  // namespace headrace
