#include "cuda/device/dlpack_export.h"

#include <algorithm>
#include <bit>

#include "core/error.h"
#include "cuda/device/submission.h"

namespace headrace::cuda {
namespace {

struct Export {
  Tensor tensor;
  CUstream last_read_on = CU_STREAM_LEGACY;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  DLManagedTensor managed{.dl_tensor = {.device = {kDLCPU, 0}}};
};

DLDataType dlpack_type(DType dtype) {
  constexpr uint8_t kBool = 6;  // named since DLPack 0.8
  if (dtype == DType::Bytes) fail("DLPack has no type for bytes.");
  uint8_t code = is_float(dtype) ? kDLFloat : kDLInt;
  if (dtype == DType::UInt8 || dtype == DType::UInt16) code = kDLUInt;
  if (dtype == DType::BFloat16) code = kDLBfloat;
  if (dtype == DType::Bool) code = kBool;
  return {code, static_cast<uint8_t>(8 * size_of(dtype)), 1};
}

void delete_export(DLManagedTensor* managed) {
  const std::unique_ptr<Export> owned(static_cast<Export*>(managed->manager_ctx));
  if (!is_on_gpu(owned->tensor)) return;
  GpuMemory& memory = *GpuMemory::of(owned->tensor.owner());
  try {
    memory.keep_until(memory.gpu().context().record(owned->last_read_on));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the GPU has failed, or the process is ending
  }
}

// Copies a tensor that is not aligned as DLPack asks, which happens because small batches share a block.
Tensor aligned(const Tensor& tensor) {
  constexpr uintptr_t kAlignment = 256;
  if (!is_on_gpu(tensor) || std::bit_cast<uintptr_t>(tensor.data()) % kAlignment == 0) return tensor;
  GpuClient user(GpuMemory::of(tensor.owner())->gpu().shared_from_this(), "hand-over", nullptr);
  Tensor own = user.gpu().empty(tensor.dtype(), tensor.shape());
  Submission submission(user, Queue::Compute, {.read = {tensor.owner()}, .written = {own.owner()}});
  submission.copy(tensor.data(), own.data(), tensor.byte_size());
  submission.finish();
  return own;
}

}  // namespace

DLDevice dlpack_device(const Tensor& tensor) {
  if (!is_on_gpu(tensor)) return {kDLCPU, 0};
  return {kDLCUDA, GpuMemory::of(tensor.owner())->gpu().context().info().ordinal};
}

DLManagedTensor* export_dlpack(const Tensor& tensor) {
  const Tensor given = aligned(tensor);
  if (is_on_gpu(given)) GpuMemory::of(given.owner())->keep_for_any_stream();
  return lend_dlpack(given, kUnknownStream);
}

DLManagedTensor* lend_dlpack(const Tensor& values, intptr_t stream) {
  const Tensor tensor = aligned(values);
  const DLDataType type = dlpack_type(tensor.dtype());
  const Shape& shape = tensor.shape();
  auto owned = std::make_unique<Export>(Export{.tensor = tensor, .sizes = {shape.begin(), shape.end()}});
  owned->strides.assign(shape.rank(), 1);
  for (int axis = shape.rank() - 1; axis > 0; --axis)
    owned->strides[axis - 1] = owned->strides[axis] * std::max<int64_t>(1, shape[axis]);

  if (is_on_gpu(tensor)) {
    const GpuMemory& memory = *GpuMemory::of(tensor.owner());
    // The driver numbers its two default streams as Python does, and takes 0 for the legacy one.
    if (stream == kUnknownStream) {
      memory.wait_for_writes();
    } else {
      memory.order(std::bit_cast<CUstream>(stream), false);
    }
    // The deleter may run on another thread, but the legacy stream waits for every thread's default one.
    if (stream != kUnknownStream && stream != kPerThreadStream)
      owned->last_read_on = std::bit_cast<CUstream>(stream);
  }
  owned->managed = {.dl_tensor = {.data = tensor.data(),
                                  .device = dlpack_device(tensor),
                                  .ndim = shape.rank(),
                                  .dtype = type,
                                  .shape = owned->sizes.data(),
                                  .strides = owned->strides.data()},
                    .manager_ctx = owned.get(),
                    .deleter = delete_export};
  return &owned.release()->managed;
}

}  // namespace headrace::cuda
