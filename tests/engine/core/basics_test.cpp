#include <cmath>

#include <random>

#include "core/block_pool.h"
#include "core/data/chunk.h"
#include "core/data/digest.h"
#include "core/text.h"
#include "core/work.h"
#include "tests/support/suite.h"

using namespace headrace;
using testing::error_of;

class BasicsTest : public QObject {
  Q_OBJECT

 private slots:
  void every_half_survives_a_round_trip() {
    for (uint32_t bits = 0; bits <= 0xffff; ++bits) {
      Float16 half;
      half.bits = bits;
      if (!std::isnan(static_cast<float>(half)) && Float16(static_cast<float>(half)).bits != bits)
        QFAIL(qPrintable(QString::number(bits)));
    }
  }

  void halves_round_to_even() {
    QCOMPARE(static_cast<float>(Float16(2049.0F)), 2048.0F);
    QCOMPARE(static_cast<float>(Float16(2051.0F)), 2052.0F);
    QCOMPARE(static_cast<float>(Float16(65519.0F)), 65504.0F);
    QVERIFY(std::isinf(static_cast<float>(Float16(65520.0F))));
    QCOMPARE(static_cast<float>(BFloat16(257.0F)), 256.0F);
    QCOMPARE(static_cast<float>(BFloat16(259.0F)), 260.0F);
  }

  void an_oversized_tensor_is_refused() {
    VERIFY_CONTAINS(error_of([] {
                      Tensor::empty(DType::Float32, {1LL << 40, 1LL << 40});
                    }),
                    "the limit is 16 GiB");
  }

  void the_charge_follows_a_buffer_until_it_is_pinned() {
    const auto ledger = std::make_shared<MemoryLedger>(3);
    {
      const WorkScope scope({nullptr, {ledger.get(), 0}});
      Buffer buffer(1000);
      buffer.hand_to({ledger.get(), 1});
      QCOMPARE(ledger->bytes(0), 0);
      buffer.pin_to({ledger.get(), 1});
      buffer.hand_to({ledger.get(), 2});
      QCOMPARE(ledger->bytes(1), 1000);
    }
    QCOMPARE(ledger->total_bytes(), 0);
  }

  void the_pool_reuses_blocks_and_does_not_hoard() {
    BlockPool pool;
    std::byte* first = pool.take(3 << 20);
    pool.give_back(first, 3 << 20);
    QCOMPARE(pool.take(3 << 20), first);
    pool.give_back(first, 3 << 20);
    for (size_t size = 1 << 20; size < 20 << 20; size += 1 << 19) pool.give_back(pool.take(size), size);
    QVERIFY(pool.idle_bytes() < 40 << 20);
  }

  void origins_survive_slicing_and_striding() {
    Origins all(numbered_records("a"), 10, 6);
    all.append(numbered_records("b"), 3);
    Origins some;
    some.append(all, 0, 3, 3);
    QCOMPARE(some.name(0), "a 10");
    QCOMPARE(some.name(1), "a 13");
    QCOMPARE(some.name(2), "b 3");
    QCOMPARE(some.name(3), "");
  }

  void origins_follow_any_picking() {
    std::mt19937 dice(1);  // NOLINT(bugprone-random-generator-seed)
    std::vector<RecordNamesPtr> sources;
    for (char letter = 'a'; letter <= 'z'; ++letter) sources.push_back(numbered_records({letter}));
    Origins origins;
    std::vector<std::string> expected;
    while (expected.size() < 300) {
      const RecordNamesPtr& source = sources[dice() % sources.size()];
      for (int64_t record = dice() % 4, end = record + dice() % 5; record < end; ++record) {
        origins.append(source, record);
        expected.push_back(source->name(record));
      }
    }
    for (int round = 0; round < 20; ++round) {
      Origins picked;
      std::vector<std::string> names;
      while (names.size() < 300) {
        const auto [first, count, stride] = std::array{dice() % 250, 1 + dice() % 9, 1 + dice() % 3};
        picked.append(origins, first, count, stride);
        for (size_t i = 0; i < count; ++i) names.push_back(expected[first + i * stride]);
      }
      for (int64_t i = 0; i < std::ssize(names); ++i) QCOMPARE(picked.name(i), names[i]);
      origins = picked;
      expected = names;
    }
  }

  void a_digest_sees_values_and_shapes_but_not_storage() {
    const auto digest_of = [](const Column& column) {
      return digest({make_signature({{"x", {}}}), 1, {column}}, 0);
    };
    const Tensor row = Tensor::of<int64_t>({2}, {1, 2});
    QCOMPARE(digest_of(Column(row.reshaped({1, 2}))), digest_of(Column(std::vector{row})));
    QVERIFY(digest_of(Column(row.reshaped({1, 2}))) != digest_of(Column(row.reshaped({1, 1, 2}))));
    QVERIFY(digest_of(Column(row.reshaped({1, 2}))) !=
            digest_of(Column(Tensor::of<int64_t>({1, 2}, {2, 1}))));
  }

  void figures_read_well() {
    QCOMPARE(format_bytes(1023), "1023 B");
    QCOMPARE(format_bytes(3 << 19), "1.5 MiB");
    QCOMPARE(format_seconds(0.0019), "1.90 ms");
    QCOMPARE(format_count(-1234567), "-1,234,567");
  }

  void names_are_suggested() {
    const std::vector<std::string> names{"image", "label", "batch_size"};
    QCOMPARE(suggest_name("lable", names), "Did you mean label?");
    QCOMPARE(suggest_name("size", names), "Did you mean batch_size?");
    QCOMPARE(suggest_name("zzz", names), "Choose from: image, label, batch_size.");
  }
};

HEADRACE_SUITE(BasicsTest);
#include "basics_test.moc"
