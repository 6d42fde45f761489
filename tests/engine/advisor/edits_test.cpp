#include <random>

#include "tests/engine/advisor/study.h"
#include "tests/support/suite.h"

namespace headrace::testing {
namespace {

using advisor::Proposal;

constexpr const char* kPairs =
    " a: {type: values, fields: {x: [[1, 2], [3, 4], [5, 6], [7, 8], [9, 0]], y: [[4, 4], [3, 3], [2, 2], "
    "[1, 1], [0, 5]]}}\n";

std::string map_over_pairs(const QString& function, const std::string& more = {}) {
  return kPairs +
         (" s: {type: shuffle, input: a, buffer_size: 3}\n m:\n  type: map\n  input: s\n" + more +
          "  fn: |\n   ") +
         QString(function).replace("\n", "\n   ").toStdString() +
         "\n t: {type: consumer, input: m, epochs: 2}\n";
}

// Each stage has `input: @`, for the node before it.
std::string random_pipeline(std::mt19937& random) {
  static const std::vector<std::string> kStages{
      "type: map, num_parallel_calls: 1, fn: 'lambda x: x * 2 + 1'",
      "type: map, fn: 'lambda x: abs(x) + random_int(0, 100)'",
      "type: map, fn: 'lambda y, x: y + x[0]'",
      "type: map, fn: 'lambda x: concatenate([abs(x), x])'",
      "type: map, fn: 'lambda x: concatenate([x, x + random_int(0, 9)])'",
      "type: map, on_error: skip, fn: 'lambda x, y: abs(x + 6 // (y[0] % 3))'",
      "type: map, on_error: skip, fn: 'lambda x, y: abs(x + 6 // (y[1] % 2)) + random_int(0, 9)'",
      "type: filter, fn: 'lambda y: y[0] % 4 != 1'",
      "type: filter, fn: 'lambda y: random_uniform() < 0.8'",
      "type: shuffle, buffer_size: 3",
      "type: shuffle, buffer_size: all, reshuffle_each_epoch: false",
      "type: shuffle, buffer_size: 2, bypass: true",
      "type: sample, balance: y",
      "type: sample, balance: x, count: 7",
      "type: repeat, count: 2",
      "type: take, count: 4",
      "type: prefetch",
      "type: cache, accept: [frozen-randomness]"};
  std::string nodes = kPairs;
  std::string last = "a";
  for (int stage = 0, count = 2 + static_cast<int>(random() % 4); stage < count; ++stage) {
    nodes += fmt::format(" n{}: {{input: {}, {}}}\n", stage, last, kStages[random() % kStages.size()]);
    last = fmt::format("n{}", stage);
  }
  if (const auto ending = random() % 4; ending == 0) {
    nodes += fmt::format(
        " r: {{type: range, stop: 3}}\n rs: {{type: shuffle, input: r, buffer_size: all}}\n"
        " i: {{type: interleave, input: rs, each: {}, cycle_length: {}, num_parallel_calls: 1}}\n",
        last, 1 + random() % 2);
    last = "i";
  } else if (ending == 1) {
    nodes += fmt::format(" c: {{type: concatenate, inputs: [{0}, n0]}}\n", last);
    last = "c";
  }
  return nodes + fmt::format(" t: {{type: consumer, input: {}, epochs: 2}}\n", last);
}

}  // namespace

class EditsTest : public QObject {
  Q_OBJECT

 private slots:
  void nothing_comes_between_files_and_the_shard_that_deals_them() {
    const Scratch data;
    for (int file = 0; file < 4; ++file)
      data.write(fmt::format("{}.txt", file), fmt::format("{0}a\n{0}b\n{0}c\n", file));
    Study study(fmt::format(
        " a: {{type: text_lines, path: '{}'}}\n s: {{type: shard, input: a, count: 2, index: 0, by: files}}\n"
        " t: {{type: consumer, input: s, epochs: 2}}\n",
        data.path("*.txt").string()));
    const std::vector<Proposal> proposals = study.proposals();
    QVERIFY(!proposals.empty());
    for (const Proposal& proposal : proposals)
      QVERIFY2(study.digests(proposal.draft.document()) == study.digests(study.document),
               proposal.summary.c_str());
  }

