#include "tests/engine/cuda_kernels/results/host_run.h"

#include <algorithm>
#include <cstring>

#include "kernels/image/codecs/decode.h"

namespace headrace::testing {
namespace {

using Memory = std::vector<std::byte>;

uint64_t address_of(const Memory& memory) { return reinterpret_cast<uint64_t>(memory.data()); }

void decode(const cuda::JpegJob& job, std::byte* work, std::span<uint8_t> flags) {
  try {
    const image::Image pixels = image::EncodedImage(job.file.view(), {.orient = false})
                                    .decode({job.top, job.left, job.height, job.width});
    for (int y = 0; y < job.height; ++y)
      std::memcpy(work + job.offset + y * pixels.row_bytes(), pixels.row(y), pixels.row_bytes());
  } catch (const Error&) {
    flags[job.row] = 1;
  }
}

}  // namespace

HostOutcome run_on_host(const HostModule& module, size_t number, const cuda::GpuPlan& plan,
                        const Chunk& input, const HostWay& way) {
  std::vector<cuda::Piece> pieces;
  for (int64_t first = 0; first < input.size; first += way.piece_size) {
    const Chunk part = input.slice(first, std::min(way.piece_size, input.size - first));
    for (cuda::Piece& piece : plan.prepare(part, {kCall.key, kCall.first_position + first}, way.offer))
      pieces.push_back(std::move(piece));
  }
  const cuda::GpuBatch batch(plan, std::move(pieces));

  const std::byte rubbish{way.backwards ? uint8_t{0xA5} : uint8_t{0x7F}};
  Memory upload(batch.upload_bytes(), rubbish);
  for (size_t piece = 0; piece < batch.pieces(); ++piece) batch.write(piece, upload.data());
  Memory work(batch.work_bytes(), rubbish);
  std::copy(upload.begin(), upload.end(), work.begin());
  std::vector<uint8_t> flags(batch.rows());
  for (const cuda::JpegJob& job : batch.jpegs()) decode(job, work.data(), flags);

  const Memory constants(plan.constants().begin(), plan.constants().end());
  cuda::BatchAddresses addresses{address_of(work), address_of(constants)};
  std::vector<Memory> outputs;
  outputs.reserve(batch.outputs().size());
  for (const cuda::DeviceOutput& output : batch.outputs())
    addresses.outputs.push_back(
        address_of(outputs.emplace_back(output.shape.count() * size_of(output.dtype), rubbish)));
  for (const cuda::Launch& launch : batch.launches(addresses)) {
    const std::string name = fmt::format("{}_{}", plan.kernel_names()[launch.kernel], number);
    if (module.parameters(name) != launch.arguments.size()) fail("{} is given the wrong arguments.", name);
    module.launch(name, launch.blocks, launch.threads, launch.arguments.data(), way.backwards);
  }

  for (int64_t row = 0; row < batch.rows() && batch.has_flags(); ++row)
    flags[row] |= static_cast<uint8_t>(work[batch.flags_offset() + row]);
  std::vector<Tensor> tensors;
  for (size_t i = 0; i < outputs.size(); ++i) {
    tensors.push_back(Tensor::empty(batch.outputs()[i].dtype, batch.outputs()[i].shape));
    std::copy(outputs[i].begin(), outputs[i].end(), tensors.back().data());
  }
  return {batch.results(tensors, flags), std::count(flags.begin(), flags.end(), 0),
          std::ssize(batch.jpegs())};
}

}  // namespace headrace::testing
