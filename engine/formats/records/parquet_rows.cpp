#include "formats/records/parquet_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>

namespace headrace::parquet {
namespace {

constexpr const char* kAsText = "Give it as bytes in types, to read it as text.";

// It holds every int64 and every double exactly.
using Exact = long double;

// One leaf's entries, made into a field's rows.
class TensorRows {
 public:
  TensorRows(const FieldPlan& plan, const StoredColumn& column, const Leaf& leaf, const LeafRows& stored,
             Flaws& flaws)
      : plan_(plan),
        type_(plan.field.type),
        leaf_(leaf),
        stored_(stored),
        flaws_(flaws),
        null_is_empty_(column.is_of_a_map && !plan.fallback.defined()) {
    const Node* node = &column.root;
    for (; node->kind == Node::Kind::List; node = &node->children.front()) lists_.push_back(node);
    full_ = leaf.kind == Leaf::Kind::Null ? INT16_MAX : node->defined;
  }

  Column make() {
    const Tensor slots = with_nulls_filled(in_the_fields_type());
    if (!lists_.empty()) return cut_into_rows(slots);
    flaws_.merge(bad_slots_);
    return Column(slots);
  }

 private:
  Tensor in_the_fields_type() {
    const Tensor& values = stored_.values;
    if (leaf_.kind == Leaf::Kind::Null) return Tensor::empty(type_.dtype, {0});
    if (leaf_.kind == Leaf::Kind::UInt64 || leaf_.kind == Leaf::Kind::LongInteger)
      note_too_large(values.values<int64_t>());
    if (values.dtype() == type_.dtype) return values;
    Tensor converted = Tensor::empty(type_.dtype, values.shape());
    const size_t width = size_of(type_.dtype);
    for (int64_t index = 0, count = values.count(); index < count; ++index) {
      const Exact number = number_at<Exact>(values, index);
      std::byte* out = converted.data() + index * width;
      bool fits = false;
      if (is_float(type_.dtype)) {
        fits = store_float(type_.dtype, static_cast<double>(number), out) &&
               (plan_.is_stated || number_at<Exact>(converted, index) == number || std::isnan(number));
      } else if (number >= INT64_MIN && number <= INT64_MAX && number == std::floor(number)) {
        fits = store_integer(type_.dtype, static_cast<int64_t>(number), out);
      }
      if (fits) continue;
      const std::string shown = is_float(values.dtype()) ? fmt::to_string(static_cast<double>(number))
                                                         : fmt::to_string(static_cast<int64_t>(number));
      bad_slots_.try_emplace(
          index, Flaw{fmt::format("column {} holds {}, which {} cannot hold. State its type in types.",
                                  plan_.field.name, shown, name_of(type_.dtype))});
    }
    return converted;
  }

  void note_too_large(std::span<const int64_t> numbers) {
    for (int64_t index = 0; index < std::ssize(numbers); ++index) {
      const bool is_unsigned = leaf_.kind == Leaf::Kind::UInt64;
      if (is_unsigned ? numbers[index] >= 0 : numbers[index] != parquet_plugin::kTooLong) continue;
      const std::string shown =
          is_unsigned ? fmt::to_string(static_cast<uint64_t>(numbers[index])) : "a decimal";
      bad_slots_[index] = {fmt::format("column {} holds {}, which does not fit in int64. {}",
                                       plan_.field.name, shown, kAsText),
                           !is_unsigned};
    }
  }

  // A slot is a place for a scalar: a row, or an item of the innermost list.
  Tensor with_nulls_filled(const Tensor& values) {
    if (stored_.defined.empty() && leaf_.kind != Leaf::Kind::Null) return values;
    const int least = lists_.empty() ? 0 : lists_.back()->defined;
    const int64_t count = count_at_least(stored_.defined, least);
    if (count == values.count()) return values;

    // As in a CSV file, null text becomes empty text.
    const bool has_default = plan_.fallback.defined() && plan_.fallback.shape().rank() == 0;
    const bool lacks_axes = stored_rank() < type_.shape.rank();
    Tensor slots = Tensor::empty(type_.dtype, {count});
    const size_t width = size_of(type_.dtype);
    Flaws bad_values = std::exchange(bad_slots_, {});
    int64_t slot = 0;
    int64_t value = 0;
    for (const int16_t level : stored_.defined) {
      if (level < least) continue;
      std::byte* out = slots.data() + slot * width;
      if (level == full_) {
        if (!bad_values.empty() && bad_values.contains(value)) bad_slots_[slot] = bad_values[value];
        std::memcpy(out, values.data() + value++ * width, width);
      } else if (lacks_axes) {
        bad_slots_[slot] = null_list();
      } else if (has_default) {
        std::memcpy(out, plan_.fallback.data(), width);
      } else if (type_.dtype != DType::Bytes) {
        bad_slots_[slot] = {null_message(plan_.field)};
      }
      ++slot;
    }
    slots.keep_contents();
    return slots;
  }

