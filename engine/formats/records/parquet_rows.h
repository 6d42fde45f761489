#pragma once

#include "formats/records/parquet_plugin.h"
#include "formats/typed_fields.h"

namespace headrace {

// How a field is made from a batch's values.
struct ParquetField {
  size_t leaf = 0;  // among those that were read
  bool is_uint64 = false;
  Tensor fallback;  // see DefaultOf
  Tensor fallback_row;
};

// A batch's rows as elements. One fails if it has a null and no default, or lists that make no tensor.
std::vector<Chunk> parquet_elements(const parquet_plugin::Batch& batch, const SignaturePtr& signature,
                                    std::span<const ParquetField> fields, const RecordNamesPtr& names,
                                    int64_t first_row);

}  // namespace headrace
