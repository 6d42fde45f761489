#include "core/text.h"
#include "nodes/common/common.h"
#include "pipeline/document/literal.h"
#include "runtime/storage/pass_store.h"

namespace headrace {
namespace {

// One field's rows, as written.
class FieldReader {
 public:
  explicit FieldReader(const Value::Entry& field) : field_(field) {
    if (!field.value.is_list()) refuse(field.value, "it must be a list of rows, such as [1, 2, 3]");
    for (const Value& row : field.value.items) {
      const Shape& shape = shapes_.emplace_back(shape_of(row));
      collect(row, shape, 0);
      rank_ = std::max(rank_, shape.rank());
    }
    for (size_t row = 0; row < shapes_.size(); ++row) {
      Shape& shape = shapes_[row];
      while (shape.count() == 0 && shape.rank() < rank_) shape.push_back(inner_size(shape.rank()));
      if (shape.rank() != rank_)
        refuse(field.value.items[row], "its rows may differ in length, but not in depth");
    }
  }

  TensorType type() const {
    TensorType type{dtype_.value_or(DType::Int64), shapes_.empty() ? Shape() : shapes_.front()};
    for (const Shape& shape : shapes_) {
      for (int axis = 0; axis < rank_; ++axis) {
        if (shape[axis] != type.shape[axis]) type.shape[axis] = kUnknownSize;
      }
    }
    return type;
  }

  Column column() const {
    const Tensor flat = Tensor::empty(type().dtype, {std::ssize(scalars_)});
    BytesArena arena;
    for (size_t index = 0; index < scalars_.size(); ++index) {
      std::visit(
          [&]<typename T>(T scalar) {
            if constexpr (std::is_same_v<T, std::string_view>) {
              flat.values<BytesView>()[index] = arena.copy(scalar);
            } else {
              store(flat, index, scalar);
            }
          },
          scalars_[index]);
    }
    flat.keep_contents();
    RowShapes rows;
    for (const Shape& shape : shapes_) rows.add(shape);
    return rows.column_of(flat);
  }

 private:
  static void store(const Tensor& flat, size_t index, bool value) { flat.values<bool>()[index] = value; }
  static void store(const Tensor& flat, size_t index, double value) {
    flat.values<float>()[index] = static_cast<float>(value);
  }
  static void store(const Tensor& flat, size_t index, int64_t value) {
    if (flat.dtype() == DType::Float32) return store(flat, index, static_cast<double>(value));
    flat.values<int64_t>()[index] = value;
  }

  [[noreturn]] void refuse(const Value& where, std::string_view why) const {
    throw Error(Problem{.message = fmt::format("field {}: {}.", field_.key, why),
                        .parameter = "fields",
                        .in_file = where.source.position});
  }

  Shape shape_of(const Value& row) const {
    Shape shape;
    for (const Value* level = &row; level != nullptr && level->is_list();
         level = level->items.empty() ? nullptr : level->items.data()) {
      if (shape.rank() == kMaxElementRank)
        refuse(row, fmt::format("a row has too many axes: the limit is {}", kMaxElementRank));
      shape.push_back(std::ssize(level->items));
    }
    return shape;
  }

  // An empty row, such as an image with no boxes, takes its inner sizes from the first full one.
  int64_t inner_size(int axis) {
    while (shapes_[first_full_].rank() < rank_) ++first_full_;
    return shapes_[first_full_][axis];
  }

  void collect(const Value& value, const Shape& shape, int axis) {
    if (axis < shape.rank()) {
      if (!value.is_list() || std::ssize(value.items) != shape[axis])
        refuse(value, "the lists within one row must have the same length");
      for (const Value& item : value.items) collect(item, shape, axis + 1);
      return;
    }
    if (!value.is_scalar()) refuse(value, "a number, true, false or text must stand here");
    static constexpr std::array kTypes{DType::Bool, DType::Int64, DType::Float32, DType::Bytes};
    const DType dtype = kTypes[scalars_.emplace_back(literal_of(value)).index()];
    if (dtype == DType::Float32 && value.text.find_first_not_of("+-_0123456789") == std::string::npos)
      refuse(value, fmt::format("{} does not fit in int64. To keep it as text, quote it", value.text));
    const auto is_number = [](DType type) { return type == DType::Int64 || type == DType::Float32; };
    if (dtype_ && dtype != *dtype_ && !(is_number(dtype) && is_number(*dtype_))) {
      refuse(value, fmt::format("{} is {}, but earlier values are {}. To make a value text, quote it",
                                value.text, name_of(dtype), name_of(*dtype_)));
    }
    dtype_ = std::max(dtype_.value_or(dtype), dtype);
  }

  const Value::Entry& field_;
  std::vector<Shape> shapes_;
  std::vector<Literal> scalars_;
  std::optional<DType> dtype_;
  int rank_ = 0;
  size_t first_full_ = 0;
};

struct Table {
  SignaturePtr signature;
  StoredChunks rows;
};

std::shared_ptr<Table> table_of(const NodeSetup& node, const Parameters& resolved) {
  return node.prepared<Table>(resolved, [&](const Parameters& parameters) {
    Signature signature;
    Chunk chunk;
    for (const Value::Entry& field : parameters.value("fields").entries) {
      const FieldReader reader(field);
      const int64_t rows = std::ssize(field.value.items);
      if (!signature.empty() && rows != chunk.size) {
        fail_parameter("fields", fmt::format("{} has {}, but {} has {}. Give every field as many.", field.key,
                                             count_of(rows, "row"), signature.front().name, chunk.size));
      }
      chunk.size = rows;
      signature.push_back({field.key, reader.type()});
      chunk.columns.push_back(reader.column());
    }
    auto table = std::make_shared<Table>();
    chunk.signature = table->signature = make_signature(std::move(signature));
    chunk.origins = Origins(numbered_records(node.id + " row"), 0, chunk.size);
    table->rows.append(std::move(chunk));
    return table;
  });
}

void describe_values(const NodeSetup& node, NodeFacts& facts) {
  facts.access = Access::Random;
  if (node.parameters.need_item()) return;
  const auto table = table_of(node, node.parameters);
  facts.signature = table->signature;
  facts.count = table->rows.size();
  facts.summary = count_of(*facts.count, "row");
}

StreamPtr open_values(const StreamContext& context) {
  const auto table = table_of(context.node(), context.parameters());
  return StoredChunks::open({table, &table->rows});
}

}  // namespace

NodeDescriptor values_node() {
  return {.type = "values",
          .title = "Values",
          .help = "Rows written in the pipeline itself, as int64, float32, bool or bytes.",
          .parameters = {{.name = "fields",
                          .type = ParameterType::Table,
                          .help = "Each field's name, and its list of rows. Rows may differ in length, and a "
                                  "quoted value is text.",
                          .starter = "{x: [1, 2, 3]}"}},
          .traits = source_traits(kNoFiles),
          .describe = describe_values,
          .open = open_values};
}

}  // namespace headrace
