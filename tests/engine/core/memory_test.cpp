#include <sys/mman.h>

#include <cstring>
#include <deque>

#include "core/memo_store.h"
#include "core/process_memory.h"
#include "core/work.h"
#include "tests/support/suite.h"

using namespace headrace;

namespace {

constexpr int64_t kMiB = 1 << 20;

class Note : public Memo {
 public:
  size_t byte_size() const override { return kMiB; }
};

void use_and_free(size_t size) { const Buffer buffer(size); }

struct Budgeted {
  explicit Budgeted(int64_t budget) : ledger(std::make_shared<MemoryLedger>(1, budget)) {}

  std::shared_ptr<MemoryLedger> ledger;
  WorkScope scope{{.memory = {ledger.get(), 0}}};
};

}  // namespace

class MemoryTest : public QObject {
  Q_OBJECT

 private slots:
  void idle_blocks_are_reported_but_do_not_throttle() {
    const Budgeted run(100 * kMiB);
    use_and_free(5 * kMiB);
    const Buffer held(kMiB);
    QCOMPARE(run.ledger->total_bytes(), kMiB);
    QCOMPARE(run.ledger->usage().bytes, 6 * kMiB);
    run.ledger->release_idle_blocks();
    QCOMPARE(run.ledger->usage().bytes, kMiB);
    QCOMPARE(run.ledger->usage().peak_bytes, 6 * kMiB);
  }

  void a_larger_block_stands_in_but_wastes_little() {
    const Budgeted run(100 * kMiB);
    {
      const Buffer larger(4 * kMiB);
      larger.data()[0] = std::byte{7};
    }
    QCOMPARE(Buffer(2 * kMiB).data()[0], std::byte{7});
    std::deque<Buffer> kept;
    while (kept.size() < 20) {
      use_and_free(4 * kMiB);
      kept.emplace_back(2 * kMiB);
    }
    run.ledger->release_idle_blocks();
    QCOMPARE(run.ledger->usage().bytes, (40 + 8) * kMiB);
    kept.clear();
    run.ledger->release_idle_blocks();
    QCOMPARE(run.ledger->usage().bytes, 0);
  }

  void blocks_that_are_outgrown_are_not_kept() {
    const Budgeted run(100 * kMiB);
    for (int64_t size = kMiB; size <= 4 * kMiB; size += kMiB / 2) use_and_free(size);
    QCOMPARE(run.ledger->usage().bytes, 4 * kMiB);
  }

  void idle_blocks_never_take_a_run_past_its_budget() {
    const Budgeted run(8 * kMiB);
    for (int64_t size = kMiB; size < 7 * kMiB; size += kMiB / 2) use_and_free(size);
    MemoryCharge positions;
    positions.set(7 * kMiB);
    QVERIFY(run.ledger->usage().peak_bytes <= 8 * kMiB);
  }

  void a_run_at_its_budget_still_reuses_blocks() {
    const Budgeted run(4 * kMiB);
    const Buffer first(3 * kMiB);
    {
      const Buffer label(8);
      Buffer(3 * kMiB).data()[0] = std::byte{7};
    }
    const Buffer label(8);
    QCOMPARE(Buffer(3 * kMiB).data()[0], std::byte{7});  // a fresh mapping would be zero
  }

  void memos_take_a_quarter_of_the_budget_and_give_way() {
    const Budgeted run(18 * kMiB);
    MemoStore& memos = run.ledger->memos();
    for (int file = 0; file < 10; ++file)
      memos.keep(MemoStore::Key::of(std::to_string(file)), std::make_shared<Note>(), 0);
    QCOMPARE(memos.bytes() / kMiB, 4);
    QVERIFY(memos.find(MemoStore::Key::of("3")) && !memos.find(MemoStore::Key::of("4")));
    QCOMPARE(run.ledger->bytes(0), memos.bytes());
    QCOMPARE(run.ledger->total_bytes(), 0);

    const Buffer batch(16 * kMiB);
    QCOMPARE(memos.bytes() / kMiB, 1);
    QVERIFY(!memos.has_room_for(1));
    QVERIFY(run.ledger->usage().peak_bytes <= 18 * kMiB);
  }

  // Last, since watching does not end.
  void a_watched_process_reports_what_nobody_counts() {
    const Budgeted run(INT64_MAX);
    watch_process_memory();
    constexpr int64_t kSize = 64 * kMiB;
    void* unseen = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    std::memset(unseen, 1, kSize);
    QVERIFY(std::abs(run.ledger->usage().bytes - kSize) < kSize / 10);
    munmap(unseen, kSize);
    const MemoryLedger::Usage after = run.ledger->usage();
    QVERIFY(after.bytes < kSize / 10 && after.peak_bytes > kSize * 9 / 10);
    QCOMPARE(after.counted_peak_bytes, 0);

    const Buffer untouched(4 * kSize);
    QVERIFY(run.ledger->usage().bytes < kSize / 10);
  }
};

HEADRACE_SUITE(MemoryTest);
#include "memory_test.moc"