  void unmarked_edits_keep_the_elements() {
    std::mt19937 random(6);  // NOLINT(bugprone-random-generator-seed)
    std::set<std::string> kinds;
    for (int round = 0; round < 60; ++round) {
      Study study(random_pipeline(random));
      const auto expected = study.digests(study.document);
      std::vector<Proposal> proposals = study.proposals();
      for (int depth = 0; depth < 2; ++depth) {
        std::erase_if(proposals, [](const Proposal& proposal) { return !proposal.changes.empty(); });
        for (const Proposal& proposal : proposals) {
          const Document edited = proposal.draft.document();
          QVERIFY2(study.digests(edited) == expected, (proposal.summary + '\n' + edited.to_text()).c_str());
          kinds.insert(proposal.kind);
        }
        if (!proposals.empty())
          proposals = advisor::propose(proposals[random() % proposals.size()].draft, study.opportunities());
      }
    }
    QCOMPARE(kinds, (std::set<std::string>{"cache", "filter_earlier", "map_later", "parallel_interleave",
                                           "parallel_map", "prefetch", "split"}));
  }

  void edits_that_change_the_elements_are_marked_data() {
    QTest::addColumn<QString>("stages");
    QTest::addColumn<QString>("kind");
    QTest::addColumn<QString>("changes");
    QTest::newRow("a filter passes a random map")
        << " b: {type: map, input: a, fn: 'lambda x: x + random_int(0, 99)'}\n c: {type: filter, input: b, "
           "fn: 'lambda y: y[0] != 3'}"
        << "filter_earlier"
        << "draws";
    QTest::newRow("a filter passes a shuffle") << " b: {type: shuffle, input: a, buffer_size: all}\n c: "
                                                  "{type: filter, input: b, fn: 'lambda y: y[0] != 3'}"
                                               << "filter_earlier"
                                               << "order";
    QTest::newRow("a random map passes a shuffle")
        << " b: {type: map, input: a, fn: 'lambda x: random_uniform(shape=[99]) + x[0]'}\n c: {type: "
           "shuffle, input: b, buffer_size: all}"
        << "map_later"
        << "draws";
    QTest::newRow("a longer cycle")
        << " b: {type: range, stop: 4}\n c: {type: interleave, input: b, each: a, cycle_length: 2}"
        << "parallel_interleave"
        << "order";
  }
  void edits_that_change_the_elements_are_marked() {
    QFETCH(QString, stages);
    QFETCH(QString, kind);
    QFETCH(QString, changes);
    Study study(kPairs + stages.toStdString(), {.epochs = 4});
    const auto proposals = study.proposals(kind.toStdString());
    QCOMPARE(proposals.size(), 1U);
    VERIFY_CONTAINS(proposals[0].changes, changes.toStdString());
    QVERIFY(study.digests(proposals[0].draft.document()) != study.digests(study.document));
  }

  void moves_that_meet_new_elements_are_marked() {
    for (const char* stages : {" b: {type: map, input: a, on_error: skip, fn: 'lambda x: 6 // x[1]'}\n"
                               " c: {type: filter, input: b, fn: 'lambda y: 6 // y[0] > 1'}",
                               " b: {type: shuffle, input: a, buffer_size: all}\n c: {type: map, input: b, "
                               "fn: 'lambda x: x + 1'}\n"
                               " d: {type: take, input: c, count: 2}"}) {
      Study study(kPairs + std::string(stages));
      std::vector<Proposal> moves = study.proposals();
      std::erase_if(moves, [](const Proposal& proposal) { return !proposal.summary.starts_with("Move c"); });
      QCOMPARE(moves.size(), 1U);
      VERIFY_CONTAINS(moves[0].changes, "may fail");
    }
  }

