#include "core/data/chunk.h"

namespace headrace {
namespace {

template <typename Visitor>
void for_each_buffer(const Chunk& chunk, Visitor visit) {
  for (const Column& column : chunk.columns) {
    if (column.is_ragged()) visit(*column.offsets_owner());
    for (const Tensor& tensor : column.tensors()) {
      if (tensor.owner()) visit(*tensor.owner());
    }
  }
}

}  // namespace

Chunk Chunk::failure(Problem problem) {
  problem.kind = ProblemKind::Data;
  return {.size = 1, .error = std::make_shared<const Problem>(std::move(problem))};
}

Chunk Chunk::slice(int64_t first, int64_t count) const {
  assert(first >= 0 && count >= 0 && first + count <= size);
  if (count == size) return *this;
  if (count == 0) return {};
  Chunk part{.signature = signature, .size = count};
  part.columns.reserve(columns.size());
  for (const Column& column : columns) part.columns.push_back(column.slice(first, count));
  part.origins.append(origins, first, count);
  return part;
}

Chunk Chunk::failure_of(int64_t element, Problem problem) const {
  const std::string origin = origins.name(element);
  if (!origin.empty() && problem.message.find(origin) == std::string::npos) {
    problem.message = origin + ": " + problem.message;
  }
  Chunk failed = failure(std::move(problem));
  failed.origins.append(origins, element, 1);
  return failed;
}

size_t Chunk::byte_size() const {
  size_t total = 0;
  for (const Column& column : columns) total += column.byte_size();
  return total;
}

void Chunk::hand_to(MemoryAccount account) const {
  for_each_buffer(*this, [&](Buffer& buffer) { buffer.hand_to(account); });
}

void Chunk::pin_to(MemoryAccount account) const {
  for_each_buffer(*this, [&](Buffer& buffer) { buffer.pin_to(account); });
}

}  // namespace headrace
