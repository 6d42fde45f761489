#pragma once

#include <array>
#include <chrono>
#include <map>

#include "core/data/tensor.h"
#include "core/memory.h"
#include "cuda/device/memory_pool.h"

namespace headrace {
class Profile;
}

namespace headrace::cuda {

// Each is a stream of its own, so that their work overlaps.
enum class Queue : uint8_t { Upload, Compute, Decode, Download };

// This process's GPU while anything uses it: its streams and its memory. Thread-safe.
class Gpu : public std::enable_shared_from_this<Gpu> {
 public:
  // A timed event, and when the GPU passed it.
  struct ClockMark {
    EventPtr event;
    std::chrono::steady_clock::time_point time;
  };

  // Returns the GPU that find_gpu() chooses, opening it if necessary. Throws Error, which says what is
  // missing.
  static std::shared_ptr<Gpu> shared();

  explicit Gpu(GpuInfo info);
  ~Gpu();

  Context& context() { return context_; }
  const Driver& driver() const { return context_.driver(); }

  // Uninitialised, and charged to the calling thread's account. See MemoryPool::take.
  BufferPtr allocate(MemoryKind kind, size_t size);
  Tensor empty(DType dtype, const Shape& shape);

  // Returns a recent mark that the GPU has already passed.
  ClockMark clock_mark();
  // Puts its name and its memory in the run's record.
  void report_to(Profile& profile);

 private:
  friend class GpuMemory;
  friend class Submission;

  // A non-blocking stream, which does not wait for the default stream where a training loop's kernels run.
  struct Stream {
    explicit Stream(Context& context);
    ~Stream();

    Context& context;
    CUstream handle = nullptr;
    std::mutex mutex;
  };

  MemoryPool& pool(MemoryKind kind) { return kind == MemoryKind::Device ? device_ : pinned_; }

  Context context_;
  std::array<Stream, 4> queues_;
  Stream clock_;
  ClockMark mark_;
  MemoryPool device_;
  MemoryPool pinned_;
};

// The owner of a Buffer in device or pinned memory. It remembers the last use on each stream, and later uses
// are ordered after those. Thread-safe.
class GpuMemory final : public ForeignMemory {
 public:
  // Null for ordinary memory.
  static GpuMemory* of(const BufferPtr& buffer);

  GpuMemory(std::shared_ptr<Gpu> gpu, MemoryKind kind, size_t size);
  ~GpuMemory() override;

  Gpu& gpu() const { return *gpu_; }
  MemoryKind kind() const { return kind_; }
  std::byte* data() const { return block_.data; }

  // Makes the stream wait until it may read the memory or, with `writing`, write it.
  void order(CUstream stream, bool writing) const;
  void note_use(CUstream stream, bool writing, const EventPtr& over);
  // Records a use on another program's stream. Only reuse of the memory waits for it.
  void keep_until(EventPtr over);
  // Records uses on unknown streams. Reuse of the memory waits for all the GPU's work that is queued by then.
  void keep_for_any_stream();
  // Waits until the memory holds its values. Throws Error and Cancelled.
  void wait_for_writes() const;
  // Waits for every use so far. See Event::wait_regardless().
  void wait_regardless() const noexcept;

 private:
  struct Uses {
    EventPtr any;
    EventPtr write;
  };

  std::shared_ptr<Gpu> gpu_;  // first, as the events need it
  MemoryKind kind_;
  mutable std::mutex mutex_;
  MemoryPool::Block block_;
  std::map<CUstream, Uses> last_;
};

bool is_on_gpu(const Tensor& tensor);

}  // namespace headrace::cuda