  void a_filter_does_not_move_to_where_a_field_replaces_its_default() {
    Study study(kPairs + std::string(" b: {type: map, input: a, fn: \"lambda x, y: {'x': x, 'z': y}\"}\n"
                                     " c: {type: filter, input: b, fn: 'lambda x, y=0: sum(x + y) < 8'}"));
    QVERIFY(study.proposals("filter_earlier").empty());
  }

  void no_cache_follows_a_shuffle_or_a_draw() {
    for (const char* stage : {"type: shuffle, buffer_size: 2, reshuffle_each_epoch: false",
                              "type: map, fn: 'lambda x: x + random_int(0, 9)'"}) {
      Study study(kPairs +
                  fmt::format(" b: {{input: a, {}}}\n c: {{type: batch, input: b, batch_size: 2}}", stage));
      const auto caches = study.proposals("cache");
      QCOMPARE(caches.size(), 1U);
      QCOMPARE(caches[0].node, "a");
    }
  }

  void functions_are_split_only_where_it_is_exact_data() {
    QTest::addColumn<QString>("function");
    QTest::addColumn<int>("ways");
    QTest::newRow("lambda") << "lambda x: sqrt(abs(x)) + random_uniform()" << 2;
    QTest::newRow("effect") << "def f(x):\n sleep(0)\n return x + random_uniform()" << 1;
    QTest::newRow("renamed") << "def f(x):\n # é\n z = x * x\n return z + random_uniform()" << 1;
    QTest::newRow("two values") << "def f(x, y):\n z = x * y\n return z + x * random_uniform()" << 1;
    QTest::newRow("dict")
        << "def f(x, y):\n x = x * 2; y = y + 1\n return {'a': x + random_uniform(), 'b': y}" << 0;
    QTest::newRow("rest") << "def f(x, **r):\n z = x * 2\n return {'a': z + x * random_uniform(), **r}" << 1;
    QTest::newRow("a local hides a field")
        << "def f(x, **r):\n y = x * 2\n return {'a': y + x * random_uniform(), **r}" << 0;
    QTest::newRow("constant") << "def f(x):\n k = 3\n z = uint8(x)\n return z * k + uint8(random_int(0, 9))"
                              << 1;
    QTest::newRow("constant, then data")
        << "def f(x):\n k = 0\n for v in x:\n  k = k + v\n return k + random_int(0, 99)" << 1;
    QTest::newRow("closure")
        << "def f(x, y):\n def g():\n  return x\n z = x * 5\n return z + g() + random_int(0, 99)" << 2;
    QTest::newRow("unused draw")
        << "def f(x):\n u = random_uniform()\n z = x * x\n return z + random_uniform()" << 0;
    QTest::newRow("one branch only") << "lambda x: abs(6 // x[1]) + random_int(0, 9) if x[1] > 0 else 0" << 0;
    QTest::newRow("early return")
        << "def f(x):\n if x[1] == 0:\n  return x\n z = 6 // x\n return z + random_int(0, 9)" << 0;
  }
  void functions_are_split_only_where_it_is_exact() {
    QFETCH(QString, function);
    QFETCH(int, ways);
    Study study(map_over_pairs(function));
    const auto splits = study.proposals("split");
    for (const Proposal& split : splits) {
      const Document edited = split.draft.document();
      QVERIFY2(split.changes.empty() && study.digests(edited) == study.digests(study.document),
               edited.to_text().c_str());
    }
    QCOMPARE(std::ssize(splits), ways);
  }

