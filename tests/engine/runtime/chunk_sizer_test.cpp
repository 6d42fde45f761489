#include "runtime/tuning/chunk_sizer.h"

#include <random>

#include "tests/support/suite.h"

using namespace headrace;

class ChunkSizerTest : public QObject {
  Q_OBJECT

  // The sizes of the pieces, for work with these costs in microseconds. Noise adds up to a fifth.
  static std::vector<int64_t> sizes(double each_piece, double each_element, int64_t element_bytes) {
    ChunkSizer sizer;
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
    std::uniform_real_distribution noise(1000.0, 1200.0);
    std::vector<int64_t> all;
    while (all.size() < 200) {
      const int64_t size = all.emplace_back(sizer.elements());
      const double cost = each_piece + each_element * static_cast<double>(size);
      sizer.note(size, size * element_bytes, static_cast<int64_t>(cost * noise(random)));
    }
    return all;
  }

 private slots:
  void cheap_elements_fill_a_millisecond() {
    const int64_t size = sizes(5, 10, 8).back();
    QVERIFY2(size >= 80 && size <= 100, qPrintable(QString::number(size)));
  }

  void dear_elements_go_singly() {
    QVERIFY(std::ranges::count(sizes(5, 3000, 8), 1) >= 190);
    QCOMPARE(std::ranges::max(sizes(5, 3000, 150'000)), 1);
  }

  void a_cost_for_each_piece_is_shared_by_many_elements() {
    for (const double each_piece : {900, 3000, 20'000})
      QVERIFY2(sizes(each_piece, 10, 8).back() * 10 >= each_piece, qPrintable(QString::number(each_piece)));
  }
};

HEADRACE_SUITE(ChunkSizerTest);
#include "chunk_sizer_test.moc"
