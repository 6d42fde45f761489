#include "cache/encoding.h"

#include <xxhash.h>

namespace headrace::cache {

uint64_t checksum_of(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace headrace::cache
