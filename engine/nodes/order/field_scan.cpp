#include "nodes/order/field_scan.h"

#include <algorithm>

#include "pipeline/upstream.h"
#include "runtime/streams/skip_log.h"

namespace headrace {
namespace {

std::string_view without_folder(std::string_view text, const std::vector<std::string>& folders) {
  const auto folder = std::find_if(folders.begin(), folders.end(),
                                   [&](const std::string& each) { return text.starts_with(each); });
  return folder == folders.end() ? text : text.substr(folder->size());
}

}  // namespace

void read_all(Stream& stream, const NodeSetup& node, const std::function<void(const Chunk&)>& visit) {
  for (Chunk chunk; !(chunk = stream.next(kMaxChunkElements)).empty(); throw_if_cancelled()) {
    if (chunk.failed()) throw error_of(chunk, node);
    visit(chunk);
  }
}

void scan_input(const StreamContext& context, const Pass& pass,
                const std::function<void(const Chunk&)>& visit) {
  const SkipLog::Ignorer counted_by_the_real_pass;
  StreamPtr input = context.input_elements(pass);
  const NodeSetup& node = context.node();
  const FieldNames wanted = node.traits().fields_read(node, {});
  const bool is_random = node.inputs.front()->facts.access == Access::Random;
  const std::optional<RandomAccess> all = wanted && is_random ? input->random_access() : std::nullopt;
  if (all && all->glance)
    return all->scan(*wanted, [&](const Chunk& chunk, int64_t /*first*/) { visit(chunk); });
  if (all) input = context.input_elements(pass);  // a stream is read in only one of the two ways
  read_all(*input, *node.inputs.front(), visit);
}

RandomKey hashed(RandomKey key, const Tensor& value, const std::vector<std::string>& folders) {
  visit_dtype(value.dtype(), [&](auto tag) {
    using T = typename decltype(tag)::type;
    for (const T& each : value.values<T>()) {
      if constexpr (std::is_same_v<T, BytesView>) {
        key = key.derive(without_folder(each.loaded().view(), folders));
      } else if constexpr (std::is_integral_v<T>) {
        key = key.derive(static_cast<uint64_t>(int64_t{each}));
      } else {
        key = key.derive(std::string_view(reinterpret_cast<const char*>(&each), sizeof each));
      }
    }
  });
  return key;
}

}  // namespace headrace