  int stored_rank() const {
    size_t rank = 0;
    for (const Node* list : lists_) rank += std::max<size_t>(list->sizes.size(), 1);
    return static_cast<int>(rank);
  }

  Flaw null_list() const {
    return {fmt::format("column {} has a null in place of an inner list. {}", plan_.field.name, kAsText),
            true};
  }

  // A row's entries.
  struct Measure {
    std::array<int64_t, kMaxElementRank> sizes;  // of the lists at each depth; negative if there are none
    int64_t slots = 0;
    std::optional<Flaw> flaw;
  };

  Measure measure(int64_t begin, int64_t end) const {
    Measure row;
    row.sizes.fill(-1);
    const int depth = static_cast<int>(lists_.size());
    if (depth == 1) {
      row.sizes[0] = row.slots = stored_.defined.empty()
                                     ? end - begin
                                     : count_at_least(std::span(stored_.defined).subspan(begin, end - begin),
                                                      lists_.front()->defined);
      return row;
    }
    std::array<int64_t, kMaxElementRank> items{};  // so far, of the open lists
    int open = 0;
    const auto close_down_to = [&](int kept) {
      for (; open > kept; --open) {
        int64_t& size = row.sizes[open - 1];
        if (size >= 0 && size != items[open - 1] && !row.flaw) {
          row.flaw = {fmt::format("column {} has inner lists of {} and {} items, which make no tensor. {}",
                                  plan_.field.name, size, items[open - 1], kAsText),
                      true};
        }
        size = items[open - 1];
      }
    };
    for (int64_t entry = begin; entry < end; ++entry) {
      const int level = level_of(entry);
      close_down_to(stored_.repeated[entry]);
      if (open > 0) ++items[open - 1];
      for (bool has_item = true; has_item && open < depth; ++open) {
        if (level < lists_[open]->defined - 1) {
          if (open > 0) row.flaw = null_list();
          break;
        }
        has_item = level >= lists_[open]->defined;
        items[open] = has_item ? 1 : 0;
      }
      if (level >= lists_.back()->defined) ++row.slots;
    }
    close_down_to(0);
    return row;
  }

  // Sets the row's flaw if it does not have the field's shape.
  Shape shape_of(Measure& row) const {
    Shape shape = type_.shape;
    int axis = 0;
    for (size_t depth = 0; depth < lists_.size(); ++depth) {
      const std::vector<int64_t>& fixed = lists_[depth]->sizes;
      if (fixed.size() > 1) {
        for (const int64_t size : fixed) shape[axis++] = size;
      } else {
        if (row.sizes[depth] >= 0) shape[axis] = row.sizes[depth];
        ++axis;
      }
    }
    bool fits = true;
    for (axis = 0; axis < shape.rank(); ++axis) {
      shape[axis] = std::max<int64_t>(shape[axis], 0);
      fits = fits && (type_.shape[axis] == kUnknownSize || type_.shape[axis] == shape[axis]);
    }
    if (!row.flaw && (!fits || shape.count() != row.slots)) {
      row.flaw = {
          fmt::format("column {} has {} values in the shape {}, which is not {}. State its type in types.",
                      plan_.field.name, row.slots, to_string(shape), to_string(type_))};
    }
    return shape;
  }

  // The usual case: one list of any length, with no nulls and no empty rows.
  bool are_plain_lists() const {
    return type_.shape == Shape{kUnknownSize} && lists_.size() == 1 && stored_.defined.empty() &&
           bad_slots_.empty() && stored_.rows > 0;
  }

