#pragma once

#include <arrow/memory_pool.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include "parquet_plugin/leaf_reader.h"

namespace headrace::parquet_plugin {

// Gives Arrow the engine's memory, which is pooled and counted. One reader uses it, for a few buffers.
class EnginePool : public arrow::MemoryPool {
 public:
  explicit EnginePool(Memory (*allocate)(size_t)) : allocate_(allocate) {}

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override;
  arrow::Status Reallocate(int64_t old_size, int64_t size, int64_t alignment, uint8_t** data) override;
  void Free(uint8_t* data, int64_t size, int64_t alignment) override;

  // The engine keeps the statistics.
  int64_t bytes_allocated() const override { return 0; }
  int64_t total_bytes_allocated() const override { return 0; }
  int64_t num_allocations() const override { return 0; }
  std::string backend_name() const override { return "headrace"; }

  Memory around(const void* place) const;

 private:
  Memory (*allocate_)(size_t);
  std::vector<Memory> held_;
};

// The data page that is being read.
struct Bookmark {
  int64_t offset = 0;  // 0 before the first
  int64_t first_entry = 0;
  bool follows_a_dictionary = false;
};

// Gives a leaf's dictionary and then its pages from a bookmark on, which it keeps up to date.
class Pages {
 public:
  Pages(const StoredLeaf& stored, const Reading& reading, arrow::MemoryPool& pool, Bookmark& mark);

  // Unpacked, or null at the end. The next page overwrites it, unless keep_last() is called first.
  std::shared_ptr<parquet::Page> next();
  void keep_last() { reader_.reset(); }

 private:
  class Bytes;

  const StoredLeaf& stored_;
  arrow::MemoryPool& pool_;
  std::shared_ptr<Bytes> bytes_;
  std::unique_ptr<parquet::PageReader> reader_;
  Bookmark& mark_;
  int64_t next_entry_;
};

}  // namespace headrace::parquet_plugin
