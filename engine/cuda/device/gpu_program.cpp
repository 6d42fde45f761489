#include "cuda/device/gpu_program.h"

#include <bit>
#include <cstring>

#include "core/work.h"
#include "cuda/device/jpeg_decoder.h"
#include "cuda/device/submission.h"
#include "cuda/device/transfer.h"
#include "cuda/load/compiler.h"

namespace headrace::cuda {
namespace {

uint64_t address_of(const BufferPtr& buffer) { return std::bit_cast<uint64_t>(buffer->data()); }

void send_constants(GpuClient& user, std::span<const std::byte> constants, const BufferPtr& target) {
  const BufferPtr staging = user.gpu().allocate(MemoryKind::Pinned, constants.size());
  std::ranges::copy(constants, staging->data());
  assemble(user, staging, {}, target);
}

void send_inputs(GpuClient& user, const GpuBatch& batch, const BufferPtr& work) {
  const BufferPtr staging = user.gpu().allocate(MemoryKind::Pinned, batch.upload_bytes());
  std::vector<WorkPart> on_device;
  const auto takes = [&](const WorkPart& part) {
    const GpuMemory* memory = GpuMemory::of(part.owner);
    if (memory == nullptr || memory->kind() != MemoryKind::Device) return false;
    on_device.push_back(part);
    return true;
  };
  for (size_t piece = 0; piece < batch.pieces(); ++piece) {
    throw_if_cancelled();
    batch.write(piece, staging->data(), takes);
  }
  assemble(user, staging, std::move(on_device), work);
}

std::vector<uint8_t> read_flags(GpuClient& user, const GpuBatch& batch, const BufferPtr& work) {
  const BufferPtr flags = user.gpu().allocate(MemoryKind::Pinned, batch.rows());
  {
    Submission submission(user, Queue::Download, {.read = {work}, .written = {flags}});
    submission.copy(work->data() + batch.flags_offset(), flags->data(), flags->size());
    submission.finish();
  }
  GpuMemory::of(flags)->wait_for_writes();
  const auto* first = reinterpret_cast<const uint8_t*>(flags->data());
  return {first, first + flags->size()};
}

}  // namespace

// A plan's kernels and constants, on the GPU.
class GpuProgram::Module {
 public:
  Module(GpuClient& user, const GpuPlan& plan)
      : constants_(user.gpu().allocate(MemoryKind::Device, plan.constants().size())),
        handle_(nullptr, {user.gpu()}) {
    const GpuInfo& info = user.gpu().context().info();
    const std::filesystem::path cache = cache_folder();
    const std::string code =
        Compiler::find(info.architecture, info.driver_major)
            .compile_cached(plan.source(), info.architecture, cache.empty() ? cache : cache / "kernels");
    const Context::Use use(user.gpu().context());
    CUmodule loaded = nullptr;
    info.driver.check(info.driver.load_module(&loaded, code.c_str()), "load the kernels");
    handle_.reset(loaded);
    for (const std::string& name : plan.kernel_names())
      info.driver.check(info.driver.find_function(&kernels_.emplace_back(), loaded, name.c_str()),
                        "load the kernels");
    if (!plan.constants().empty()) send_constants(user, plan.constants(), constants_);
  }

  // Every launch reads the constants, so their last use is the kernels' too.
  ~Module() { GpuMemory::of(constants_)->wait_regardless(); }

  void launch(GpuClient& user, const GpuBatch& batch, const BufferPtr& work,
              const std::vector<Tensor>& outputs) const {
    BatchAddresses addresses{.work = address_of(work), .constants = address_of(constants_)};
    Submission::Buffers buffers{.read = {constants_}, .written = {work}};
    for (const Tensor& output : outputs) {
      addresses.outputs.push_back(address_of(output.owner()));
      buffers.written.push_back(output.owner());
    }
    std::vector<Launch> launches = batch.launches(addresses);
    Submission submission(user, Queue::Compute, std::move(buffers));
    for (Launch& each : launches)
      submission.launch(kernels_[each.kernel], each.blocks, each.threads, each.arguments);
    submission.finish();
  }

 private:
  struct Unload {
    Gpu& gpu;

    void operator()(CUmodule handle) const {
      const Context::Use use(gpu.context());
      gpu.driver().unload_module(handle);
    }
  };

  BufferPtr constants_;  // first, as it keeps the GPU open
  std::unique_ptr<CUmod_st, Unload> handle_;
  std::vector<CUfunction> kernels_;
};

GpuProgram::GpuProgram(std::shared_ptr<const Program> program) : plan_(std::move(program)) {}
GpuProgram::~GpuProgram() = default;

const GpuProgram::Module& GpuProgram::module(GpuClient& user) {
  const std::lock_guard lock(mutex_);
  if (!module_) module_ = std::make_unique<Module>(user, plan_);
  return *module_;
}

GpuProgram::Results GpuProgram::run(GpuClient& user, std::span<const Piece> pieces, JpegDecoder* decoder,
                                    size_t most_work_bytes) {
  const GpuBatch batch(plan_, {pieces.begin(), pieces.end()});
  // Crops are uploaded at full resolution, so a batch of large photos would take gigabytes.
  if (pieces.size() > 1 && batch.work_bytes() > most_work_bytes) {
    Results first = run(user, pieces.first(pieces.size() / 2), decoder, most_work_bytes);
    const Results second = run(user, pieces.subspan(pieces.size() / 2), decoder, most_work_bytes);
    first.chunks.insert(first.chunks.end(), second.chunks.begin(), second.chunks.end());
    return {std::move(first.chunks), first.decoder_failed || second.decoder_failed};
  }
  if (batch.rows() == 0) return {batch.results({}, {})};

  const Module& kernels = module(user);
  const BufferPtr work = user.gpu().allocate(MemoryKind::Device, batch.work_bytes());
  std::vector<Tensor> outputs;
  for (const DeviceOutput& output : batch.outputs())
    outputs.push_back(user.gpu().empty(output.dtype, output.shape));
  send_inputs(user, batch, work);
  const bool decoded = batch.jpegs().empty() || decoder->decode(user, batch.jpegs(), work);
  kernels.launch(user, batch, work, outputs);

  std::vector<uint8_t> flags;
  if (batch.has_flags()) flags = read_flags(user, batch, work);
  if (!decoded) {
    flags.resize(batch.rows());
    for (const JpegJob& job : batch.jpegs()) flags[job.row] = 1;
  }
  return {batch.results(outputs, flags), !decoded};
}

}  // namespace headrace::cuda
