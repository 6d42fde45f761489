#pragma once

#include <dlpack/dlpack.h>

#include "core/data/tensor.h"

namespace headrace::cuda {

// Special values of `stream` in Python's __dlpack__. The third, 1, is also the handle of CUDA's legacy
// stream.
inline constexpr intptr_t kUnknownStream = -1;
inline constexpr intptr_t kPerThreadStream = 2;

DLDevice dlpack_device(const Tensor& tensor);

// Hands over a tensor, from the host or the GPU, without a copy. It stays valid, even after its run, until
// its deleter is called, on any thread. Throws Error for bytes.
//
// On the GPU it is safe whichever streams read it, as a framework may name one and compute on another: this
// waits for the values, and reuse waits for all that the GPU had been given when the deleter was called.
// Values that do not start at a multiple of 256 bytes, as DLPack asks, are copied first.
DLManagedTensor* export_dlpack(const Tensor& tensor);

// The same, for a reader that uses only `stream`, such as one that copies the values at once. Nobody waits
// for the whole GPU: the stream waits for the values, and reuse for what the stream had been given when the
// deleter was called. With an unknown stream, the caller waits for the values, and must be done with them by
// then.
DLManagedTensor* lend_dlpack(const Tensor& tensor, intptr_t stream);

}  // namespace headrace::cuda
