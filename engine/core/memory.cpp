#include "core/memory.h"

#include <algorithm>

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

std::atomic<bool> uses_foreign_memory = false;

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
      pool_(std::make_unique<BlockPool>()),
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
  if (bytes > 0) note_growth(total);
}

int64_t MemoryLedger::spare_bytes() const { return pool_->idle_bytes() + memos_->bytes(); }

// A throttled run stays at its budget, and should still reuse the block that it has just freed. So idle
// blocks are released only when they would raise the peak, or when a fresh one is needed.
void MemoryLedger::note_growth(int64_t total) {
  if (total + spare_bytes() > budget_) [[unlikely]] {
    memos_->shrink_to(budget_ - total);
    if (total + spare_bytes() > peak_with_spare_) pool_->shrink_to(budget_ - total - memos_->bytes());
  }
  // The total is read again, or a block that has just become idle would count twice.
  const int64_t spare = spare_bytes();
  raise_to(peak_with_spare_, std::max(total, std::min(total, total_bytes()) + spare));
}

std::byte* MemoryLedger::take_block(size_t size) {
  return pool_->take(size, budget_ - total_bytes() - memos_->bytes() - static_cast<int64_t>(size));
}

int64_t MemoryLedger::idle_bytes() const { return pool_->idle_bytes(); }

void MemoryLedger::release_idle_blocks() { pool_->shrink_to(0); }

MemoryLedger::Usage MemoryLedger::usage() const {
  const int64_t counted_peak = peak_with_spare_;
  const int64_t counted = std::min(total_bytes() + spare_bytes(), counted_peak);
  const std::optional<ProcessMemory> process = watched_process_memory();
  if (!process) return {counted, counted_peak, counted_peak};
  if (process->bytes - counted > kHeapSlackBytes + counted / 8) return_freed_heap();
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
  if (!foreign_) ledger_->pool_->give_back(data_, size_);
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

MemoryCharge::MemoryCharge() : ledger_(current_ledger()), account_(current_work().memory.index) {}

void MemoryCharge::set(size_t bytes) {
  ledger_->charge(account_, static_cast<int64_t>(bytes) - bytes_);
  bytes_ = static_cast<int64_t>(bytes);
}

}  // namespace headrace
