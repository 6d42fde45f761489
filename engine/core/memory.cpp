#include "core/memory.h"

#include "core/block_pool.h"
#include "core/foreign_memory.h"
#include "core/work.h"

namespace headrace {
namespace {

std::shared_ptr<MemoryLedger> current_ledger() {
  static const auto outside_any_run = std::make_shared<MemoryLedger>(1);
  MemoryLedger* ledger = current_work().memory.ledger;
  return ledger != nullptr ? ledger->shared_from_this() : outside_any_run;
}

}  // namespace

MemoryLedger::MemoryLedger(int accounts) : accounts_(accounts), pool_(std::make_unique<BlockPool>()) {}
MemoryLedger::~MemoryLedger() = default;

void MemoryLedger::Gauge::add(int64_t bytes) {
  const int64_t level = now.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  int64_t highest = peak.load(std::memory_order_relaxed);
  while (level > highest && !peak.compare_exchange_weak(highest, level, std::memory_order_relaxed)) {
  }
}

void MemoryLedger::charge(int account, int64_t bytes) {
  accounts_[account].add(bytes);
  total_.add(bytes);
}

void MemoryLedger::transfer(int from, int to, int64_t bytes) {
  accounts_[from].add(-bytes);
  accounts_[to].add(bytes);
}

Buffer::Buffer(size_t size, Cleanup cleanup)
    : ledger_(current_ledger()),
      data_(ledger_->pool().take(size)),
      size_(size),
      cleanup_(cleanup),
      account_(current_work().memory.index) {
  ledger_->charge(account_, static_cast<int64_t>(size_));
}

Buffer::Buffer(std::byte* data, size_t size, std::unique_ptr<ForeignMemory> foreign)
    : ledger_(current_ledger()),
      data_(data),
      size_(size),
      foreign_(std::move(foreign)),
      account_(current_work().memory.index) {
  ledger_->charge(account_, static_cast<int64_t>(size_));
}

Buffer::~Buffer() {
  if (cleanup_ != nullptr) cleanup_(*this);
  ledger_->charge(account_, -static_cast<int64_t>(size_));
  if (!foreign_) ledger_->pool().give_back(data_, size_);
}

void Buffer::hand_to(MemoryAccount account) {
  if (account.ledger != ledger_.get() || pinned_ || account_ == account.index) return;
  ledger_->transfer(account_.exchange(account.index), account.index, static_cast<int64_t>(size_));
}

void Buffer::pin_to(MemoryAccount account) {
  hand_to(account);
  pinned_ = true;
}

MemoryCharge::MemoryCharge() : ledger_(current_ledger()), account_(current_work().memory.index) {}

void MemoryCharge::set(size_t bytes) {
  ledger_->charge(account_, static_cast<int64_t>(bytes) - bytes_);
  bytes_ = static_cast<int64_t>(bytes);
}

}  // namespace headrace
