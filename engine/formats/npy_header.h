#pragma once

#include "formats/array_layout.h"

namespace headrace {

inline constexpr std::string_view kNpyMark = "\x93NUMPY";

struct NpyHeader {
  ArrayLayout layout;
  bool fortran_order = false;
  int64_t bytes = 0;  // with the mark
};

// Reads on from just after the mark. A plain array's field is called `field`, and a structured one's are
// `member_prefix` and their own names. Throws Error, naming `name`.
NpyHeader read_npy_header(Reader& reader, const std::string& name, const std::string& field,
                          const std::string& member_prefix);

}  // namespace headrace
