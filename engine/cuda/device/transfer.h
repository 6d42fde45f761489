#pragma once

#include <span>

#include "core/data/chunk.h"

// Moving elements between the host and the GPU. Bytes values never move. All of these may throw Error and
// Cancelled.
namespace headrace::cuda {

class GpuClient;
struct WorkPart;

bool any_on_gpu(const Chunk& chunk);

// Starts copying whatever is still on the host. A field's rows lie side by side over all the chunks, in
// memory that no other field shares, so that keeping a batch's labels does not keep its images.
void upload(GpuClient& user, std::span<Chunk> chunks);

// Copies the chunk to host memory, and waits for the copy.
void download(GpuClient& user, Chunk& chunk);

// Concatenates the parts on the device, wherever each is now.
Tensor stack(GpuClient& user, std::span<const Tensor> parts, const Shape& shape);

// Fills the start of `target` from the pinned `staging`, except for the parts, which are on the device.
void assemble(GpuClient& user, const BufferPtr& staging, std::vector<WorkPart> parts,
              const BufferPtr& target);

// Waits until the GPU has computed the chunk's values.
void wait_for_values(const Chunk& chunk);

}  // namespace headrace::cuda
