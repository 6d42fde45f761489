#include "cache/block.h"

#include <zstd.h>

#include <climits>
#include <mutex>

#include "io/location.h"

namespace headrace::cache {
namespace {

constexpr size_t kAlignment = 64;
constexpr size_t kLongestOrigin = 1 << 16;

void put_shape(std::string& out, const Shape& shape) {
  put_number(out, shape.rank());
  for (const int64_t size : shape) put_number(out, size + 1);  // an unknown size is stored as 0
}

Shape scan_shape(Scanner& in) {
  Shape shape;
  for (int64_t axes = in.number_up_to(Shape::kMaxRank - 1); axes > 0; --axes)
    shape.push_back(in.number_up_to(INT64_MAX) - 1);
  return shape;
}

void put_position(std::string& out, TextPosition position) {
  put_number(out, position.line);
  put_number(out, position.column);
}

TextPosition scan_position(Scanner& in) {
  return {static_cast<int>(in.number_up_to(INT_MAX)), static_cast<int>(in.number_up_to(INT_MAX))};
}

std::string compressed(std::string_view text) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> state(ZSTD_createCCtx(),
                                                                                ZSTD_freeCCtx);
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  const size_t size =
      ZSTD_compressCCtx(state.get(), packed.data(), packed.size(), text.data(), text.size(), 1);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  packed.resize(size);
  return packed;
}

// The names of a block's origins. They stay compressed until one is asked for. Each source file numbers its
// records separately, so each run of records gets its own RecordNames.
struct StoredOrigins {
  struct Run : RecordNames {
    Run(const StoredOrigins* block, int64_t first_element, int64_t first_record)
        : block(block), first_element(first_element), first_record(first_record) {}

    std::string name(int64_t record) const override {
      return block->name(first_element + (record - first_record));
    }

    const StoredOrigins* block;
    int64_t first_element;
    int64_t first_record;
  };

  std::string name(int64_t element) const {
    std::call_once(unpacking, [&] {
      unpacked.resize(size);
      Scanner::require(ZSTD_decompress(unpacked.data(), size, packed.data(), packed.size()) == size);
      names.clear();
      for (Scanner in(unpacked); in.left() > 0;) names.push_back(in.text());
    });
    Scanner::require(element < std::ssize(names));
    return std::string(names[element]);
  }

  size_t size = 0;
  std::string packed;
  std::vector<Run> runs;
  mutable std::once_flag unpacking;
  mutable std::string unpacked;
  mutable std::vector<std::string_view> names;
};

Origins scan_origins(Scanner& in, int64_t elements) {
  Origins origins;
  const int64_t runs = in.number_up_to(elements);
  if (runs == 0) return origins;
  const auto stored = std::make_shared<StoredOrigins>();
  stored->runs.reserve(runs);
  for (int64_t element = 0; std::ssize(stored->runs) < runs;) {
    const auto first = static_cast<int64_t>(in.number());
    const int64_t count = in.number_up_to(elements - element);
    const RecordNamesPtr names(stored, &stored->runs.emplace_back(stored.get(), element, first));
    if (count == 1) {
      origins.append(names, first);
    } else {
      origins.append(Origins(names, first, count), 0, count);
    }
    element += count;
  }
  stored->size = in.number_up_to(elements * (kLongestOrigin + 3));
  stored->packed = in.text();
  return origins;
}

Tensor scan_values(Scanner& in, const BufferPtr& block, DType dtype, const Shape& shape) {
  Scanner::require(shape.is_known() && static_cast<uint64_t>(shape.count()) <= in.left());
  if (dtype != DType::Bytes) {
    const char* data = in.bytes(shape.count() * size_of(dtype)).data();
    return {dtype, shape, block, block->data() + (data - reinterpret_cast<const char*>(block->data()))};
  }
  Tensor tensor = Tensor::empty(dtype, shape);
  for (BytesView& value : tensor.values<BytesView>()) value = BytesView(*block, in.text());
  tensor.keep_contents();
  return tensor;
}

Column scan_column(Scanner& in, const BufferPtr& block, const TensorType& type, int64_t elements) {
  std::vector<std::pair<Shape, int64_t>> shapes(in.number_up_to(elements));
  int64_t counted = 0;
  for (auto& [shape, count] : shapes) {
    shape = scan_shape(in);
    counted += count = in.number_up_to(elements);
    Scanner::require(shape.rank() == type.shape.rank());
    for (int axis = 0; axis < shape.rank(); ++axis)
      Scanner::require(type.shape[axis] == kUnknownSize || type.shape[axis] == shape[axis]);
  }
  Scanner::require(counted == elements);
  in.align_to(kAlignment);
  if (shapes.size() == 1)
    return Column(scan_values(in, block, type.dtype, shapes[0].first.with_leading(elements)));
  RowShapes rows;
  for (const auto& [shape, count] : shapes) {
    Scanner::require(shape.is_known() && static_cast<uint64_t>(shape.count()) <= in.left());
    for (int64_t row = 0; row < count && static_cast<uint64_t>(rows.values()) <= in.left(); ++row)
      rows.add(shape);
  }
  return rows.column_of(scan_values(in, block, type.dtype, {rows.values()}));
}

}  // namespace

