#pragma once

namespace headrace {

// The owner of a Buffer's memory where that is not the pool: pinned memory, or a GPU's.
class ForeignMemory {
 public:
  virtual ~ForeignMemory() = default;
};

}  // namespace headrace
