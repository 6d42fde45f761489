#pragma once

#include <optional>

#include "core/error.h"
#include "python/message.h"

namespace headrace::python {

// Consecutive elements of a reply that have the same fields and types, or one that failed.
struct Results {
  int64_t size = 0;
  Signature fields;   // every size is `?`
  bool whole = true;  // false where its one field replaces one of the input's
  std::vector<Column> columns;
  std::optional<Problem> failure;
  int64_t done_before = 0;  // how many elements of a flat map had been dealt with
};

struct Reply {
  std::vector<Results> results;
  int64_t done = 0;
  bool ended = false;   // whether the generator has ended
  bool raised = false;  // whether it ended with the last result, a failure
};

// Copies the tensors out of the shared memory. Throws Error if the records make no sense.
Reply read_reply(std::string_view records);

}  // namespace headrace::python
