#pragma once

#include <dlpack/dlpack.h>

#include "core/tensor.h"

namespace headrace::cuda {

// The values of `stream` in Python's __dlpack__ that are not a stream's handle.
inline constexpr intptr_t kUnknownStream = -1;
inline constexpr intptr_t kLegacyStream = 1;  // also what None means
inline constexpr intptr_t kPerThreadStream = 2;

DLDevice dlpack_device(const Tensor& tensor);

// Hands over a tensor, from the host or the GPU, without a copy. It stays valid, even after its run, until
// its deleter is called, on any thread. Throws Error for bytes.
//
// On the GPU, what `stream` is given from now on waits for the values, and the caller does not. The memory is
// reused only after what the stream had been given when the deleter was called, so the stream must exist
// until then. For an unknown stream this waits for the values itself, and reuse follows the legacy stream.
DLManagedTensor* export_dlpack(const Tensor& tensor, intptr_t stream = kLegacyStream);

}  // namespace headrace::cuda
