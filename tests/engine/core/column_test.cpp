#include "core/data/column.h"

#include <numeric>

#include "core/work.h"
#include "tests/support/suite.h"

using namespace headrace;

class ColumnTest : public QObject {
  Q_OBJECT

  static Column cut(const std::vector<Shape>& shapes) {
    RowShapes rows;
    for (const Shape& shape : shapes) rows.add(shape);
    const Tensor flat = Tensor::empty(DType::Int64, {rows.values()});
    std::iota(flat.values<int64_t>().begin(), flat.values<int64_t>().end(), 0);
    return rows.column_of(flat);
  }

 private slots:
  void rows_keep_their_shapes_and_values_in_every_layout() {
    const std::vector<std::vector<Shape>> cases{{{}, {}, {}},
                                                {{2}, {2}, {2}},
                                                {{0}, {3}, {1}},
                                                {{0, 4}, {2, 4}, {1, 4}},
                                                {{1, 2}, {2, 2}, {2, 3}},
                                                {{2, 0}, {3, 0}, {2, 0}},
                                                {{2, 0}, {2, 0}, {2, 0}}};
    const std::string layouts = "ddrrlld";
    for (size_t index = 0; index < cases.size(); ++index) {
      const Column column = cut(cases[index]);
      QCOMPARE(column.is_dense() ? 'd' : column.is_ragged() ? 'r' : 'l', layouts[index]);
      const Column rest = column.slice(1, 2);
      int64_t next = cases[index][0].count();
      for (int64_t row = 0; row < 2; ++row) {
        QVERIFY(rest.row(row).shape() == cases[index][row + 1]);
        for (const int64_t value : rest.row(row).values<int64_t>()) QCOMPARE(value, next++);
      }
    }
  }

  void a_tensor_keeps_what_its_values_refer_to_and_nothing_else() {
    const auto ledger = std::make_shared<MemoryLedger>(1);
    const WorkScope scope({.memory = {ledger.get()}});
    const Tensor copy = Tensor::empty(DType::Bytes, {2});
    {
      const Tensor all = Tensor::of<Bytes>(
          {3}, {Bytes("twelve bytes"), Bytes(std::string(100, 'a')), Bytes(std::string(5000, 'b'))});
      copy_values(all.rows(0, 2), copy);
    }
    QCOMPARE(ledger->total_bytes(), 2 * 16 + 100);
    QCOMPARE(copy.contents_bytes(), 100U);
    QVERIFY(copy.values<BytesView>()[0].view() == "twelve bytes");
    QVERIFY(copy.values<BytesView>()[1].view() == std::string(100, 'a'));
  }

  void an_arena_wastes_little() {
    const auto ledger = std::make_shared<MemoryLedger>(1);
    const WorkScope scope({.memory = {ledger.get()}});
    BytesArena arena;
    std::vector<BytesView> values;
    values.reserve(2000);
    for (int size = 0; size < 2000; ++size)
      values.push_back(arena.copy(std::string(size, static_cast<char>(size))));
    for (int size = 0; size < 2000; ++size)
      QVERIFY(values[size].view() == std::string(size, static_cast<char>(size)));
    QVERIFY(ledger->total_bytes() < 2'400'000);
  }
};

HEADRACE_SUITE(ColumnTest);
#include "column_test.moc"
