#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

namespace headrace {

// The owner of a Buffer's memory where that is not the pool: pinned memory, or a GPU's.
class ForeignMemory {
 public:
  virtual ~ForeignMemory() = default;
};

class BlockPool;
class Bytes;
class MemoStore;

// One run's memory: the pool that its buffers come from, and how much each node holds. Spare memory, which is
// the pool's idle blocks and the memos, only makes the run faster, and gives way as the budget fills.
class MemoryLedger : public std::enable_shared_from_this<MemoryLedger> {
 public:
  explicit MemoryLedger(int accounts, int64_t budget = INT64_MAX);
  ~MemoryLedger();

  void charge(int account, int64_t bytes);  // negative to refund
  void transfer(int from, int to, int64_t bytes);

  int64_t bytes(int account) const { return accounts_[account].now.load(std::memory_order_relaxed); }
  int64_t peak_bytes(int account) const { return accounts_[account].peak.load(std::memory_order_relaxed); }
  // The freed blocks that the account took, which are kept for reuse.
  int64_t idle_bytes(int account) const;
  // It leaves out spare memory.
  int64_t total_bytes() const { return total_.now.load(std::memory_order_relaxed); }

  // Whether work that will take `bytes` can start without the process passing the budget. It allows for what
  // has been promised, for what nobody counts, and for one more buffer as large as any so far.
  bool has_room_for(int64_t bytes) const;
  // Sets memory aside for work that has not taken it yet; negative to take the promise back.
  void promise(int64_t bytes) { promised_ += bytes; }

  // The figures to report. They include spare memory and, if the process is watched (see process_memory.h),
  // memory that is charged to no node. Getting them takes some microseconds.
  struct Usage {
    int64_t bytes = 0;
    int64_t peak_bytes = 0;
    int64_t counted_peak_bytes = 0;  // what peak_bytes would be if the process were not watched
  };
  Usage usage() const;

  void release_idle_blocks();
  MemoStore& memos() { return *memos_; }

 private:
  friend class Buffer;
  friend class MemoStore;

  struct Gauge {
    std::atomic<int64_t> now = 0;
    std::atomic<int64_t> peak = 0;
    int64_t add(int64_t bytes);
  };

  std::byte* take_block(size_t size);
  int64_t spare_bytes() const;
  int64_t limit() const { return budget_ - uncounted_.load(std::memory_order_relaxed); }
  void note_growth(int64_t total);

  const int64_t budget_;
  std::vector<Gauge> accounts_;
  Gauge total_;
  std::atomic<int64_t> peak_with_spare_ = 0;
  std::atomic<int64_t> promised_ = 0;
  std::atomic<int64_t> largest_buffer_ = 0;
  mutable std::atomic<int64_t> uncounted_ = 0;  // as usage() last found it
  std::unique_ptr<BlockPool> pool_;
  std::unique_ptr<MemoStore> memos_;
};

// Whom to charge. Without a ledger, memory still comes from a pool but is counted for no node.
struct MemoryAccount {
  MemoryLedger* ledger = nullptr;
  int index = 0;
};

// Uninitialised pooled memory: 64-byte aligned, with 64 readable bytes past its end. It is charged to the
// calling thread's account (see work.h), and may outlive its run.
class Buffer : public std::enable_shared_from_this<Buffer> {
 public:
  // The buffers that the bytes values in this one refer to.
  struct Contents {
    std::map<const Buffer*, std::shared_ptr<Buffer>> buffers;
    bool has_deferred = false;
  };

  explicit Buffer(size_t size);
  // Charges for memory that `foreign` keeps alive, and that is not the pool's.
  Buffer(std::byte* data, size_t size, std::unique_ptr<ForeignMemory> foreign);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }
  ForeignMemory* foreign() const { return foreign_.get(); }

  // The charge follows a buffer downstream, until a node that keeps it for the whole run pins it. Its
  // contents go with it.
  void hand_to(MemoryAccount account);
  void pin_to(MemoryAccount account);

  // If it is not 0, the bytes from here on are unused, and go to whoever moves it on.
  std::atomic<size_t> appended_to = 0;

  // Only the code that fills the buffer sets these.
  std::unique_ptr<Contents> contents;
  Bytes (*loader)(std::string_view location) = nullptr;  // reads the deferred values whose locations it holds

 private:
  std::shared_ptr<MemoryLedger> ledger_;
  std::byte* data_;
  size_t size_;
  std::unique_ptr<ForeignMemory> foreign_;
  std::atomic<int> account_;
  const int maker_ = account_;
  std::atomic<bool> pinned_ = false;
};

using BufferPtr = std::shared_ptr<Buffer>;

// Charges the calling thread's account for memory held outside buffers, such as a list of positions.
class MemoryCharge {
 public:
  MemoryCharge();
  MemoryCharge(const MemoryCharge&) = delete;
  MemoryCharge& operator=(const MemoryCharge&) = delete;
  ~MemoryCharge() { set(0); }

  void set(size_t bytes);

 private:
  std::shared_ptr<MemoryLedger> ledger_;
  int account_;
  int64_t bytes_ = 0;
};

// Measures the most that the calling thread has been charged at once while this is in scope.
class PeakMeter {
 public:
  PeakMeter();
  PeakMeter(const PeakMeter&) = delete;
  PeakMeter& operator=(const PeakMeter&) = delete;
  ~PeakMeter();

  int64_t bytes() const;

 private:
  int64_t start_;
  int64_t outer_peak_;
};

}  // namespace headrace
