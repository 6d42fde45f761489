#include "core/random.h"

#include <set>

#include "tests/support/suite.h"

using namespace headrace;

class RandomTest : public QObject {
  Q_OBJECT

 private slots:
  // The known answers published with the algorithm. Saved seeds depend on these never changing.
  void block_is_philox() {
    QCOMPARE(RandomKey(0).block(0, 0),
             (std::array<uint32_t, 4>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
    QCOMPARE(RandomKey(~0ULL).block(~0ULL, ~0ULL),
             (std::array<uint32_t, 4>{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  }

  void derived_keys_depend_on_every_label_and_their_order() {
    const RandomKey key(7);
    const std::set<uint64_t> keys{key.bits(),
                                  key.derive(0).bits(),
                                  key.derive(1).bits(),
                                  key.derive("a").bits(),
                                  key.derive(0).derive(1).bits(),
                                  key.derive(1).derive(0).bits()};
    QCOMPARE(keys.size(), 6U);
  }

  void below_is_even() {
    std::array<int, 6> faces{};
    for (uint64_t position = 0; position < 60'000; ++position) ++faces.at(RandomKey(3).below(6, position));
    for (const int seen : faces) QVERIFY(std::abs(seen - 10'000) < 400);
  }
};

HEADRACE_SUITE(RandomTest);
#include "random_test.moc"
