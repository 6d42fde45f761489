#include <headrace/loader.h>

#include "tests/support/scratch.h"
#include "tests/support/suite.h"

using headrace::testing::Scratch;
using headrace::v1::Batch;
using headrace::v1::Loader;

namespace {

const char* const kPipeline =
    "headrace: 1\nvariables: {n: 1}\nnodes:\n  a: {type: range, start: -4, stop: '${n}'}\n"
    "  b: {type: map, input: a, fn: \"lambda x: {'q': 12 // x, 's': f'{x}', 'r': random_uniform()}\"}\n"
    "  c: {type: batch, input: b, batch_size: 3}\n";

template <typename Action>
std::string thrown_by(Action action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return {};
}

}  // namespace

class LoaderTest : public QObject {
  Q_OBJECT

 private slots:
  void batches_come_by_epoch_and_outlive_the_loader() {
    const Scratch scratch;
    Batch first;
    {
      Loader loader(scratch.write("p.yaml", kPipeline), {.set = {{"n", "0"}}});
      first = loader.next().value_or(Batch());
      QCOMPARE(loader.next().value_or(Batch()).at("q").shape, std::vector<int64_t>{1});
      QVERIFY(!loader.next());
      for (const int epoch : {1, 0}) {
        loader.begin_epoch(epoch);
        QCOMPARE(*loader.next().value_or(Batch()).at("r").data<float>() == *first.at("r").data<float>(),
                 epoch == 0);
      }
    }
    QCOMPARE(first.at("q").dtype, "int64");
    QCOMPARE(first.at("q").data<int64_t>()[2], -6);
    QCOMPARE(first.at("s").texts, (std::vector<std::string>{"-4", "-3", "-2"}));
  }

  void errors_name_their_place() {
    const Scratch scratch;
    const std::string file = scratch.write("p.yaml", kPipeline);
    VERIFY_CONTAINS(thrown_by([&] { const Loader loader(scratch.path("absent.yaml")); }), "absent.yaml");
    VERIFY_CONTAINS(thrown_by([&] { const Loader loader(file, {.set = {{"n", "many"}}}); }), "p.yaml:4");
    Loader loader(file);
    QVERIFY(loader.next());
    VERIFY_CONTAINS(thrown_by([&] { loader.next(); }), "p.yaml:5");
  }
};

HEADRACE_SUITE(LoaderTest);
#include "loader_test.moc"
