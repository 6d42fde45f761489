#pragma once

#include "formats/records/parquet_rows.h"

namespace headrace::parquet {

// One file's columns, matched to the node's fields.
struct Table {
  // A field comes from a column, or else has one value throughout the file.
  struct Source {
    const FieldPlan* plan;
    const StoredColumn* column = nullptr;
    Tensor constant;
  };

  std::shared_ptr<const OpenFile> file;
  SignaturePtr signature;
  std::vector<Source> sources;  // by field
  RecordNamesPtr names;
};

// Decodes a row group, a column at a time. Damage costs the same rows however they are taken.
class GroupDecoder {
 public:
  // It fetches from a remote file as much as `allowance` lets it. Throws Error.
  GroupDecoder(std::shared_ptr<const Table> table, int group, int64_t allowance);

  int64_t rows_left() const { return end_ - row_; }
  // About how much a decoded row takes.
  int64_t row_bytes() const { return row_bytes_; }
  // How many rows go into one chunk.
  int64_t piece_rows() const { return piece_rows_; }
  // What it holds between calls if it keeps each column's page and dictionary, and the most for one column.
  int64_t page_bytes() const { return page_bytes_; }
  int64_t largest_page_bytes() const { return largest_page_bytes_; }
  int64_t fetched_bytes() const { return fetched_bytes_; }
  bool waits_for_network() const { return waits_for_network_; }

  // Unless it `keeps_pages`, it holds those of one column at a time, and must decode them again to go on.
  std::vector<Chunk> next(int64_t rows, bool keeps_pages);

 private:
  void fetch(std::vector<parquet_plugin::Extent> extents, int64_t allowance);
  Chunk failure_from(const std::exception_ptr& damage) const;

  std::shared_ptr<const Table> table_;
  GroupAccess access_;
  int64_t row_;
  int64_t end_;
  int64_t row_bytes_ = 1;
  int64_t piece_rows_ = 1;
  int64_t page_bytes_ = 0;
  int64_t largest_page_bytes_ = 0;
  int64_t fetched_bytes_ = 0;
  bool waits_for_network_ = false;
  std::vector<std::optional<FieldReader>> readers_;  // by field
};

}  // namespace headrace::parquet
