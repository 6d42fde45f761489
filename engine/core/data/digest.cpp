#include "core/data/digest.h"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

namespace headrace {

std::string digest(const Chunk& chunk, int64_t element) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_128bits_reset(&state);
  const auto add = [&](std::string_view part) {
    const uint64_t size = part.size();
    XXH3_128bits_update(&state, &size, sizeof size);
    XXH3_128bits_update(&state, part.data(), size);
  };
  for (size_t field = 0; field < chunk.columns.size(); ++field) {
    const Tensor tensor = chunk.columns[field].row(element);
    add((*chunk.signature)[field].name);
    add(to_string(tensor.type()));
    if (tensor.dtype() == DType::Bytes) {
      for (const BytesView& value : tensor.values<BytesView>()) add(value.identity());
    } else {
      add({reinterpret_cast<const char*>(tensor.data()), tensor.byte_size()});
    }
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string long_hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace headrace
