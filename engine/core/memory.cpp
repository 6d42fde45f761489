#include "core/memory.h"

#include <algorithm>
#include <utility>

#include "core/block_pool.h"
#include "core/memo_store.h"
#include "core/process_memory.h"
#include "core/work.h"

namespace headrace {
namespace {

void raise_to(std::atomic<int64_t>& peak, int64_t level) {
  int64_t highest = peak.load(std::memory_order_relaxed);
  while (level > highest && !peak.compare_exchange_weak(highest, level, std::memory_order_relaxed)) {
  }
}

constexpr int64_t kHeapSlackBytes = 8 << 20;

// The allowances in has_room_for() each take no more than this share, so that a small budget is still of use.
constexpr int64_t kPartsOfTheBudget = 4;

std::atomic<bool> uses_foreign_memory = false;

// What this thread has been charged, less what it has given back.
thread_local int64_t thread_bytes = 0;
thread_local int64_t thread_peak_bytes = 0;

// Chooses the figure to report. The count can be far above the resident size for two reasons: a batch is
// allocated but not yet filled, which uses no memory, or buffers are on a GPU, which does. A small difference
// is only the kernel's rounding.
int64_t reconciled(int64_t counted, int64_t resident) {
  constexpr int64_t kRounding = 1 << 20;
  return std::max(resident, uses_foreign_memory ? counted : std::min(counted, resident + kRounding));
}

std::shared_ptr<MemoryLedger> current_ledger() {
  constexpr int64_t kBudget = 4 << 20;  // only limits the idle blocks
  static const auto outside_any_run = std::make_shared<MemoryLedger>(1, kBudget);
  MemoryLedger* ledger = current_work().memory.ledger;
  return ledger != nullptr ? ledger->shared_from_this() : outside_any_run;
}

}  // namespace

MemoryLedger::MemoryLedger(int accounts, int64_t budget)
    : budget_(budget),
      accounts_(accounts),
      pool_(std::make_unique<BlockPool>(accounts)),
      memos_(std::make_unique<MemoStore>(*this)) {}
MemoryLedger::~MemoryLedger() = default;

int64_t MemoryLedger::Gauge::add(int64_t bytes) {
  const int64_t level = now.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  raise_to(peak, level);
  return level;
}

void MemoryLedger::charge(int account, int64_t bytes) {
  accounts_[account].add(bytes);
  const int64_t total = total_.add(bytes);
  thread_peak_bytes = std::max(thread_peak_bytes, thread_bytes += bytes);
  if (bytes > 0) note_growth(total);
}

bool MemoryLedger::has_room_for(int64_t bytes) const {
  const int64_t usual =
      std::min(largest_buffer_.load(std::memory_order_relaxed), budget_ / kPartsOfTheBudget);
  return total_bytes() + promised_ + std::max(bytes, usual) <= limit();
}

int64_t MemoryLedger::spare_bytes() const { return pool_->idle_bytes() + memos_->bytes(); }

// A throttled run stays at its budget, and should still reuse the block that it has just freed. So idle
// blocks are released only when they would raise the peak, or when a fresh one is needed.
void MemoryLedger::note_growth(int64_t total) {
  if (total + spare_bytes() > limit()) [[unlikely]] {
    memos_->shrink_to(limit() - total);
    if (total + spare_bytes() > peak_with_spare_) pool_->shrink_to(limit() - total - memos_->bytes());
  }
  // The total is read again, or a block that has just become idle would count twice.
  const int64_t spare = spare_bytes();
  raise_to(peak_with_spare_, std::max(total, std::min(total, total_bytes()) + spare));
}

std::byte* MemoryLedger::take_block(size_t size) {
  raise_to(largest_buffer_, static_cast<int64_t>(size));
  return pool_->take(size, limit() - total_bytes() - memos_->bytes() - static_cast<int64_t>(size));
}

int64_t MemoryLedger::idle_bytes(int account) const { return pool_->idle_bytes_of(account); }

void MemoryLedger::release_idle_blocks() { pool_->shrink_to(0); }

MemoryLedger::Usage MemoryLedger::usage() const {
  const int64_t counted_peak = peak_with_spare_;
  const int64_t counted = std::min(total_bytes() + spare_bytes(), counted_peak);
  const std::optional<ProcessMemory> process = watched_process_memory();
  if (!process) return {counted, counted_peak, counted_peak};
  // It falls slowly, as a batch that is not yet filled hides it for a while.
  uncounted_ =
      std::min(std::max(process->bytes - counted, uncounted_ - uncounted_ / 64), budget_ / kPartsOfTheBudget);
  const bool is_near_the_budget = process->bytes > budget_ - budget_ / 4;
  if (process->bytes - counted > kHeapSlackBytes + (is_near_the_budget ? 0 : counted / 8))
    return_freed_heap(is_near_the_budget);
  return {reconciled(counted, process->bytes), reconciled(counted_peak, process->peak_bytes), counted_peak};
}

void MemoryLedger::transfer(int from, int to, int64_t bytes) {
  accounts_[from].add(-bytes);
  accounts_[to].add(bytes);
}

Buffer::Buffer(size_t size)
    : ledger_(current_ledger()),
      data_(ledger_->take_block(size)),
      size_(size),
      account_(current_work().memory.index) {
  ledger_->charge(account_, static_cast<int64_t>(size_));
}

Buffer::Buffer(std::byte* data, size_t size, std::unique_ptr<ForeignMemory> foreign)
    : ledger_(current_ledger()),
      data_(data),
      size_(size),
      foreign_(std::move(foreign)),
      account_(current_work().memory.index) {
  uses_foreign_memory = true;
  ledger_->charge(account_, static_cast<int64_t>(size_));
}

Buffer::~Buffer() {
  ledger_->charge(account_, -static_cast<int64_t>(size_));
  if (!foreign_) ledger_->pool_->give_back(data_, size_, maker_);
}

void Buffer::hand_to(MemoryAccount account) {
  if (account.ledger != ledger_.get() || pinned_ || account_ == account.index) return;
  ledger_->transfer(account_.exchange(account.index), account.index, static_cast<int64_t>(size_));
  if (!contents) return;
  for (const auto& [address, buffer] : contents->buffers) buffer->hand_to(account);
}

void Buffer::pin_to(MemoryAccount account) {
  hand_to(account);
  if (pinned_.exchange(true) || !contents) return;
  for (const auto& [address, buffer] : contents->buffers) buffer->pin_to(account);
}

PeakMeter::PeakMeter() : start_(thread_bytes), outer_peak_(std::exchange(thread_peak_bytes, thread_bytes)) {}
PeakMeter::~PeakMeter() { thread_peak_bytes = std::max(thread_peak_bytes, outer_peak_); }
int64_t PeakMeter::bytes() const { return thread_peak_bytes - start_; }

MemoryCharge::MemoryCharge() : ledger_(current_ledger()), account_(current_work().memory.index) {}

void MemoryCharge::set(size_t bytes) {
  ledger_->charge(account_, static_cast<int64_t>(bytes) - bytes_);
  bytes_ = static_cast<int64_t>(bytes);
}

}  // namespace headrace
