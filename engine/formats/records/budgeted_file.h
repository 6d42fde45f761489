#pragma once

#include "formats/record_format.h"

namespace headrace {

// A file that can be read in less memory at some cost in speed. Its elements are the same either way.
class BudgetedFile : public RecordFile {
 public:
  // About how much the next block, and what the file holds in order to make it, may take.
  void allow(int64_t bytes) { allowance_ = bytes; }

  struct Needs {
    size_t block_bytes = 0;
    size_t working_bytes = 0;  // held in order to make a block
  };
  // What it would take for the part that it has reached, if it were allowed anything. Zeros if it cannot say.
  virtual Needs needs() const { return {}; }

 protected:
  int64_t allowance() const { return allowance_; }

 private:
  int64_t allowance_ = INT64_MAX;
};

}  // namespace headrace
