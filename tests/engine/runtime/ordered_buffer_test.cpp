#include "runtime/scheduling/ordered_buffer.h"

#include <latch>

#include "runtime/storage/batch_slabs.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace std::chrono_literals;

namespace {

Chunk number(int64_t value) {
  return {make_signature({{"x", {}}}), 1, {Column(Tensor::of<int64_t>({1}, {value}))}};
}
int64_t value_of(const Chunk& chunk) { return chunk.columns[0].dense().values<int64_t>()[0]; }

struct Fixture {
  explicit Fixture(int threads = 2, int64_t budget = 1 << 30) : run(profile, threads, budget, true) {}

  Profile profile{{{"a", "map"}}, true};
  RunContext run;
  NodeContext node{&run, 0};
  std::atomic<int64_t> produced = 0;
};

}  // namespace

class OrderedBufferTest : public QObject {
  Q_OBJECT

 private slots:
  void results_keep_their_order_however_they_finish() {
    Fixture fixture;
    std::latch all_started(4);
    OrderedBuffer buffer(fixture.node, [&](int64_t) {
      const int64_t index = fixture.produced++;
      return OrderedBuffer::Job{index < 4 ? number(index) : Chunk(),
                                [&](const Chunk& chunk) {
                                  all_started.arrive_and_wait();
                                  wait_for((3 - value_of(chunk)) * 5ms);
                                  return std::vector{chunk};
                                },
                                {.capacity = 4, .calls = 4, .calls_wait = true}};
    });
    for (int64_t index = 0; index < 4; ++index) QCOMPARE(value_of(buffer.next(1)), index);
    QVERIFY(buffer.next(1).empty());
  }

  void without_order_a_stuck_job_is_overtaken() {
    Fixture fixture;
    OrderedBuffer buffer(
        fixture.node,
        [&](int64_t) {
          return OrderedBuffer::Job{number(fixture.produced++),
                                    [](const Chunk& chunk) {
                                      if (value_of(chunk) == 0) wait_for(1h);
                                      return std::vector{chunk};
                                    },
                                    {.capacity = 2, .calls = 2, .calls_wait = true}};
        },
        OrderedBuffer::Order::AsFinished);
    QCOMPARE(value_of(buffer.next(1)), 1);
    QCOMPARE(value_of(buffer.next(1)), 2);
  }

  void it_reads_no_further_than_its_capacity_or_the_budget_data() {
    QTest::addColumn<int>("budget");
    QTest::addColumn<int>("ahead");
    QTest::newRow("ample") << 1000 << 5;
    QTest::newRow("spent") << 1 << 1;
  }

  void it_reads_no_further_than_its_capacity_or_the_budget() {
    QFETCH(int, budget);
    QFETCH(int, ahead);
    Fixture fixture(2, budget);
    OrderedBuffer buffer(fixture.node, [&](int64_t) {
      return OrderedBuffer::Job{number(fixture.produced++), {}, {.capacity = 5}};
    });
    for (int taken = 0; taken < 3; ++taken) {
      QTRY_COMPARE(fixture.produced.load(), taken + ahead);
      QTest::qSleep(10);
      QCOMPARE(fixture.produced.load(), taken + ahead);
      QCOMPARE(value_of(buffer.next(1)), taken);
    }
  }

  void a_thrown_error_waits_its_turn() {
    Fixture fixture;
    OrderedBuffer buffer(fixture.node, [&](int64_t) {
      if (fixture.produced == 2) fail("broken");
      return OrderedBuffer::Job{number(fixture.produced++), {}, {.capacity = 10}};
    });
    QCOMPARE(value_of(buffer.next(1)), 0);
    QCOMPARE(value_of(buffer.next(1)), 1);
    QCOMPARE(testing::error_of([&] { buffer.next(1); }), "broken");
  }

  void stopping_the_run_wakes_everyone() {
    Fixture fixture;
    OrderedBuffer buffer(fixture.node, [&](int64_t) {
      fixture.run.stop.request_stop();
      wait_for(1h);
      return OrderedBuffer::Job{};
    });
    QVERIFY_THROWS_EXCEPTION(Cancelled, buffer.next(1));
  }

  void threads_limit_computing_but_not_waiting() {
    Fixture fixture(1);
    std::atomic<int> computing = 0;
    std::atomic<int> clashes = 0;
    std::atomic<int> arrived = 0;
    OrderedBuffer buffer(fixture.node, [&](int64_t) {
      return OrderedBuffer::Job{number(fixture.produced++),
                                [&](const Chunk& chunk) {
                                  const CpuSlot turn(fixture.run.cpus);
                                  for (++arrived; arrived < 6;)
                                    wait_for(1ms);  // hangs unless sleepers give way
                                  clashes += computing++;
                                  QTest::qSleep(1);
                                  --computing;
                                  return std::vector{chunk};
                                },
                                {.capacity = 6, .calls = 6, .calls_wait = true}};
    });
    for (int index = 0; index < 12; ++index) buffer.next(1);
    QCOMPARE(clashes.load(), 0);
  }

  void slabs_line_up_with_batches_again_after_a_skip() {
    const Signature signature{{"x", {DType::Float32, {2}}}, {"ragged", {DType::Float32, {kUnknownSize}}}};
    BatchSlabs slabs(3, 1 << 20);
    std::vector<Tensor> rows;
    for (int index = 0; index < 7; ++index) {
      const auto destinations = slabs.claim(signature, 1);
      rows.push_back(destinations.empty() ? Tensor() : destinations[0]);
      QVERIFY(destinations.empty() || !destinations[1].defined());
      if (index == 1) slabs.note_dropped(1);
    }
    QCOMPARE(rows[2].data(), rows[0].data() + 16);
    // The first batch is rows 0, 2 and 3, so the second is 4 to 6.
    QCOMPARE(rows[4].data(), rows[4].owner()->data());
    QCOMPARE(rows[6].data(), rows[4].data() + 16);
  }
};

HEADRACE_SUITE(OrderedBufferTest);
#include "ordered_buffer_test.moc"