void put_signature(std::string& out, const Signature& signature) {
  put_number(out, signature.size());
  for (const Field& field : signature) {
    put_text(out, field.name);
    put_text(out, name_of(field.type.dtype));
    put_shape(out, field.type.shape);
  }
}

SignaturePtr scan_signature(Scanner& in) {
  Signature signature;
  for (int64_t fields = in.number_up_to(in.left()); fields > 0; --fields) {
    const std::string name(in.text());
    const std::optional<DType> dtype = parse_dtype(in.text());
    Scanner::require(dtype.has_value());
    signature.push_back({name, {*dtype, scan_shape(in)}});
  }
  return make_signature(std::move(signature));
}

void BlockBuilder::add(const Chunk& chunk) {
  add_origins(chunk);
  elements_ += chunk.size;
  if (chunk.failed()) {
    for (const std::string& text : {chunk.error->message, chunk.error->node, chunk.error->parameter})
      put_text(problem_, without_credentials(text));
    put_position(problem_, chunk.error->in_parameter);
    return;
  }
  fields_.resize(chunk.columns.size());
  for (size_t index = 0; index < fields_.size(); ++index) {
    const Column& column = chunk.columns[index];
    if (column.is_dense()) {
      add_values(fields_[index], column.dense(), column.dense().shape().without_leading(), chunk.size);
      continue;
    }
    for (int64_t row = 0; row < chunk.size; ++row) {
      const Tensor value = column.row(row);
      add_values(fields_[index], value, value.shape(), 1);
    }
  }
}

void BlockBuilder::add_origins(const Chunk& chunk) {
  for (int64_t element = 0; element < chunk.size; ++element) {
    const int64_t record = chunk.origins.record(element);
    const std::string name = chunk.origins.name(element);
    put_text(names_, std::string_view(name).substr(0, kLongestOrigin));
    has_origins_ = has_origins_ || record != 0 || !name.empty();
    if (records_.empty() || records_.back().first + records_.back().second != record)
      records_.emplace_back(record, 0);
    ++records_.back().second;
  }
}

void BlockBuilder::add_values(FieldData& field, const Tensor& tensor, const Shape& shape, int64_t elements) {
  if (field.shapes.empty() || field.shapes.back().first != shape) field.shapes.emplace_back(shape, 0);
  field.shapes.back().second += elements;
  bytes_ -= field.values.size();
  if (tensor.dtype() == DType::Bytes) {
    for (const BytesView& value : tensor.values<BytesView>()) put_text(field.values, value.view());
  } else {
    field.values.append(reinterpret_cast<const char*>(tensor.data()), tensor.byte_size());
  }
  bytes_ += field.values.size();
}

std::string_view BlockBuilder::take(uint64_t kind) {
  std::string& out = taken_;
  out.clear();
  put_number(out, kind);
  put_number(out, has_origins_ ? records_.size() : 0);
  if (has_origins_) {
    for (const auto& [first, count] : records_) {
      put_number(out, first);
      put_number(out, count);
    }
    put_number(out, names_.size());
    put_text(out, compressed(names_));
  }
  out += problem_;
  out.reserve(out.size() + bytes_ + fields_.size() * 2 * kAlignment);
  for (FieldData& field : fields_) {
    if (kind == 0) break;
    put_number(out, field.shapes.size());
    for (const auto& [shape, count] : field.shapes) {
      put_shape(out, shape);
      put_number(out, count);
    }
    out.resize((out.size() + kAlignment - 1) / kAlignment * kAlignment);
    out += field.values;
    field.shapes.clear();
    field.values.clear();  // keeps its capacity, as allocating it again is slow
  }
  elements_ = 0;
  bytes_ = 0;
  records_.clear();
  names_.clear();
  has_origins_ = false;
  problem_.clear();
  return out;
}

Chunk decode_block(const BufferPtr& block, int64_t elements, std::span<const SignaturePtr> signatures) {
  Scanner in({reinterpret_cast<const char*>(block->data()), block->size()});
  const int64_t kind = in.number_up_to(signatures.size());
  Origins origins = scan_origins(in, elements);
  Chunk chunk{.size = elements};
  if (kind == 0) {
    Scanner::require(elements == 1);
    chunk = Chunk::failure({.message = std::string(in.text()),
                            .node = std::string(in.text()),
                            .parameter = std::string(in.text()),
                            .in_parameter = scan_position(in)});
  } else {
    chunk.signature = signatures[kind - 1];
    for (const Field& field : *chunk.signature)
      chunk.columns.push_back(scan_column(in, block, field.type, elements));
  }
  chunk.origins = std::move(origins);
  return chunk;
}

}  // namespace headrace::cache
