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

template <typename T>
RandomKey hashed(RandomKey key, const T& value, const std::vector<std::string>& folders) {
  if constexpr (std::is_same_v<T, BytesView>) {
    return key.derive(without_folder(value.loaded().view(), folders));
  } else if constexpr (std::is_integral_v<T>) {
    return key.derive(static_cast<uint64_t>(int64_t{value}));
  } else {
    return key.derive(std::string_view(reinterpret_cast<const char*>(&value), sizeof value));
  }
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

std::vector<uint64_t> hashes_of(const Column& column, RandomKey salt,
                                const std::vector<std::string>& folders) {
  std::vector<uint64_t> hashes;
  hashes.reserve(column.size());
  const auto add_rows = [&](const Tensor& values, int64_t rows) {
    visit_dtype(values.dtype(), [&]<typename T>(std::type_identity<T>) {
      const std::span<const T> all = values.values<T>();
      const size_t width = all.size() / std::max<int64_t>(rows, 1);
      for (int64_t row = 0; row < rows; ++row) {
        RandomKey key = salt;
        for (const T& each : all.subspan(row * width, width)) key = hashed(key, each, folders);
        hashes.push_back(key.bits());
      }
    });
  };
  if (column.is_dense()) add_rows(column.dense(), column.size());
  while (std::ssize(hashes) < column.size()) add_rows(column.row(std::ssize(hashes)), 1);
  return hashes;
}

}  // namespace headrace
