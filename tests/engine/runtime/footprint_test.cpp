#include "runtime/storage/footprint.h"

#include "core/data/digest.h"
#include "core/work.h"
#include "runtime/host/machine.h"
#include "runtime/storage/pass_store.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

// Two elements whose values are all small parts of one large buffer.
Chunk views_of_a_block(int number) {
  const Tensor block = Tensor::empty(DType::UInt8, {1 << 20});
  for (int i = 0; i < 64; ++i) block.values<uint8_t>()[i] = number + i;
  const auto text = [&](int first, size_t size) {
    return Bytes(block.owner(), {reinterpret_cast<const char*>(block.data()) + first, size});
  };
  static const SignaturePtr signature =
      make_signature({{"dense", {}}, {"ragged", {}}, {"line", {}}, {"words", {}}});
  return {signature,
          2,
          {Column(block.rows(3, 2)), Column(std::vector{block.rows(5, 3), block.rows(9, 0)}),
           Column(Tensor::of<Bytes>({2}, {text(1, 17), {}})),
           Column(std::vector{Tensor::empty(DType::Bytes, {0}),
                              Tensor::of<Bytes>({2}, {text(2, 1), text(20, 25)})})}};
}

}  // namespace

class FootprintTest : public QObject {
  Q_OBJECT

 private slots:
  void a_cache_keeps_the_parts_and_not_their_blocks() {
    constexpr int64_t kBudget = 32 << 20;
    Profile profile({{"kept", "cache"}, {"", "consumer", true}}, false);
    RunContext run(profile, 1, kBudget, true);
    const NodeContext node{&run, 0};
    const WorkScope scope(node.work());
    const auto store = std::make_shared<PassStore>();
    PassStore::Recorder recorder(store, node);
    for (int number = 0; number < 100; ++number) recorder.record(views_of_a_block(number));
    recorder.record({});
    QVERIFY(run.ledger->peak_bytes(0) < kBudget / 4);
    QVERIFY(run.ledger->total_bytes() < 200'000);

    const StreamPtr replay = store->replay();
    for (int element = 0; element < 200; ++element)
      QCOMPARE(digest(replay->next(1), 0), digest(views_of_a_block(element / 2), element % 2));
  }

  void a_buffer_that_is_all_used_is_not_copied() {
    const Tensor whole = Tensor::empty(DType::UInt8, {100'000});
    const Tensor partly = Tensor::empty(DType::UInt8, {100'000});
    const std::vector rows{whole.rows(0, 30'000), partly.rows(0, 70'000), whole.rows(30'000, 70'000)};
    const Column column = compacted({.size = 3, .columns = {Column(rows)}}).columns[0];
    QVERIFY(column.row(0).owner() == whole.owner() && column.row(2).owner() == whole.owner());
    QCOMPARE(column.row(1).owner()->size(), 70'000U);
  }

  void version_2_limits_come_from_any_ancestor() {
    const Scratch root;
    QCOMPARE(cgroup_limits(root.path()).bytes, kEndless);
    root.write("proc/self/cgroup", "0::/jobs/a:7\n");
    root.write("sys/fs/cgroup/jobs/memory.max", "5000\n");
    root.write("sys/fs/cgroup/jobs/cpu.max", "max 100000\n");
    root.write("sys/fs/cgroup/jobs/a:7/memory.max", "max\n");
    root.write("sys/fs/cgroup/jobs/a:7/cpu.max", "250000 100000\n");
    QCOMPARE(cgroup_limits(root.path()).bytes, 5000);
    QCOMPARE(cgroup_limits(root.path()).cpus, 3);
    root.write("sys/fs/cgroup/jobs/a:7/memory.high", "4000\n");
    QCOMPARE(cgroup_limits(root.path()).bytes, 4000);
  }

  void version_1_limits_are_found_on_a_host_and_in_a_container() {
    const Scratch root;
    root.write("proc/self/cgroup", "5:cpuset:/other\n4:memory:/slurm/job\n2:cpu,cpuacct:/slurm\n0::/\n");
    root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    QCOMPARE(cgroup_limits(root.path()).bytes, 9000);
    QCOMPARE(cgroup_limits(root.path()).cpus, kEndless);
    root.write("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "7000\n");
    root.write("sys/fs/cgroup/cpu/slurm/cpu.cfs_quota_us", "200000\n");
    root.write("sys/fs/cgroup/cpu/slurm/cpu.cfs_period_us", "100000\n");
    QCOMPARE(cgroup_limits(root.path()).bytes, 7000);
    QCOMPARE(cgroup_limits(root.path()).cpus, 2);
  }
};

HEADRACE_SUITE(FootprintTest);
#include "footprint_test.moc"
