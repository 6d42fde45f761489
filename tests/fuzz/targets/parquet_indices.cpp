// The one part of a Parquet page that Arrow does not decode. An input's first byte is how many to read at
// once.
#include "core/data/bytes.h"
#include "parquet_plugin/dictionary_indices.h"
#include "tests/fuzz/targets/target.h"

namespace headrace::fuzz {
namespace {

using parquet_plugin::DictionaryIndices;
using namespace std::string_literals;

constexpr int64_t kCount = 40;

std::vector<uint32_t> indices_in(const Bytes& page, int64_t at_once) {
  std::vector<uint32_t> indices(kCount + DictionaryIndices::kSpare);
  try {
    DictionaryIndices reader({reinterpret_cast<const uint8_t*>(page.view().data()), page.view().size()},
                             1 << 30);
    for (int64_t first = 0; first < kCount; first += at_once)
      reader.read(std::min(at_once, kCount - first), &indices[first]);
  } catch (const std::runtime_error& error) {
    throw Error(error.what());
  }
  indices.resize(kCount);
  return indices;
}

}  // namespace

Target parquet_indices_target() {
  const auto feed = [](std::string_view input) {
    if (input.empty()) return;
    const Bytes page(input.substr(1));
    promise(indices_in(page, static_cast<uint8_t>(input[0]) + 1) == indices_in(page, 1),
            "vector instructions unpack what single ones do");
  };
  return {"parquet_indices", feed, [] {
            return Seeds{"\x27\3\x10\5\x09twelve bytes"s, "\x0c\x11\x0b" + std::string(85, 'z')};
          }};
}

}  // namespace headrace::fuzz
