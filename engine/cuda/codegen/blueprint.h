#pragma once

#include "cuda/codegen/device_text.h"
#include "cuda/codegen/gpu_plan.h"
#include "kernels/image/pixels/image.h"

// The parts of a GpuPlan, and the rows that it stages from a chunk.
//
// Each row has a record of int64 words for whatever differs between rows and is decided on the CPU: the `?`
// sizes, where the values with such sizes lie, the position to draw by, and each image's geometry.
namespace headrace::cuda {

// The threads in a block. It must equal kBlock in the prelude.
inline constexpr int64_t kBlockThreads = 256;
// Kernels index the values of one element with 32 bits.
inline constexpr int64_t kMostDeviceValues = INT32_MAX;

// Memory of one row that is uploaded, or a part of a JPEG file to decode in its place.
struct Payload {
  int64_t row = 0;
  int word = 0;  // the word of the record that receives its offset in the work block
  const std::byte* data = nullptr;
  int64_t lines = 1;
  size_t line_bytes = 0;
  size_t stride = 0;
  BufferPtr owner;
  std::optional<Bytes> jpeg;
  image::Rect region;
};

// One element, while the CPU fills in its record.
struct HostRow {
  const Chunk& values;  // from Blueprint::cpu_part
  int64_t row;
  RandomKey key;
  int64_t position;
  const JpegOffer& offer;
  std::span<int64_t> record;
  std::vector<Payload>& payloads;

  Tensor value(size_t field) const { return values.columns[field].row(row); }
  void upload(int word, const Tensor& tensor) const {
    payloads.push_back({.row = row,
                        .word = word,
                        .data = tensor.data(),
                        .line_bytes = tensor.byte_size(),
                        .owner = tensor.owner()});
  }
};

// On error the CPU recomputes the element, so that the message is the CPU's.
using HostStep = std::function<void(const HostRow&)>;

struct Blueprint {
  // A field of cpu_part with a fixed size. Its rows start `offset` bytes for each row into the work block.
  struct Upload {
    size_t field;
    size_t offset;
    size_t row_bytes;
  };

  // What kernels write. With a `?` size, `word` takes each row's offset.
  struct Written {
    DType dtype;
    Sizes sizes;
    int word = -1;
  };

  // An output field is one of `outputs`, or else a field of cpu_part.
  struct Source {
    bool on_device;
    size_t index;
  };

  // One kernel, which runs lanes() threads for each row.
  struct Kernel {
    Extent items;
    bool block_for_each = false;
    std::vector<size_t> outputs;  // the outputs passed to it, after the parameters that all kernels have

    int64_t lanes(int64_t mean_items) const;
  };

  std::shared_ptr<const Program> program;
  std::vector<Placement> placements;

  std::shared_ptr<const Program> cpu_part;
  std::shared_ptr<const Program> without_effects;
  bool cpu_part_fails_early = false;  // it may fail an element that an earlier step on the GPU would have
  std::vector<bool> read_on_cpu;      // by input field: whether the CPU needs its values, not just its shape

  size_t record_words = 0;
  std::vector<HostStep> host_steps;
  std::vector<Upload> uploads;
  size_t upload_row_bytes = 0;
  size_t scratch_row_bytes = 0;
  std::vector<Written> ragged_scratch;
  std::vector<Written> outputs;
  std::vector<Source> sources;  // by output field
  bool has_flags = false;

  std::vector<std::byte> constants;
  std::vector<Kernel> kernels;
  std::vector<std::string> kernel_names;
  std::string source;

  // Recomputes one element on the CPU alone, and returns its result or failure.
  Chunk recompute(const Chunk& input, int64_t row, const Call& call, const Download& download) const;
};

// Divides a program between the CPU and the GPU. Values cross once, to the GPU: a step that must stay on the
// CPU keeps there all that it is computed from.
Blueprint split(std::shared_ptr<const Program> program);

struct StagedRows {
  Chunk input;
  Download download;
  Chunk values;
  RandomKey key;
  int64_t first_position = 0;
  int64_t epoch = 0;
  std::vector<int64_t> records;
  std::vector<Payload> payloads;
};

constexpr size_t rounded_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

}  // namespace headrace::cuda
