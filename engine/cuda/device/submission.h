#pragma once

#include <deque>

#include "cuda/device/gpu.h"

namespace headrace {
class NodeRecord;
}

namespace headrace::cuda {

// One node's use of the GPU within one pass. It turns pairs of events into that node's GPU lanes, as they
// pass. Thread-safe.
class GpuClient {
 public:
  // Without a record, nothing is timed.
  GpuClient(std::shared_ptr<Gpu> gpu, std::string name, NodeRecord* record)
      : gpu_(std::move(gpu)), name_(std::move(name)), record_(record) {}
  ~GpuClient();

  Gpu& gpu() const { return *gpu_; }

 private:
  friend class Submission;

  struct Timing {
    Gpu::ClockMark mark;
    EventPtr begin;
    EventPtr end;
  };

  void add(Queue queue, Timing timing);
  void record_those_passed(Queue queue);

  std::shared_ptr<Gpu> gpu_;
  std::string name_;
  NodeRecord* record_;
  std::mutex mutex_;
  std::map<Queue, std::deque<Timing>> under_way_;
};

// Commands for one queue, and the only way to give the GPU any. They run after every earlier use of the
// buffers that they name, and every later use, or reuse, comes after them. Nothing here waits for the GPU.
class Submission {
 public:
  struct Buffers {
    std::vector<BufferPtr> read;
    std::vector<BufferPtr> written;
  };

  Submission(GpuClient& user, Queue queue, Buffers buffers);
  ~Submission();

  CUstream stream() const { return stream_.handle; }
  // From pinned to device memory on the upload queue, back on the download queue, and else within the device.
  void copy(const std::byte* from, std::byte* to, size_t size) const;
  void launch(CUfunction kernel, uint32_t blocks, uint32_t threads, std::span<uint64_t> arguments) const;
  // The last call. It returns the event that follows the commands.
  EventPtr finish();

 private:
  GpuClient& user_;
  Queue queue_;
  Buffers buffers_;
  Gpu::Stream& stream_;
  std::lock_guard<std::mutex> lock_;
  Context::Use use_;
  GpuClient::Timing timing_;
};

}  // namespace headrace::cuda
