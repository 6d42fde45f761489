#pragma once

#include "cuda/codegen/gpu_plan.h"

namespace headrace::cuda {

// Where a batch's memory lies on the device. `work` and `constants` are aligned to 16 bytes, and each output
// to the size of its values.
struct BatchAddresses {
  uint64_t work = 0;
  uint64_t constants = 0;
  std::vector<uint64_t> outputs;  // in the order of GpuBatch::outputs()
};

// A one-dimensional launch without dynamic shared memory.
struct Launch {
  size_t kernel = 0;  // in GpuPlan::kernel_names()
  uint32_t blocks = 0;
  uint32_t threads = 0;
  std::vector<uint64_t> arguments;  // every parameter has eight bytes
};

// A field that the kernels write: its rows, packed one after another.
struct DeviceOutput {
  size_t field = 0;
  DType dtype = DType::UInt8;
  Shape shape;  // [rows, ...], or for a field with a `?` size the number of values in all the rows
};

// Part of a JPEG file, to be decoded to interleaved RGB in the work block before the first launch.
struct JpegJob {
  Bytes file;
  int top = 0;
  int left = 0;
  int height = 0;
  int width = 0;
  size_t offset = 0;  // in the work block; rows are 3 * width bytes apart
  int64_t row = 0;    // whose flag to set, on the host, if it cannot be decoded
};

// Values that belong `offset` bytes into the work block.
struct WorkPart {
  BufferPtr owner;
  const std::byte* data = nullptr;
  size_t size = 0;
  size_t offset = 0;
};

// Prepared pieces that go through the kernels together. In order, on one stream or with events between:
//  1. Take work_bytes() of device memory, a tensor for each of outputs(), and upload_bytes() pinned.
//  2. write() every piece to the pinned memory, and copy it all to the start of the work block.
//  3. Decode jpegs(), if any were accepted.
//  4. Run launches().
//  5. If has_flags(), copy rows() bytes back from flags_offset() in the work block, and wait for them.
//  6. Hand on results().
// With no rows(), only the last step has anything to do.
class GpuBatch {
 public:
  // The pieces come from this plan, with one random key; their positions need not be adjacent.
  GpuBatch(const GpuPlan& plan, std::vector<Piece> pieces);

  // The number of elements in the staged pieces.
  int64_t rows() const { return rows_; }
  size_t pieces() const { return pieces_.size(); }
  size_t upload_bytes() const { return upload_bytes_; }
  size_t work_bytes() const { return work_bytes_; }
  const std::vector<DeviceOutput>& outputs() const { return outputs_; }
  const std::vector<JpegJob>& jpegs() const { return jpegs_; }

  // `upload` is the start of the pinned memory for all of them. Different pieces may be written at once.
  // A part that `takes` accepts, being on the device already, is the caller's to copy.
  void write(size_t piece, std::byte* upload, const std::function<bool(const WorkPart&)>& takes = {}) const;
  std::vector<Launch> launches(const BatchAddresses& addresses) const;

  // A kernel flags a row that it cannot finish, as on a division by zero. Most image functions cannot.
  bool has_flags() const;
  size_t flags_offset() const { return flags_offset_; }

  // The results of all the pieces in order, as from Program::run. Device fields are views of `outputs`, which
  // are never read here. `flags` is empty or has a byte for each row. A flagged row is computed again on the
  // CPU, without its effects, which gives its error or else an element in host memory. Throws as prepare().
  std::vector<Chunk> results(std::span<const Tensor> outputs, std::span<const uint8_t> flags) const;

 private:
  void lay_out_work();
  void lay_out_outputs();
  std::span<int64_t> record(int64_t row);
  std::span<const int64_t> record(int64_t row) const;
  Column device_column(size_t output, const Tensor& memory, int64_t first, int64_t count) const;

  std::shared_ptr<const Blueprint> blueprint_;
  std::vector<Piece> pieces_;
  std::vector<int64_t> first_rows_;  // by piece
  int64_t rows_ = 0;
  RandomKey key_;
  std::vector<int64_t> records_;
  std::vector<DeviceOutput> outputs_;
  std::vector<JpegJob> jpegs_;
  size_t records_offset_ = 0;
  size_t flags_offset_ = 0;
  size_t upload_bytes_ = 0;
  size_t scratch_offset_ = 0;
  size_t work_bytes_ = 0;
};

}  // namespace headrace::cuda
