#pragma once

#include <functional>

#include "function/function.h"

// A function divided between the CPU and a GPU. Nothing here calls CUDA: a plan says what to compile, and a
// GpuBatch (gpu_batch.h) what to copy and to launch.
namespace headrace::cuda {

struct Blueprint;
struct StagedRows;

// The helpers that every plan's source starts with.
std::string_view kernel_prelude();

// Where one step of the function runs.
struct Placement {
  enum class Place : uint8_t { Cpu, Gpu, Both };

  std::string step;       // "decode_image+resize"
  TextPosition position;  // in the function's text
  Place place = Place::Cpu;
  std::string reason;  // empty for Gpu
};

struct JpegRegion {
  int top = 0;
  int left = 0;
  int height = 0;
  int width = 0;
};

// Which JPEG files the caller will decode on the GPU. Only those that need no turning or drafting, and are
// wanted as RGB, are offered.
struct JpegOffer {
  // If it is empty, the CPU decodes them all.
  std::function<bool(std::string_view file, const JpegRegion& needed)> accepts;
  bool whole_images = false;  // for a decoder that cannot crop
};

// Replaces the chunk's tensors that are on the device by copies in the host's memory. Throws Error.
using Download = std::function<void(Chunk&)>;

// Consecutive elements whose work on the CPU is done.
struct Piece {
  // What the kernels need. When it is null, they have nothing to do, and `finished` is the result: a failure,
  // or elements in host memory.
  std::shared_ptr<const StagedRows> staged;
  Chunk finished;
  int64_t size = 0;
};

// Immutable, so many threads may use it at once.
class GpuPlan {
 public:
  // This never fails: a program that cannot use the GPU gets a plan without kernels.
  explicit GpuPlan(std::shared_ptr<const Program> program);

  const Program& program() const;
  const std::vector<Placement>& placements() const;

  // Without kernels, prepare() gives finished pieces only.
  bool has_kernels() const { return !kernel_names().empty(); }
  // Kernels are extern "C". The source depends on the function and its signature, never on a chunk. It is
  // C++17, and rounds as the CPU does only with --fmad=false.
  const std::vector<std::string>& kernel_names() const;
  const std::string& kernel_source() const;
  std::string source() const { return std::string(kernel_prelude()) + kernel_source(); }
  // The constants, which the caller copies to the device once. There may be none.
  std::span<const std::byte> constants() const;

  // Whether the kernels write this output field. The others, such as text and whatever is only passed on,
  // stay in host memory.
  bool on_device(size_t field) const;

  // The CPU's share, decoding included, for any worker thread. `call.destinations` is not used. The pieces
  // cover `input` in order. With `download`, it may be on the device, where the fields stay that only kernels
  // read. Throws Cancelled, and what `download` does.
  std::vector<Piece> prepare(const Chunk& input, const Call& call, const JpegOffer& offer = {},
                             const Download& download = {}) const;

 private:
  friend class GpuBatch;

  std::shared_ptr<const Blueprint> blueprint_;
};

}  // namespace headrace::cuda
