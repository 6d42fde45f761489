#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda/load/driver.h"

namespace headrace::cuda {

class Context;

// A point in a stream, which the GPU passes once all that came before it is done.
class Event {
 public:
  Event(Context& context, CUstream stream, bool timed);
  Event(const Event&) = delete;
  Event& operator=(const Event&) = delete;
  ~Event();

  CUevent handle() const { return handle_; }
  // These throw Error if the GPU has failed, and wait() also Cancelled.
  bool passed() const;
  void wait() const;
  // Waits and ignores errors, for destructors. They only need the memory to be unused, which it is if the GPU
  // has failed.
  void wait_regardless() const noexcept;

 private:
  Context& context_;
  bool timed_;
  CUevent handle_;
  mutable std::atomic<bool> passed_ = false;
};

using EventPtr = std::shared_ptr<const Event>;

// The GPU's primary context, which PyTorch and every other user of CUDA's runtime share. Thread-safe.
class Context {
 public:
  // While in scope, the calling thread's driver calls go to this context. Its own is then put back.
  // They are also exempt from a CUDA graph's capture on another thread, which a query or an allocation would
  // otherwise spoil.
  class Use {
   public:
    explicit Use(const Context& context) noexcept;
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    const Driver& driver_;
    bool pushed_;
    CUstreamCaptureMode capture_mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
  };

  explicit Context(GpuInfo gpu);
  ~Context();

  const GpuInfo& info() const { return info_; }
  const Driver& driver() const { return info_.driver; }

  // Elapsed time can be read only between two `timed` events. Events must not outlive this context.
  EventPtr record(CUstream stream, bool timed = false) {
    return std::make_shared<Event>(*this, stream, timed);
  }
  // Makes the stream's later work wait for the event. The caller is not blocked.
  void order_after(CUstream stream, const Event& event) const;

 private:
  friend class Event;

  CUevent take_event(bool timed);
  void give_back(CUevent event, bool timed);

  GpuInfo info_;
  CUcontext handle_ = nullptr;
  std::mutex mutex_;
  std::vector<CUevent> idle_events_[2];  // plain, timed
};

}  // namespace headrace::cuda
