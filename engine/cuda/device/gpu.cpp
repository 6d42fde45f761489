#include "cuda/device/gpu.h"

#include "core/error.h"
#include "core/text.h"
#include "profile/profile.h"

namespace headrace::cuda {

std::shared_ptr<Gpu> Gpu::shared() {
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<Gpu>> open;
  GpuInfo info = find_gpu();
  const std::lock_guard lock(mutex);
  std::weak_ptr<Gpu>& known = open[info.ordinal];
  std::shared_ptr<Gpu> gpu = known.lock();
  if (!gpu) known = gpu = std::make_shared<Gpu>(std::move(info));
  return gpu;
}

Gpu::Stream::Stream(Context& context) : context(context) {
  const Context::Use use(context);
  context.driver().check(context.driver().create_stream(&handle, CU_STREAM_NON_BLOCKING), "start");
}

Gpu::Stream::~Stream() {
  const Context::Use use(context);
  context.driver().destroy_stream(handle);
}

Gpu::Gpu(GpuInfo info)
    : context_(std::move(info)),
      queues_{Stream(context_), Stream(context_), Stream(context_), Stream(context_)},
      clock_(context_),
      device_(context_, MemoryKind::Device),
      pinned_(context_, MemoryKind::Pinned) {}

Gpu::~Gpu() = default;

BufferPtr Gpu::allocate(MemoryKind kind, size_t size) {
  auto memory = std::make_unique<GpuMemory>(shared_from_this(), kind, size);
  std::byte* data = memory->data();
  return std::make_shared<Buffer>(data, size, std::move(memory));
}

Tensor Gpu::empty(DType dtype, const Shape& shape) {
  assert(dtype != DType::Bytes);
  if (shape.count() > kMaxTensorBytes / static_cast<int64_t>(size_of(dtype))) {
    fail("a {} tensor is too large: the limit is {}.", to_string(TensorType{dtype, shape}),
         format_bytes(kMaxTensorBytes));
  }
  BufferPtr buffer = allocate(MemoryKind::Device, shape.count() * size_of(dtype));
  std::byte* data = buffer->data();
  return {dtype, shape, std::move(buffer), data};
}

// A mark is renewed after a while, because the two clocks drift apart and the driver gives times as floats.
Gpu::ClockMark Gpu::clock_mark() {
  using Clock = std::chrono::steady_clock;
  const std::lock_guard lock(clock_.mutex);
  if (!mark_.event || Clock::now() - mark_.time > std::chrono::seconds(5)) {
    EventPtr event = context_.record(clock_.handle, true);
    event->wait_regardless();  // nothing else is on that stream
    mark_ = {std::move(event), Clock::now()};
  }
  return mark_;
}

void Gpu::report_to(Profile& profile) {
  profile.watch_gpu(context_.info().name, [weak = weak_from_this()] {
    const auto gpu = weak.lock();
    return gpu ? GpuBytes{gpu->pinned_.bytes(), gpu->device_.bytes()} : GpuBytes();
  });
}

GpuMemory* GpuMemory::of(const BufferPtr& buffer) {
  return buffer ? dynamic_cast<GpuMemory*>(buffer->foreign()) : nullptr;
}

GpuMemory::GpuMemory(std::shared_ptr<Gpu> gpu, MemoryKind kind, size_t size)
    : gpu_(std::move(gpu)), kind_(kind), block_(gpu_->pool(kind).take(size)) {}

GpuMemory::~GpuMemory() {
  for (auto& [stream, last] : last_) block_.in_use_until.push_back(std::move(last.any));
  gpu_->pool(kind_).give_back(std::move(block_));
}

void GpuMemory::order(CUstream stream, bool writing) const {
  const std::lock_guard lock(mutex_);
  for (const auto& [other, last] : last_) {
    const EventPtr& event = writing ? last.any : last.write;
    if (other != stream && event) gpu_->context_.order_after(stream, *event);
  }
}

void GpuMemory::note_use(CUstream stream, bool writing, const EventPtr& over) {
  const std::lock_guard lock(mutex_);
  Uses& last = last_[stream];
  last.any = over;
  if (writing) last.write = over;
}

void GpuMemory::keep_until(EventPtr over) {
  const std::lock_guard lock(mutex_);
  block_.in_use_until.push_back(std::move(over));
}

void GpuMemory::keep_for_any_stream() {
  const std::lock_guard lock(mutex_);
  block_.read_on_any_stream = true;
}

void GpuMemory::wait_for_writes() const {
  std::unique_lock lock(mutex_);
  const std::map<CUstream, Uses> uses = last_;
  lock.unlock();
  for (const auto& [stream, last] : uses) {
    if (last.write) last.write->wait();
  }
}

void GpuMemory::wait_regardless() const noexcept {
  const std::lock_guard lock(mutex_);
  for (const auto& [stream, last] : last_) last.any->wait_regardless();
}

bool is_on_gpu(const Tensor& tensor) {
  const GpuMemory* memory = GpuMemory::of(tensor.owner());
  return memory != nullptr && memory->kind() == MemoryKind::Device;
}

}  // namespace headrace::cuda