  void a_draft_decode_stays_with_its_resize() {
    for (const bool draft : {false, true}) {
      Study study(fmt::format(" a: {{type: image_folder, path: .}}\n b: {{type: map, input: a, fn: 'lambda "
                              "image: random_resized_crop(decode_image(image, draft={}), 4)'}}",
                              draft ? "True" : "False"),
                  {.epochs = 2});
      study.folder.write("one.bmp", grey_bmp(16, 16, 9));
      QCOMPARE(study.proposals("split").size(), draft ? 0U : 1U);
    }
  }

  void decoding_on_a_gpu_needs_one_and_is_marked() {
    Study study(
        " a: {type: image_folder, path: .}\n b: {type: map, input: a, fn: 'lambda image: "
        "decode_image(image)'}");
    study.folder.write("one.bmp", grey_bmp(4, 4, 9));
    study.opportunities().could_use_gpu.clear();
    QVERIFY(study.proposals("gpu_decode").empty());
    study.opportunities().could_use_gpu = {1};
    const Proposal proposal = study.proposals("gpu_decode").at(0);
    VERIFY_CONTAINS(proposal.draft.document().to_text(), "device: cuda");
    QVERIFY(!proposal.changes.empty() && !proposal.assumes.empty());
  }

  void files_are_interleaved_in_order_and_with_the_types_of_all_data() {
    QTest::addColumn<QString>("source");
    QTest::addColumn<QString>("first");
    QTest::addColumn<QString>("second");
    QTest::newRow("lines") << "text_lines"
                           << "a\nb\nc\n"
                           << "d\n";
    QTest::newRow("csv") << "csv"
                         << "n,t\n1,2\n3,4\n"
                         << "n,t\n0.5,x\n";
    QTest::newRow("jsonl") << "jsonl"
                           << "{\"n\": 1, \"v\": [1]}\n{\"n\": 2, \"v\": [2]}\n"
                           << "{\"v\": [3, 4], \"n\": 0.5}\n";
  }
  void files_are_interleaved_in_order_and_with_the_types_of_all() {
    QFETCH(QString, source);
    QFETCH(QString, first);
    QFETCH(QString, second);
    Study study(" a: {type: " + source.toStdString() + ", path: '*.data'}\n t: {type: consumer, input: a}");
    for (int file = 0; file < 5; ++file)
      study.folder.write(fmt::format("{}.data", file), (file == 3 ? second : first).toStdString());
    const auto expected = study.digests(study.document);
    const auto proposals = study.proposals("parallel_interleave");
    QVERIFY(proposals.front().changes.empty() && !proposals.back().changes.empty());
    for (const Proposal& proposal : proposals) {
      const auto found = study.digests(proposal.draft.document());
      QVERIFY(std::is_permutation(found.begin(), found.end(), expected.begin(), expected.end()));
      QCOMPARE(found == expected, proposal.changes.empty());
    }
    for (const Proposal& next : advisor::propose(proposals.front().draft, study.opportunities())) {
      QVERIFY2(next.kind != "parallel_interleave", next.summary.c_str());
      for (const Proposal& again : advisor::propose(next.draft, study.opportunities()))
        QVERIFY2(again.kind != "parallel_interleave", again.summary.c_str());
    }
  }

  void comments_and_order_are_kept() {
    Study study(
        " # the data\n a: {type: range, stop: 4}  # four\n m:\n  type: map\n  input: a\n  fn: |\n   def "
        "f(value):\n"
        "     # slow\n     v = sqrt(value)  # root\n     # random\n     return v + random_uniform()\n"
        " # the model\n t: {type: consumer, input: m, epochs: 2}\n");
    const std::string text = study.proposals("split").at(0).draft.document().to_text();
    size_t place = 0;
    for (const char* part : {"# the data", "# four", "m_once:", "# slow", "# root",
                             "kept:", " m:", "# random", "# the model\n t:"}) {
      place = text.find(part, place);
      QVERIFY2(place != std::string::npos, (part + ('\n' + text)).c_str());
    }
  }
};

}  // namespace headrace::testing

HEADRACE_SUITE(headrace::testing::EditsTest);
#include "edits_test.moc"
