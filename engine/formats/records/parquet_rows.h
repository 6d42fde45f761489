#pragma once

#include <map>

#include "formats/records/parquet_leaf.h"

namespace headrace::parquet {

// A field of the node, and how it is filled.
struct FieldPlan {
  Field field;
  bool is_stated = false;  // its type was not inferred, so floats may be rounded to it
  Tensor fallback;         // see DefaultOf
  Tensor fallback_row;
  std::string time_unit;
};

// Why a row has no value for a field.
struct Flaw {
  std::string why;
  bool is_cured_by_text = false;  // the field would hold it as JSON
};
using Flaws = std::map<int64_t, Flaw>;  // by row

// Whether the field takes the column's values as their JSON text.
bool is_read_as_json(const Field& field, const StoredColumn& column);
std::string null_message(const Field& field);

// These make a field's rows, with a stand-in for each that they add to `flaws`.
Column tensor_rows(const FieldPlan& plan, const StoredColumn& column, const Leaf& leaf,
                   const LeafRows& stored, Flaws& flaws);
// `stored` has the rows of each leaf under `root`, with its decimals spelled out.
Column json_rows(const FieldPlan& plan, const Node& root, const std::vector<Leaf>& leaves,
                 std::span<const LeafRows> stored, int64_t rows, Flaws& flaws);

// Reads a field of a row group.
class FieldReader {
 public:
  // Its arguments must outlive it.
  FieldReader(const GroupAccess& access, const FieldPlan& plan, const StoredColumn& column);

  // As LeafCursor::take.
  Column take(int64_t rows, bool will_rest, Flaws& flaws);
  void rest();
  std::exception_ptr damage() const { return damage_; }

 private:
  void add_cursors(const GroupAccess& access, const Node& node);

  const OpenFile& file_;
  const FieldPlan& plan_;
  const StoredColumn& column_;
  bool as_json_;
  std::vector<LeafCursor> cursors_;
  std::exception_ptr damage_;
};

}  // namespace headrace::parquet
