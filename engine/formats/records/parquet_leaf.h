#pragma once

#include "formats/records/parquet_file.h"

namespace headrace::parquet {

// One leaf's entries in some whole rows.
struct LeafRows {
  int64_t rows = 0;
  std::vector<int16_t> defined;   // empty if all are fully defined
  std::vector<int16_t> repeated;  // empty if it is in no list, or in one whose `starts` say all
  std::vector<int64_t> starts;    // in a list, the first entry of each row and of the one after the last
  Tensor values;                  // of the entries that are fully defined
};

using parquet_plugin::count_at_least;

// How the leaves of one row group are read.
struct GroupAccess {
  const OpenFile& file;
  int group = 0;
  parquet_plugin::ReadAt read_at = file.read_at;
  int64_t least_read_bytes = 0;
};

// Reads a leaf of a row group into pooled tensors.
class LeafCursor {
 public:
  // `access` must outlive it.
  LeafCursor(const GroupAccess& access, const Node& scalar, bool is_for_json);

  // Gives fewer rows only where damage follows them, which is at the same row however the rows are taken.
  // `will_rest` says that the dictionary is to be decoded again, so that texts should not keep it alive.
  LeafRows take(int64_t rows, bool will_rest);
  void rest();
  std::exception_ptr damage() const { return damage_; }

 private:
  void fill(int64_t rows, LeafRows& out);
  bool read_run(int64_t most);
  void move_entries(int64_t entries, LeafRows& out);
  void move_values(int64_t count, Tensor& values);
  void move_texts(const Tensor& out);
  void pick_texts(const Tensor& out);

  const GroupAccess& access_;
  const Node& scalar_;
  bool is_for_json_;
  DType dtype_;
  std::unique_ptr<parquet_plugin::LeafReader> reader_;
  parquet_plugin::Run run_;  // what is left of it
  int64_t rows_left_;
  int64_t entries_left_ = 0;
  Tensor dictionary_;  // of texts
  // In the present take():
  int64_t entries_ = 0;
  int64_t filled_ = 0;  // values
  bool will_rest_ = false;
  std::exception_ptr damage_;
};

}  // namespace headrace::parquet
