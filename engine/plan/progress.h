#pragma once

#include "runtime/trail_book.h"

namespace headrace {

// Where a run stands: after the last element that it delivered.
struct Progress {
  int64_t epoch = 0;
  int64_t in_epoch = 0;  // elements delivered in that epoch
  int64_t in_all = 0;
  SavedTrails trails;
};

}  // namespace headrace
