#include "cuda/device/transfer.h"

#include <algorithm>
#include <cstring>

#include "core/work.h"
#include "cuda/codegen/gpu_batch.h"
#include "cuda/device/submission.h"

namespace headrace::cuda {
namespace {

struct Move {
  Tensor from;
  Tensor to;
};

// Merges copies that are contiguous in both source and target.
class Copies {
 public:
  void add(const BufferPtr& source, const std::byte* from, const BufferPtr& target, std::byte* to,
           size_t size) {
    const bool same_source = !buffers_.read.empty() && buffers_.read.back() == source;
    const bool same_target = !buffers_.written.empty() && buffers_.written.back() == target;
    if (!same_source) buffers_.read.push_back(source);
    if (!same_target) buffers_.written.push_back(target);
    if (same_source && same_target && runs_.back().from + runs_.back().size == from &&
        runs_.back().to + runs_.back().size == to) {
      runs_.back().size += size;
    } else {
      runs_.push_back({from, to, size});
    }
  }

  void submit(GpuClient& user, Queue queue) {
    if (runs_.empty()) return;
    Submission submission(user, queue, std::move(buffers_));
    for (const Run& run : runs_) submission.copy(run.from, run.to, run.size);
    submission.finish();
  }

 private:
  struct Run {
    const std::byte* from;
    std::byte* to;
    size_t size;
  };

  Submission::Buffers buffers_;
  std::vector<Run> runs_;
};

BufferPtr staging_for(GpuClient& user, const std::vector<Move>& moves) {
  size_t size = 0;
  for (const Move& move : moves) size += move.from.byte_size();
  return user.gpu().allocate(MemoryKind::Pinned, size);
}

void move_to_device(GpuClient& user, const std::vector<Move>& moves) {
  if (moves.empty()) return;
  const BufferPtr staging = staging_for(user, moves);
  Copies copies;
  std::byte* staged = staging->data();
  for (const auto& [from, to] : moves) {
    throw_if_cancelled();
    std::memcpy(staged, from.data(), from.byte_size());
    copies.add(staging, staged, to.owner(), to.data(), from.byte_size());
    staged += from.byte_size();
  }
  copies.submit(user, Queue::Upload);
}

void move_to_host(GpuClient& user, const std::vector<Move>& moves) {
  if (moves.empty()) return;
  const BufferPtr staging = staging_for(user, moves);
  Copies copies;
  std::byte* staged = staging->data();
  for (const auto& [from, to] : moves) {
    copies.add(from.owner(), from.data(), staging, staged, from.byte_size());
    staged += from.byte_size();
  }
  copies.submit(user, Queue::Download);
  GpuMemory::of(staging)->wait_for_writes();
  staged = staging->data();
  for (const auto& [from, to] : moves) {
    std::memcpy(to.data(), staged, to.byte_size());
    staged += to.byte_size();
  }
}

bool needs_upload(const Tensor& tensor) { return tensor.dtype() != DType::Bytes && !is_on_gpu(tensor); }

// Allocates device memory for the columns' tensors that have none.
void place_on_device(Gpu& gpu, const std::vector<Column*>& columns, std::vector<Move>& moves) {
  std::optional<size_t> size;
  for (const Column* column : columns) {
    for (const Tensor& tensor : column->tensors()) {
      if (needs_upload(tensor)) size = size.value_or(0) + tensor.byte_size();
    }
  }
  if (!size) return;
  const BufferPtr buffer = gpu.allocate(MemoryKind::Device, *size);
  std::byte* place = buffer->data();
  for (Column* column : columns) {
    *column = column->transformed([&](const Tensor& tensor) {
      if (!needs_upload(tensor)) return tensor;
      moves.push_back({tensor, {tensor.dtype(), tensor.shape(), buffer, place}});
      place += tensor.byte_size();
      return moves.back().to;
    });
  }
}

}  // namespace

bool any_on_gpu(const Chunk& chunk) {
  return std::ranges::any_of(
      chunk.columns, [](const Column& column) { return std::ranges::any_of(column.tensors(), is_on_gpu); });
}

void upload(GpuClient& user, std::span<Chunk> chunks) {
  // By type too, so that every tensor is aligned.
  std::map<std::pair<size_t, DType>, std::vector<Column*>> fields;
  for (Chunk& chunk : chunks) {
    for (size_t field = 0; field < chunk.columns.size(); ++field)
      fields[{field, chunk.columns[field].tensors().front().dtype()}].push_back(&chunk.columns[field]);
  }
  std::vector<Move> moves;
  for (const auto& [field, columns] : fields) place_on_device(user.gpu(), columns, moves);
  move_to_device(user, moves);
}

void download(GpuClient& user, Chunk& chunk) {
  std::vector<Move> moves;
  for (Column& column : chunk.columns) {
    column = column.transformed([&](const Tensor& tensor) {
      if (!is_on_gpu(tensor)) return tensor;
      moves.push_back({tensor, Tensor::empty(tensor.dtype(), tensor.shape())});
      return moves.back().to;
    });
  }
  move_to_host(user, moves);
}

Tensor stack(GpuClient& user, std::span<const Tensor> parts, const Shape& shape) {
  Tensor stacked = user.gpu().empty(parts.front().dtype(), shape);
  std::vector<Move> uploads;
  Copies copies;
  std::byte* place = stacked.data();
  for (const Tensor& part : parts) {
    if (is_on_gpu(part)) {
      copies.add(part.owner(), part.data(), stacked.owner(), place, part.byte_size());
    } else {
      uploads.push_back({part, {part.dtype(), part.shape(), stacked.owner(), place}});
    }
    place += part.byte_size();
  }
  move_to_device(user, uploads);
  copies.submit(user, Queue::Compute);
  return stacked;
}

void assemble(GpuClient& user, const BufferPtr& staging, std::vector<WorkPart> parts,
              const BufferPtr& target) {
  // Uploading a gap smaller than this is quicker than making one more call to skip it.
  constexpr size_t kWorthSkipping = 16 << 10;
  std::ranges::sort(parts, {}, &WorkPart::offset);
  Copies uploads;
  Copies copies;
  size_t done = 0;
  const auto upload_until = [&](size_t end) {
    if (end > done) uploads.add(staging, staging->data() + done, target, target->data() + done, end - done);
  };
  for (const WorkPart& part : parts) {
    copies.add(part.owner, part.data, target, target->data() + part.offset, part.size);
    if (part.size < kWorthSkipping) continue;
    upload_until(part.offset);
    done = part.offset + part.size;
  }
  upload_until(staging->size());
  uploads.submit(user, Queue::Upload);
  copies.submit(user, Queue::Compute);
}

void wait_for_values(const Chunk& chunk) {
  for (const Column& column : chunk.columns) {
    for (const Tensor& tensor : column.tensors()) {
      if (const GpuMemory* memory = GpuMemory::of(tensor.owner())) memory->wait_for_writes();
    }
  }
}

}  // namespace headrace::cuda
