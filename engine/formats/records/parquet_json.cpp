#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/json_writer.h"
#include "core/text.h"
#include "formats/records/parquet_rows.h"

namespace headrace::parquet {
namespace {

const Node& first_scalar_of(const Node& node) {
  const Node* first = &node;
  while (first->kind != Node::Kind::Scalar) first = &first->children.front();
  return *first;
}

// Puts a column's leaves together again, as JSON.
class JsonRows {
 public:
  JsonRows(const Node& root, const std::vector<Leaf>& leaves, std::span<const LeafRows> stored)
      : root_(root),
        leaves_(leaves),
        first_leaf_(first_scalar_of(root).leaf),
        stored_(stored),
        places_(stored.size()) {}

  // Appends the next row to `out`, unless it is null.
  bool write_row(std::string& out) {
    out_ = &out;
    flaw_ = nullptr;
    const bool is_present = !is_null(root_);
    is_present ? write(root_) : pass(root_);
    return is_present;
  }

  // Why the last row's text is wrong, or null.
  const char* flaw() const { return flaw_; }

 private:
  struct Place {
    size_t entry = 0;
    int64_t value = 0;
  };

  Place& place_of(const Node& scalar) { return places_[scalar.leaf - first_leaf_]; }
  const LeafRows& rows_of(const Node& scalar) const { return stored_[scalar.leaf - first_leaf_]; }

  int level_of(const Node& node) {
    const Node& scalar = first_scalar_of(node);
    const std::vector<int16_t>& defined = rows_of(scalar).defined;
    const size_t entry = place_of(scalar).entry;
    return entry < defined.size() ? defined[entry] : scalar.defined;
  }

  bool is_null(const Node& node) {
    const bool repeats = node.kind == Node::Kind::List || node.kind == Node::Kind::Map;
    return level_of(node) < node.defined - (repeats ? 1 : 0);
  }

  bool goes_on(const Node& list) {
    const Node& scalar = first_scalar_of(list);
    const std::vector<int16_t>& repeated = rows_of(scalar).repeated;
    const size_t entry = place_of(scalar).entry;
    return entry < repeated.size() && repeated[entry] == list.repeated;
  }

  // What is null or empty has one entry in each of its leaves.
  void pass(const Node& node) {
    if (node.kind == Node::Kind::Scalar) ++place_of(node).entry;
    for (const Node& child : node.children) pass(child);
  }

  void write(const Node& node) {
    if (is_null(node)) {
      *out_ += "null";
      return pass(node);
    }
    if (node.kind == Node::Kind::Scalar) return write_scalar(node);
    const bool is_list = node.kind == Node::Kind::List;
    *out_ += is_list ? '[' : '{';
    const size_t start = out_->size();
    const auto separate = [&] { out_->append(out_->size() > start ? 1 : 0, ','); };
    if (node.kind == Node::Kind::Struct) {
      for (const Node& member : node.children) {
        separate();
        *out_ += json_string(member.name) + ':';
        write(member);
      }
    } else if (level_of(node) < node.defined) {
      pass(node);
    } else {
      for (bool more = true; more; more = goes_on(node)) {
        separate();
        is_list ? write(node.children.front()) : write_pair(node.children.front());
      }
    }
    *out_ += is_list ? ']' : '}';
  }

  void write_pair(const Node& pair) {
    const size_t key = out_->size();
    write(pair.children.empty() ? pair : pair.children.front());
    if ((*out_)[key] != '"')
      out_->replace(key, std::string::npos, json_string(std::string_view(*out_).substr(key)));
    *out_ += ':';
    pair.children.size() > 1 ? write(pair.children[1]) : void(*out_ += "null");
  }

  void write_scalar(const Node& scalar) {
    Place& place = place_of(scalar);
    const Tensor& values = rows_of(scalar).values;
    ++place.entry;
    if (place.value == values.count()) {
      flaw_ = "is damaged: its parts disagree.";
      return void(*out_ += "null");
    }
    const Leaf::Kind kind = leaves_[scalar.leaf].kind;
    visit_dtype(values.dtype(), [&]<typename T>(std::type_identity<T>) {
      write_value(values.values<T>()[place.value++], kind);
    });
  }

  void write_value(const BytesView& text, Leaf::Kind kind) {
    if (kind == Leaf::Kind::Decimal || kind == Leaf::Kind::LongInteger) return void(*out_ += text.view());
    const std::optional<std::string> quoted = exact_json_string(text.view());
    if (!quoted) flaw_ = "makes no tensor, and holds bytes that JSON cannot. Leave it out of columns.";
    *out_ += quoted.value_or("null");
  }

  template <typename T>
  void write_value(T number, Leaf::Kind kind) {
    if constexpr (std::is_integral_v<T>) {
      *out_ +=
          kind == Leaf::Kind::UInt64 ? fmt::to_string(static_cast<uint64_t>(number)) : fmt::to_string(number);
    } else if constexpr (std::is_floating_point_v<T>) {
      *out_ += std::isfinite(number) ? float_text(number) : "null";
    } else {
      write_value(static_cast<float>(number), kind);
    }
  }

  const Node& root_;
  const std::vector<Leaf>& leaves_;
  int first_leaf_;
  std::span<const LeafRows> stored_;
  std::vector<Place> places_;
  std::string* out_ = nullptr;
  const char* flaw_ = nullptr;
};

}  // namespace

Column json_rows(const FieldPlan& plan, const Node& root, const std::vector<Leaf>& leaves,
                 std::span<const LeafRows> stored, int64_t rows, Flaws& flaws) {
  JsonRows json(root, leaves, stored);
  std::string text;
  const Tensor column = Tensor::empty(DType::Bytes, {rows});
  BytesArena arena;
  for (int64_t row = 0; row < rows; ++row) {
    text.clear();
    if (!json.write_row(text) && plan.fallback.defined()) text += plan.fallback.values<BytesView>()[0].view();
    if (json.flaw() != nullptr)
      flaws.try_emplace(row, Flaw{fmt::format("column {} {}", plan.field.name, json.flaw())});
    column.values<BytesView>()[row] = arena.copy(text);
  }
  column.keep_contents();
  return Column(column);
}

}  // namespace headrace::parquet
