#pragma once

#include "formats/arrays/array_layout.h"

namespace headrace {

inline constexpr std::string_view kNpyMark = "\x93NUMPY";

struct NpyHeader {
  ArrayLayout layout;
  bool fortran_order = false;
  int64_t bytes = 0;  // including the magic string
};

// Reads the header that follows the magic string. A plain array's field is called `field`. A structured
// array's fields are called `member_prefix` plus their own names. Throws Error, naming `name`.
NpyHeader read_npy_header(Reader& reader, const std::string& name, const std::string& field,
                          const std::string& member_prefix);

}  // namespace headrace