  Column cut_into_rows(const Tensor& slots) {
    if (are_plain_lists()) {
      const Tensor offsets = Tensor::empty(DType::Int64, {stored_.rows + 1});
      std::copy_n(stored_.starts.begin(), stored_.rows + 1, offsets.values<int64_t>().begin());
      return {slots, offsets};
    }
    RowShapes shapes;
    std::map<int64_t, Tensor> replaced;  // by row
    for (int64_t index = 0; index < stored_.rows; ++index) {
      const int64_t slot = shapes.values();
      Measure row = measure(stored_.starts[index], stored_.starts[index + 1]);
      const bool is_null = !null_is_empty_ && level_of(stored_.starts[index]) < lists_.front()->defined - 1;
      const Shape shape = shape_of(row);
      if (is_null) {
        row.flaw.reset();
        if (!plan_.fallback.defined()) row.flaw = {null_message(plan_.field)};
      } else if (const auto bad = bad_slots_.lower_bound(slot);
                 !row.flaw && bad != bad_slots_.end() && bad->first < slot + row.slots) {
        row.flaw = bad->second;
      }
      if (row.flaw) flaws_.try_emplace(index, std::move(*row.flaw));
      if (row.flaw || is_null) replaced[index] = row.flaw ? stand_in() : plan_.fallback_row;
      shapes.add(row.flaw || is_null ? Shape{row.slots} : shape);
    }
    if (stored_.rows == 0) return {};
    Column column = shapes.column_of(slots);
    if (replaced.empty()) return column;
    std::vector<Tensor> rows(stored_.rows);
    for (int64_t index = 0; index < stored_.rows; ++index)
      rows[index] = replaced.contains(index) ? replaced[index] : column.row(index);
    return Column(std::move(rows));
  }

  int level_of(int64_t entry) const { return stored_.defined.empty() ? full_ : stored_.defined[entry]; }

  const Tensor& stand_in() {
    if (!stand_in_.defined()) stand_in_ = Tensor::empty(type_.dtype, {0});
    return stand_in_;
  }

  const FieldPlan& plan_;
  const TensorType& type_;
  const Leaf& leaf_;
  const LeafRows& stored_;
  Flaws& flaws_;
  bool null_is_empty_;
  std::vector<const Node*> lists_;  // outermost first
  int full_;                        // the level of an entry that has a value
  Flaws bad_slots_;                 // by value at first
  Tensor stand_in_;
};

}  // namespace

bool is_read_as_json(const Field& field, const StoredColumn& column) {
  return field.type == TensorType{DType::Bytes} && column.type != field.type;
}

std::string null_message(const Field& field) {
  return fmt::format("column {} holds a null. Give it a value in defaults.", field.name);
}

Column tensor_rows(const FieldPlan& plan, const StoredColumn& column, const Leaf& leaf,
                   const LeafRows& stored, Flaws& flaws) {
  return TensorRows(plan, column, leaf, stored, flaws).make();
}

FieldReader::FieldReader(const GroupAccess& access, const FieldPlan& plan, const StoredColumn& column)
    : file_(access.file), plan_(plan), column_(column), as_json_(is_read_as_json(plan.field, column)) {
  add_cursors(access, column.root);
}

void FieldReader::add_cursors(const GroupAccess& access, const Node& node) {
  if (node.kind == Node::Kind::Scalar) cursors_.emplace_back(access, node, as_json_);
  for (const Node& child : node.children) add_cursors(access, child);
}

Column FieldReader::take(int64_t rows, bool will_rest, Flaws& flaws) {
  std::vector<LeafRows> stored;
  for (LeafCursor& cursor : cursors_) {
    if (stored.emplace_back(cursor.take(rows, will_rest)).rows == rows) continue;
    rows = stored.back().rows;
    damage_ = cursor.damage();
  }
  if (as_json_) return json_rows(plan_, column_.root, file_.file->leaves(), stored, rows, flaws);
  return tensor_rows(plan_, column_, file_.leaf_of(column_), stored.front(), flaws);
}

void FieldReader::rest() {
  for (LeafCursor& cursor : cursors_) cursor.rest();
}

}  // namespace headrace::parquet
