#include "cuda/codegen/gpu_batch.h"

#include <algorithm>
#include <cstring>

#include "cuda/codegen/blueprint.h"

namespace headrace::cuda {
namespace {

constexpr size_t kAlignment = 16;
// JPEG decoders write fastest to memory with this alignment.
constexpr size_t kJpegAlignment = 256;

// Appends `bytes` to a block that is `size` long so far, and returns their offset.
size_t claim(size_t& size, size_t bytes, size_t alignment = kAlignment) {
  const size_t offset = rounded_up(size, alignment);
  size = offset + bytes;
  return offset;
}

void copy_bytes(std::byte* to, const void* from, size_t size) {
  if (size > 0) std::memcpy(to, from, size);
}

}  // namespace

GpuBatch::GpuBatch(const GpuPlan& plan, std::vector<Piece> pieces)
    : blueprint_(plan.blueprint_), pieces_(std::move(pieces)) {
  for (const Piece& piece : pieces_) {
    first_rows_.push_back(rows_);
    if (!piece.staged) continue;
    assert(rows_ == 0 || key_ == piece.staged->key);
    key_ = piece.staged->key;
    rows_ += piece.size;
    records_.insert(records_.end(), piece.staged->records.begin(), piece.staged->records.end());
  }
  if (rows_ == 0) return;
  lay_out_work();
  lay_out_outputs();
}

std::span<int64_t> GpuBatch::record(int64_t row) {
  return std::span(records_).subspan(row * blueprint_->record_words, blueprint_->record_words);
}

std::span<const int64_t> GpuBatch::record(int64_t row) const {
  return std::span(records_).subspan(row * blueprint_->record_words, blueprint_->record_words);
}

// In order: values of fixed size, records, flags, payloads; then, not uploaded, decoded JPEGs and scratch.
void GpuBatch::lay_out_work() {
  size_t size = rows_ * blueprint_->upload_row_bytes;
  records_offset_ = claim(size, records_.size() * sizeof(int64_t));
  flags_offset_ = claim(size, rows_);
  for (const bool jpegs : {false, true}) {
    upload_bytes_ = size;
    for (size_t piece = 0; piece < pieces_.size(); ++piece) {
      if (!pieces_[piece].staged) continue;
      for (const Payload& payload : pieces_[piece].staged->payloads) {
        if (payload.jpeg.has_value() != jpegs) continue;
        const int64_t row = first_rows_[piece] + payload.row;
        const auto [top, left, height, width] = payload.region;
        const size_t offset = jpegs ? claim(size, 3 * payload.region.size().pixels(), kJpegAlignment)
                                    : claim(size, payload.lines * payload.line_bytes);
        record(row)[payload.word] = static_cast<int64_t>(offset);
        if (jpegs) jpegs_.push_back({*payload.jpeg, top, left, height, width, offset, row});
      }
    }
  }
  size_t scratch = rows_ * blueprint_->scratch_row_bytes;
  for (const Blueprint::Written& value : blueprint_->ragged_scratch) {
    const Extent count = product(value.sizes);
    for (int64_t row = 0; row < rows_; ++row)
      record(row)[value.word] =
          static_cast<int64_t>(claim(scratch, count.in(record(row)) * size_of(value.dtype)));
  }
  scratch_offset_ = claim(size, scratch);
  work_bytes_ = size;
}

void GpuBatch::lay_out_outputs() {
  for (size_t field = 0; field < blueprint_->sources.size(); ++field) {
    if (!blueprint_->sources[field].on_device) continue;
    const Blueprint::Written& output = blueprint_->outputs[outputs_.size()];
    const Extent count = product(output.sizes);
    int64_t values = 0;
    for (int64_t row = 0; row < rows_ && output.word >= 0; ++row) {
      record(row)[output.word] = values * static_cast<int64_t>(size_of(output.dtype));
      values += count.in(record(row));
    }
    outputs_.push_back({field, output.dtype,
                        output.word >= 0 ? Shape{values} : shape_in(output.sizes, {}).with_leading(rows_)});
  }
}

void GpuBatch::write(size_t piece, std::byte* upload,
                     const std::function<bool(const WorkPart&)>& takes) const {
  const StagedRows* staged = pieces_[piece].staged.get();
  if (staged == nullptr) return;
  const int64_t first = first_rows_[piece];
  const auto put = [&](const WorkPart& part) {
    if (part.size > 0 && !(takes && takes(part))) std::memcpy(upload + part.offset, part.data, part.size);
  };
  for (const auto& [field, offset, row_bytes] : blueprint_->uploads) {
    size_t to = rows_ * offset + first * row_bytes;
    for (const Tensor& tensor : staged->values.columns[field].tensors()) {
      put({tensor.owner(), tensor.data(), tensor.byte_size(), to});
      to += tensor.byte_size();
    }
  }
  copy_bytes(upload + records_offset_ + first * record(first).size_bytes(), record(first).data(),
             staged->records.size() * sizeof(int64_t));
  std::fill_n(upload + flags_offset_ + first, pieces_[piece].size, std::byte{0});
  for (const Payload& payload : staged->payloads) {
    if (payload.jpeg) continue;
    const auto to = static_cast<size_t>(record(first + payload.row)[payload.word]);
    if (payload.lines == 1) {
      put({payload.owner, payload.data, payload.line_bytes, to});
      continue;
    }
    for (int64_t line = 0; line < payload.lines; ++line)
      copy_bytes(upload + to + line * payload.line_bytes, payload.data + line * payload.stride,
                 payload.line_bytes);
  }
}

std::vector<Launch> GpuBatch::launches(const BatchAddresses& addresses) const {
  std::vector<Launch> launches;
  if (rows_ == 0) return launches;
  const uint64_t work = addresses.work;
  for (const Blueprint::Kernel& kernel : blueprint_->kernels) {
    Launch launch{.kernel = launches.size(),
                  .threads = kBlockThreads,
                  .arguments = {work, work + records_offset_, addresses.constants, work + scratch_offset_,
                                work + flags_offset_, static_cast<uint64_t>(rows_), key_.bits()}};
    // Sized for the mean, so that one large element among small ones does not leave most blocks idle.
    int64_t total = 0;
    for (int64_t row = 0; row < rows_ && !kernel.items.known(); ++row) total += kernel.items.in(record(row));
    const int64_t lanes = kernel.lanes(kernel.items.known() ? kernel.items.fixed : total / rows_);
    if (!kernel.items.known()) launch.arguments.push_back(lanes);
    for (const size_t output : kernel.outputs) launch.arguments.push_back(addresses.outputs[output]);
    const int64_t blocks = (rows_ * lanes + kBlockThreads - 1) / kBlockThreads;
    if (blocks > INT32_MAX)
      fail("{} elements this large are too many for one launch. Use a smaller batch.", rows_);
    launch.blocks = static_cast<uint32_t>(blocks);
    launches.push_back(std::move(launch));
  }
  return launches;
}

bool GpuBatch::has_flags() const { return rows_ > 0 && blueprint_->has_flags; }

Column GpuBatch::device_column(size_t output, const Tensor& memory, int64_t first, int64_t count) const {
  const Blueprint::Written& written = blueprint_->outputs[output];
  if (written.word < 0) return Column(memory.rows(first, count));
  std::vector<Tensor> list;
  list.reserve(count);
  for (int64_t row = first; row < first + count; ++row) {
    list.emplace_back(written.dtype, shape_in(written.sizes, record(row)), memory.owner(),
                      memory.data() + record(row)[written.word]);
  }
  return Column(std::move(list));
}

std::vector<Chunk> GpuBatch::results(std::span<const Tensor> outputs, std::span<const uint8_t> flags) const {
  std::vector<Chunk> chunks;
  for (size_t index = 0; index < pieces_.size(); ++index) {
    const Piece& piece = pieces_[index];
    if (!piece.staged) {
      chunks.push_back(piece.finished);
      continue;
    }
    const StagedRows& staged = *piece.staged;
    const int64_t first = first_rows_[index];
    Chunk whole{
        .signature = blueprint_->program->output(), .size = piece.size, .origins = staged.input.origins};
    for (const auto& [on_device, source] : blueprint_->sources) {
      whole.columns.push_back(on_device ? device_column(source, outputs[source], first, piece.size)
                                        : staged.values.columns[source]);
    }
    for (int64_t start = 0; start < piece.size;) {
      int64_t end = flags.empty() ? piece.size : start;
      while (end < piece.size && flags[first + end] == 0) ++end;
      if (end > start) chunks.push_back(whole.slice(start, end - start));
      if (end < piece.size)
        chunks.push_back(blueprint_->recompute(
            staged.input, end, {.key = key_, .first_position = staged.first_position, .epoch = staged.epoch},
            staged.download));
      start = end + 1;
    }
  }
  return chunks;
}

}  // namespace headrace::cuda
