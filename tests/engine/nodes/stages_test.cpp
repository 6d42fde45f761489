#include <numeric>
#include <set>

#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

std::string range(int64_t stop) { return fmt::format(" a: {{type: range, stop: {}}}\n", stop); }

Numbers counting(int64_t stop) {
  Numbers numbers(stop);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

class StagesTest : public QObject {
  Q_OBJECT

 private slots:
  void batch_keeps_or_drops_the_remainder() {
    const Trial kept(range(5) + " b: {type: batch, input: a, batch_size: 2}");
    QCOMPARE(kept.elements.size(), 3U);
    QCOMPARE(kept.numbers(), counting(5));
    QCOMPARE(to_string(*kept.elements[0].signature), "value: int64[?]");
    const Trial dropped(range(5) + " b: {type: batch, input: a, batch_size: 2, drop_remainder: true}");
    QCOMPARE(dropped.numbers(), counting(4));
    QCOMPARE(to_string(*dropped.elements[0].signature), "value: int64[2]");
  }

  void batch_names_shapes_that_do_not_stack() {
    const Trial trial(
        " a: {type: values, fields: {x: [[1], [2], [3], [4, 5]]}}\n b: {type: batch, input: a, batch_size: "
        "2}");
    QCOMPARE(trial.numbers("x"), (Numbers{1, 2}));
    VERIFY_CONTAINS(trial.error,
                    "p.yaml:4:2: b: cannot stack x: element 0 is int64[1], element 1 is int64[2] (a row 3)");
  }

  void padded_batch_fills_every_axis_with_each_fields_value() {
    const std::string ragged =
        " a: {type: values, fields: {m: [[[1, 2]], [[3], [4]]], t: [[a], [b, c]], n: [7, 8]}}\n";
    const Trial by_field(ragged +
                         " b: {type: padded_batch, input: a, batch_size: 2, pad_value: {m: -1, t: PAD}}");
    QCOMPARE(by_field.numbers("m"), (Numbers{1, 2, -1, -1, 3, -1, 4, -1}));
    QCOMPARE(by_field.texts("t"), (std::vector<std::string>{"a", "PAD", "b", "c"}));
    QCOMPARE(Trial(ragged + " b: {type: padded_batch, input: a, batch_size: 2, pad_value: 9}").texts("t")[1],
             "");
    VERIFY_CONTAINS(Trial(ragged + " b: {type: padded_batch, input: a, batch_size: 2, pad_value: 0.5}").error,
                    "m is int64, which cannot hold 0.5");
    VERIFY_CONTAINS(
        Trial(ragged + " b: {type: padded_batch, input: a, batch_size: 2, pad_value: {mm: 1}}").error,
        "no field mm");
    VERIFY_CONTAINS(Trial(" a: {type: values, fields: {x: [[0.5], [1.5, 2.5]]}}\n b: {type: padded_batch, "
                          "input: a, batch_size: 2, pad_value: {x: 1e39}}")
                        .error,
                    "x is float32, which cannot hold 1e39");
  }

  void buckets_go_out_when_full_and_then_shortest_first() {
    const auto run = [](const std::string& parameters) {
      return Trial(
          " a: {type: values, fields: {x: [[1, 1, 1], [2], [3, 3], [4], [5], [6, 6, 6, 6]]}}\n b: {type: "
          "bucket_by_length, input: a, field: x, " +
          parameters + "}");
    };
    QCOMPARE(run("boundaries: [2, 4], batch_sizes: [2, 2, 2]").numbers("x"),
             (Numbers{1, 1, 1, 3, 3, 0, 2, 4, 5, 6, 6, 6, 6}));
    QCOMPARE(run("boundaries: [2, 4], batch_sizes: [2, 2, 2], drop_remainder: true").elements.size(), 2U);
    VERIFY_CONTAINS(run("boundaries: [2, 4], batch_sizes: [2, 2]").error, "make 3 buckets");
    VERIFY_CONTAINS(run("boundaries: [4, 2], batch_sizes: [2, 2, 2]").error, "larger than the one before");
  }

  void padding_counts_against_the_budget() {
    const Trial trial(range(100) +
                          " b: {type: map, input: a, fn: 'lambda x: arange(100000 if x == 0 else 1)'}\n c: "
                          "{type: padded_batch, input: b, batch_size: 100}",
                      {.run = {.memory_budget = 16 << 20}});
    VERIFY_CONTAINS(trial.error, "c: one padded batch does not fit");
  }

  void slow_opening_does_not_open_more_branches_than_the_budget_allows() {
    const Trial trial(range(60) +
                          " b: {type: simulated, count: 1, open_ms: 20, read_ms: 0, bytes: 4000000}\n c: "
                          "{type: interleave, input: a, each: b, cycle_length: 2}",
                      {.run = {.memory_budget = 32 << 20}});
    QCOMPARE(trial.elements.size(), 60U);
    QCOMPARE(trial.node("c").tuned.at("num_parallel_calls"), 4);
  }

  void unbatch_undoes_batch() {
    QCOMPARE(Trial(range(11) + " b: {type: batch, input: a, batch_size: 4}\n c: {type: unbatch, input: b}")
                 .digests(),
             Trial(range(11)).digests());
    VERIFY_CONTAINS(Trial(range(3) + " c: {type: unbatch, input: a}").error, "no first axis");
    const Trial uneven(
        " a: {type: values, fields: {x: [[1], [2, 3]], y: [[1], [2]]}}\n c: {type: unbatch, input: a}");
    QCOMPARE(uneven.numbers("x"), Numbers{1});
    VERIFY_CONTAINS(uneven.error, "a row 1: the fields differ in length");
  }

  void a_map_writes_straight_into_the_batch() {
    const Scratch scratch;
    for (int index = 0; index < 16; ++index)
      scratch.write(fmt::format("p/{:02}.bmp", index), grey_bmp(9, 7, static_cast<char>(index)));
    const Trial trial(
        " a: {type: image_folder, path: p}\n"
        " b: {type: map, input: a, num_parallel_calls: 1, fn: 'lambda image: {\"x\": "
        "resize(decode_image(image), [600, 600])}'}\n"
        " c: {type: batch, input: b, batch_size: 16}",
        {.folder = scratch.path()});
    constexpr int64_t kImageBytes = 600 * 600 * 3;
    QCOMPARE(trial.elements.at(0).columns[0].dense().values<uint8_t>()[15 * kImageBytes], 15);
    QVERIFY(trial.report.peak_bytes < 20 * kImageBytes);  // a copy would need 32
  }

  void repeat_and_take() {
    QCOMPARE(Trial(range(2) + " b: {type: repeat, input: a}\n c: {type: take, input: b, count: 5}").numbers(),
             (Numbers{0, 1, 0, 1, 0}));
    QCOMPARE(Trial(range(2) + " b: {type: repeat, input: a, count: 0}").numbers(), Numbers{});
    QCOMPARE(Trial(range(0) + " b: {type: repeat, input: a}").numbers(), Numbers{});
  }

  void zip_warns_once_when_it_cuts_an_input_short() {
    const Trial known(range(2) +
                      " b: {type: range, stop: 9, start: 5, field: other}\n c: {type: zip, inputs: [a, b]}");
    QCOMPARE(known.numbers("other"), (Numbers{5, 6}));
    QCOMPARE(known.log,
             "p.yaml:5:25: c: warning: b has 4 elements, but a ends after 2, so the rest are dropped.\n");
    const Trial found(range(3) +
                          " b: {type: map, input: a, on_error: skip, fn: 'lambda x: {\"y\": 6 // x}'}\n c: "
                          "{type: zip, inputs: [a, b]}",
                      {.run = {.epochs = 2}});
    QCOMPARE(found.log, "c: warning: b ends before a, and the rest of that is dropped.\n");
  }

  void interleave_takes_blocks_in_turn() {
    for (const char* calls : {"1", "2", "auto"}) {
      const Trial trial(
          fmt::format(" a: {{type: values, fields: {{lo: [10, 20, 30, 40], hi: [13, 20, 35, 41]}}}}\n"
                      " b: {{type: range, start: '${{item.lo}}', stop: '${{item.hi}}'}}\n"
                      " c: {{type: interleave, input: a, each: b, cycle_length: 2, block_length: 2, "
                      "num_parallel_calls: {}}}",
                      calls));
      QCOMPARE(trial.numbers(), (Numbers{10, 11, 12, 30, 31, 40, 32, 33, 34}));
    }
  }

  void without_order_a_slow_branch_is_passed_over() {
    const Trial trial(
        " a: {type: values, fields: {ms: [3600000, 0]}}\n"
        " b: {type: simulated, count: 3, open_ms: '${item.ms}', read_ms: 5}\n"
        " c: {type: interleave, input: a, each: b, deterministic: false}",
        {.run = {.limit = 3}});
    QCOMPARE(trial.numbers(), counting(3));
  }

  void shuffle_permutes_within_its_buffer() {
    const Numbers order = Trial(range(500) + " b: {type: shuffle, input: a, buffer_size: 10}").numbers();
    QVERIFY(order != counting(500));
    QCOMPARE(std::set(order.begin(), order.end()).size(), 500U);
    for (int64_t place = 0; place < 500; ++place) QVERIFY(order[place] < place + 10);
  }

  void shuffling_positions_and_elements_gives_one_order() {
    for (const char* size : {"1", "7", "300", "all"}) {
      const std::string shuffle = fmt::format(" c: {{type: shuffle, input: b, buffer_size: {}}}", size);
      QCOMPARE(Trial(range(2000) + " b: {type: take, input: a, count: 2000}\n" + shuffle).numbers(),
               Trial(" b: {type: range, stop: 2000}\n" + shuffle).numbers());
    }
  }

  void an_empty_pass_does_not_end_a_counted_repeat() {
    const Trial trial(range(1) +
                      " b: {type: map, input: a, on_error: skip, fn: 'lambda x: 1 // random_int(0, 2)'}\n c: "
                      "{type: repeat, input: b, count: 60}");
    QCOMPARE(trial.report.elements + trial.node("b").skipped, 60);
  }

  void an_item_keeps_its_type() {
    const Trial trial(
        " a: {type: values, fields: {x: [2.0, .inf]}}\n b: {type: values, fields: {y: ['${item.x}']}}\n c: "
        "{type: interleave, input: a, each: b}");
    for (size_t index : {0, 1}) QCOMPARE(to_string(*trial.elements.at(index).signature), "y: float32");
  }

  void what_lies_past_the_end_of_a_zip_cannot_fail_it() {
    const Trial trial(
        range(0) +
        " b: {type: values, fields: {p: [gone]}}\n c: {type: list_files, pattern: '${item.p}'}\n"
        " d: {type: interleave, input: b, each: c}\n e: {type: zip, inputs: [a, d]}");
    QCOMPARE(trial.error, "");
    VERIFY_CONTAINS(trial.log, "a ends before d");
  }

  void reading_branches_early_does_not_break_the_budget() {
    const Trial trial(range(6) +
                          " b: {type: simulated, count: 40, open_ms: 0, read_ms: 0, bytes: 10000}\n c: "
                          "{type: shuffle, input: b, buffer_size: all}\n"
                          " d: {type: interleave, input: a, each: c, cycle_length: 2}",
                      {.run = {.memory_budget = 1 << 20}});
    QCOMPARE(trial.error, "");
    QCOMPARE(trial.elements.size(), 240U);
  }

  // Pearson's test over all 120 orders of five: 186 is passed by chance once in 10,000 times.
  void shuffle_is_a_uniform_permutation() {
    constexpr int kPasses = 6000;
    for (const char* input : {"a", "streamed"}) {
      const Trial trial(range(5) + fmt::format(" streamed: {{type: filter, input: a, fn: 'lambda x: x >= "
                                               "0'}}\n b: {{type: shuffle, input: {}, buffer_size: all}}\n"
                                               " c: {{type: repeat, input: b, count: {}}}\noutput: c",
                                               input, kPasses));
      const Numbers all = trial.numbers();
      std::map<Numbers, int> orders;
      for (auto first = all.begin(); first != all.end(); first += 5) ++orders[Numbers(first, first + 5)];
      QCOMPARE(orders.size(), 120U);
      double chi_squared = 0;
      for (const auto& [order, count] : orders) {
        QVERIFY(std::is_permutation(order.begin(), order.end(), counting(5).begin()));
        chi_squared += std::pow(count - kPasses / 120.0, 2) / (kPasses / 120.0);
      }
      QVERIFY2(chi_squared < 186, std::to_string(chi_squared).c_str());
    }
  }

  // Users rely on a seed giving the same order in later releases.
  void shuffle_order_is_fixed_by_the_seed() {
    const std::string nodes =
        range(8) + " b: {type: shuffle, input: a, buffer_size: all, reshuffle_each_epoch: false}";
    QCOMPARE(Trial(nodes, {.run = {.epochs = 2, .seed = 1}}).numbers(),
             (Numbers{6, 4, 2, 1, 5, 7, 0, 3, 6, 4, 2, 1, 5, 7, 0, 3}));
    QVERIFY(Trial(nodes, {.run = {.seed = 1}}).numbers() != Trial(nodes, {.run = {.seed = 2}}).numbers());
  }

  void a_streaming_shuffle_holds_little_more_than_its_buffer() {
    const Trial trial(
        " a: {type: range, stop: 60000}\n"
        " b: {type: map, input: a, num_parallel_calls: 1, fn: 'lambda x: arange(128) + x'}\n"
        " c: {type: shuffle, input: b, buffer_size: 10000}\n"
        " d: {type: map, input: c, num_parallel_calls: 1, fn: 'lambda x: sum(x)'}");
    QCOMPARE(trial.elements.size(), 60000U);
    QVERIFY(trial.node("c").peak_bytes < 4 * 10000 * 1024);
  }

  void cache_counts_only_after_a_complete_pass() {
    const std::string cached = range(4) + " b: {type: cache, input: a}\n";
    const Trial whole(cached, {.run = {.epochs = 3}});
    QCOMPARE(whole.node("a").elements, 4);
    QCOMPARE(whole.node("b").elements, 12);
    QCOMPARE(
        Trial(cached + " c: {type: take, input: b, count: 2}", {.run = {.epochs = 3}}).node("a").elements, 6);
  }

  void caches_under_a_zip_all_complete() {
    const Trial trial(range(4) +
                          " b: {type: cache, input: a}\n c: {type: range, stop: 4, field: other}\n d: {type: "
                          "cache, input: c}\n"
                          " e: {type: zip, inputs: [b, d]}",
                      {.run = {.epochs = 3}});
    QCOMPARE(trial.node("c").elements, 4);
  }

  void each_item_keeps_its_own_cache_through_a_reshuffle() {
    const Trial trial(
        range(5) +
            " b: {type: shuffle, input: a, buffer_size: all}\n c: {type: range, stop: '${item.value}'}\n"
            " d: {type: cache, input: c}\n e: {type: interleave, input: b, each: d}",
        {.run = {.epochs = 3}});
    QCOMPARE(trial.elements.size(), 30U);
    QCOMPARE(trial.node("c").elements, 10);
  }

  void what_cannot_fit_the_budget_fails_by_name() {
    const std::string source = " a: {type: simulated, count: 100, open_ms: 0, read_ms: 0, bytes: 100000}\n";
    const TrialOptions tight{.run = {.memory_budget = 1 << 20}};
    VERIFY_CONTAINS(Trial(source + " b: {type: cache, input: a}", tight).error,
                    "b: the cache does not fit in the memory budget of 1 MiB");
    VERIFY_CONTAINS(Trial(source + " b: {type: shuffle, input: a, buffer_size: 50}", tight).error,
                    "b: the shuffle buffer does not fit");
    VERIFY_CONTAINS(Trial(source + " b: {type: batch, input: a, batch_size: 50}", tight).error,
                    "b: one batch does not fit");
    const std::string tiny = " a: {type: simulated, count: 5000, open_ms: 0, read_ms: 0}\n";
    VERIFY_CONTAINS(Trial(tiny + " b: {type: shuffle, input: a, buffer_size: all}", tight).error,
                    "does not fit");
    QCOMPARE(Trial(tiny + " b: {type: cache, input: a}", tight).numbers(),
             counting(5000));  // which packs them
    VERIFY_CONTAINS(Trial(range(INT64_MAX - 1) + " b: {type: shuffle, input: a, buffer_size: all}").error,
                    "does not fit");
    QCOMPARE(Trial(source + " b: {type: prefetch, input: a, buffer_size: 50}", tight).numbers(),
             counting(100));
  }

  void a_bypassed_stage_passes_its_input_on() {
    QCOMPARE(Trial(range(3) + " b: {type: map, input: a, bypass: true, fn: 'not even valid'}").numbers(),
             counting(3));
  }

  void three_thousand_nodes_run() {
    std::string nodes = " n0: {type: range, stop: 3}\n";
    for (int index = 1; index < 3000; ++index)
      nodes += fmt::format(" n{}: {{type: take, input: n{}, count: 9}}\n", index, index - 1);
    QCOMPARE(Trial(nodes).numbers(), counting(3));
  }
};

HEADRACE_SUITE(StagesTest);
#include "stages_test.moc"
