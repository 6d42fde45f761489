#include <random>

#include "tests/fuzz/targets/target.h"
#include "tests/support/suite.h"

using namespace headrace;

class ReplayTest : public QObject {
  Q_OBJECT

 private slots:
  void seeds_are_accepted_and_their_mutations_are_survived_data() {
    QTest::addColumn<size_t>("index");
    for (size_t index = 0; index < fuzz::targets().size(); ++index)
      QTest::newRow(fuzz::targets()[index].name.c_str()) << index;
  }

  void seeds_are_accepted_and_their_mutations_are_survived() {
    QFETCH(size_t, index);
    const fuzz::Target& target = fuzz::targets()[index];
    std::mt19937 random(index);
    int refused = 0;
    for (const std::string& seed : target.seeds()) {
      QVERIFY2(fuzz::try_input(target, seed), seed.c_str());
      for (int trial = 0; trial < 40; ++trial) {
        std::string input = seed;
        input[random() % input.size()] = seed[random() % seed.size()];
        if (trial % 4 == 0) input.erase(random() % input.size(), random() % 200);
        refused += fuzz::try_input(target, input) ? 0 : 1;
      }
    }
    QVERIFY(refused > 0);
  }
};

HEADRACE_SUITE(ReplayTest);
#include "replay_test.moc"
