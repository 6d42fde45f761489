#include <set>

#include "tests/support/scratch.h"
#include "tests/support/suite.h"
#include "tests/support/trial.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

std::string range(int64_t stop) { return fmt::format(" a: {{type: range, stop: {}}}\n", stop); }

// The same numbers from a stream that can only be read in order.
std::string streamed(int64_t stop) {
  return fmt::format(" z: {{type: range, stop: {}}}\n a: {{type: prefetch, input: z}}\n", stop);
}

// A launcher's variables, while in scope.
class Launch {
 public:
  Launch(std::initializer_list<std::pair<const char* const, const char*>> variables) : variables_(variables) {
    for (const auto& [name, value] : variables_) qputenv(name, value);
  }
  ~Launch() {
    for (const auto& [name, value] : variables_) qunsetenv(name);
  }

 private:
  std::map<const char*, const char*> variables_;
};

}  // namespace

// The stages that choose among elements, or join streams.
class SelectingTest : public QObject {
  Q_OBJECT

 private slots:
  void filter_keeps_whole_elements_and_wants_one_bool() {
    const auto run = [](const std::string& function, const std::string& more = {}) {
      return Trial(
          " a: {type: values, fields: {x: [0, 1, 2, 3], y: [[1], [], [2, 3], [4]]}}\n b: {type: filter, "
          "input: a, " +
          more + "fn: '" + function + "'}");
    };
    QCOMPARE(run("lambda x: x != 2").numbers("y"), (Numbers{1, 4}));
    QCOMPARE(run("lambda y: len(y) > 0").numbers("x"), (Numbers{0, 2, 3}));
    VERIFY_CONTAINS(run("lambda x: x % 2").error, "Compare it");
    VERIFY_CONTAINS(run("lambda y: y > 2").error, "any() or all()");
    VERIFY_CONTAINS(run("lambda y: y[0] > 1").error, "a row 1");
    const Trial skipping = run("lambda y: y[0] > 1", "on_error: skip, ");
    QCOMPARE(skipping.numbers("x"), (Numbers{2, 3}));
    QCOMPARE(skipping.node("b").skipped, 1);
  }

  void skip_does_not_make_what_it_leaves_out_unless_a_cache_needs_it() {
    const std::string counted =
        " m: {type: map, input: a, fn: \"def f(x):\\n  count('calls')\\n  return x\"}\n";
    const Trial far(range(1'000'000'000'003) + counted + " b: {type: skip, input: m, count: 1e12}");
    QCOMPARE(far.numbers(), (Numbers{1'000'000'000'000, 1'000'000'000'001, 1'000'000'000'002}));
    QCOMPARE(far.report.counters.at("calls"), 3);
    const Trial cached(
        range(5) + counted + " c: {type: cache, input: m}\n b: {type: skip, input: c, count: 3}",
        {.run = {.epochs = 3}});
    QCOMPARE(cached.numbers(), (Numbers{3, 4, 3, 4, 3, 4}));
    QCOMPARE(cached.report.counters.at("calls"), 5);
  }

  void shard_deals_in_turn_and_evens_out_the_last_round() {
    for (const auto source : {range, streamed}) {
      for (const char* after : {"", "\n c: {type: shuffle, input: b, buffer_size: 1}"}) {
        const auto shard = [&](int64_t size, int index, const char* even) {
          return Trial(source(size) +
                       fmt::format(" b: {{type: shard, input: a, count: 3, index: {}, even: {}}}{}", index,
                                   even, after));
        };
        QCOMPARE(shard(7, 0, "off").numbers(), (Numbers{0, 3, 6}));
        QCOMPARE(shard(7, 2, "off").numbers(), (Numbers{2, 5}));
        QCOMPARE(shard(7, 0, "drop").numbers(), (Numbers{0, 3}));
        QCOMPARE(shard(6, 2, "pad").numbers(), (Numbers{2, 5}));
        QCOMPARE(shard(1, 2, "pad").numbers(), Numbers{0});
        QCOMPARE(shard(0, 2, "pad").numbers(), Numbers{});
        const Trial padded = shard(7, 2, "pad");
        QCOMPARE(padded.numbers(), (Numbers{2, 5, 1}));
        QCOMPARE(padded.report.counters.at("b.padded"), 1);
        VERIFY_CONTAINS(padded.log, "repeats one");
      }
    }
    VERIFY_CONTAINS(Trial(range(3) + " b: {type: shard, input: a, count: 2, index: 2}").error, "from 0 to 1");
  }

  void shard_asks_the_launcher() {
    const std::string sharded = range(5) + " b: {type: shard, input: a}";
    QCOMPARE(Trial(sharded).numbers(), (Numbers{0, 1, 2, 3, 4}));
    for (const auto& [index, count] : {std::pair{"RANK", "WORLD_SIZE"},
                                       {"SLURM_PROCID", "SLURM_NTASKS"},
                                       {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}}) {
      const Launch launch{{index, "1"}, {count, "2"}};
      QCOMPARE(Trial(sharded).numbers(), (Numbers{1, 3, 0}));
      VERIFY_CONTAINS(Trial(range(5)).log, "2 ranks are running, but there is no shard");
    }
    {
      const Launch four{{"RANK", "1"}, {"WORLD_SIZE", "4"}};
      VERIFY_CONTAINS(
          Trial(sharded + "\n z: {type: range, stop: 1}\n c: {type: concatenate, inputs: [b, z]}").log,
          "z: warning: 4 ranks");
      VERIFY_CONTAINS(Trial(range(9) + " b: {type: shard, input: a, count: 8}").log, "only 4 ranks");
    }
    const Launch batch_script{{"SLURM_JOB_ID", "7"}, {"SLURM_PROCID", "0"}, {"SLURM_NTASKS", "8"}};
    QCOMPARE(Trial(sharded).elements.size(), 5U);
    const Launch broken{{"WORLD_SIZE", "2"}};
    VERIFY_CONTAINS(Trial(sharded).error, "RANK must be a whole number");
  }

  void ranks_draw_alike_before_a_shard_and_differently_after() {
    const auto rank = [](int count, int index) {
      return Trial(
          range(4) +
          fmt::format(
              " b: {{type: map, input: a, fn: 'lambda x: random_int(0, 1000000000)'}}\n"
              " c: {{type: shard, input: b, count: {}, index: {}}}\n"
              " d: {{type: map, input: c, fn: 'lambda x: {{\"x\": x, \"y\": random_int(0, 1000000000)}}'}}",
              count, index));
    };
    const Numbers all = rank(1, 0).numbers("x");
    QCOMPARE(rank(2, 1).numbers("x"), (Numbers{all[1], all[3]}));
    QVERIFY(rank(2, 1).numbers("y") != rank(2, 0).numbers("y"));
  }

  void split_parts_are_disjoint_complete_and_stay_put() {
    const auto part = [](const std::string& source, const std::string& parameters, uint64_t seed = 0) {
      return Trial(source + " b: {type: split, input: a, " + parameters + "}", {.run = {.seed = seed}})
          .numbers();
    };
    const Numbers train = part(range(2000), "fractions: {train: 0.8, test: 0.2}, part: train");
    const Numbers test = part(streamed(2000), "fractions: {test: 20%, train: 80%}, part: test", 5);
    std::set all(train.begin(), train.end());
    all.insert(test.begin(), test.end());
    QCOMPARE(all.size(), 2000U);
    QCOMPARE(train.size() + test.size(), 2000U);
    QVERIFY(test.size() > 340 && test.size() < 460);
    QVERIFY(part(range(2000), "fractions: {train: 4, test: 1}, part: test, seed: 1") != test);

    const std::string shuffled =
        " z: {type: range, stop: 2000}\n a: {type: shuffle, input: z, buffer_size: all}\n";
    Numbers by_key = part(shuffled, "fractions: {train: 4, test: 1}, part: test, key: value");
    std::sort(by_key.begin(), by_key.end());
    QCOMPARE(by_key, test);
    VERIFY_CONTAINS(Trial(shuffled + " b: {type: split, input: a, fractions: {x: 1}, part: x}").error,
                    "Split before a");
    VERIFY_CONTAINS(Trial(range(1) + " b: {type: split, input: a, fractions: {x: 0.8}, part: x}").error,
                    "add up to 0.8");
    VERIFY_CONTAINS(Trial(range(1) + " b: {type: split, input: a, fractions: {train: 1}, part: trian}").error,
                    "Did you mean train?");
  }

  void a_split_by_path_does_not_depend_on_where_the_folder_is() {
    const Scratch scratch;
    for (int file = 0; file < 40; ++file) scratch.write(fmt::format("p/{}/{}.bmp", file % 2, file), "x");
    const auto names = [&](const std::string& source) {
      const Trial trial(
          " a: {" + source + "}\n b: {type: split, input: a, fractions: {x: 1, y: 1}, part: x, key: path}",
          {.folder = scratch.path()});
      std::set<std::string> found;
      for (const std::string& path : trial.texts("path"))
        found.insert(std::filesystem::path(path).filename());
      return found;
    };
    const auto part = names("type: image_folder, path: p");
    QVERIFY(part.size() > 8 && part.size() < 32);
    const std::string whole = scratch.path("p");
    for (const std::string& folder : {whole, whole + "/", std::string("./p")})
      QCOMPARE(names("type: image_folder, path: " + folder), part);
    for (const std::string& folder : {whole, std::string("p"), std::string("./p")})
      QCOMPARE(names("type: list_files, pattern: '" + folder + "/*/*.bmp'"), part);
  }

  void a_split_by_contents_fails_no_sooner_than_the_file_that_cannot_be_read() {
    const Scratch scratch;
    scratch.write("p/cat/a.bmp", "x");
    std::filesystem::resize_file(scratch.path("p/cat/a.bmp"),
                                 int64_t{1} << 36);  // sparse, and too large to read
    const Trial trial(
        " a: {type: values, fields: {image: [y], label: [0], path: [z]}}\n b: {type: image_folder, path: p}\n"
        " c: {type: concatenate, inputs: [a, b]}\n d: {type: split, input: c, fractions: {x: 1}, part: x, "
        "key: image}\n"
        " e: {type: shuffle, input: d, buffer_size: 1}",
        {.folder = scratch.path()});
    VERIFY_CONTAINS(trial.error, "too large to read");
    QCOMPARE(trial.texts("image"), std::vector<std::string>{"y"});
  }

  void leaving_elements_out_hides_one_elements_error_but_not_a_files() {
    const Scratch scratch;
    scratch.write("good", "head\nline\n");
    const std::string files =
        " a: {type: values, fields: {path: [good, gone]}}\n b: {type: text_lines, path: '${item.path}'}\n";
    for (const char* stage :
         {"skip, count: 1", "shard, count: 2, index: 1", "split, fractions: {x: 0, y: 1}, part: x"}) {
      const std::string leaving = fmt::format(" c: {{input: b, type: {}}}\n", stage);
      VERIFY_CONTAINS(
          Trial(files + leaving + " d: {type: interleave, input: a, each: c}", {.folder = scratch.path()})
              .error,
          "gone");
      const auto error_after = [&](const char* between) {
        return Trial(fmt::format("{} m: {{type: map, input: a, fn: 'lambda x: 1 // x'}}\n{}{}", range(2),
                                 between, leaving))
            .error;
      };
      QCOMPARE(error_after(" b: {type: prefetch, input: m}\n"), "");
      VERIFY_CONTAINS(
          error_after(" n: {type: batch, input: m, batch_size: 2}\n b: {type: unbatch, input: n}\n"),
          "a element 0");
    }
  }

  void references_pass_through_to_a_shuffle() {
    const Trial trial(
        " n: {type: range, stop: 100000}\n b: {type: concatenate, inputs: [n, n]}\n"
        " c: {type: split, input: b, fractions: {x: 9, y: 1}, part: x}\n d: {type: skip, input: c, count: "
        "9}\n"
        " e: {type: shard, input: d, count: 2, index: 1}\n f: {type: take, input: e, count: 80000}\n"
        " g: {type: shuffle, input: f, buffer_size: all}",
        {.run = {.limit = 10}});
    QCOMPARE(trial.error, "");
    QCOMPARE(trial.node("n").elements, 10);
  }

  void concatenate_and_mix_want_the_same_fields_in_any_order() {
    const std::string two =
        " a: {type: values, fields: {x: [[1]], y: [2]}}\n b: {type: values, fields: {y: [5], x: [[3, 4]]}}\n";
    const Trial joined(two + " c: {type: concatenate, inputs: [a, b]}");
    QCOMPARE(joined.numbers("x"), (Numbers{1, 3, 4}));
    QCOMPARE(to_string(*joined.elements[1].signature), "x: int64[?], y: int64");
    VERIFY_CONTAINS(
        Trial(range(2) + " b: {type: values, fields: {value: [0.5]}}\n c: {type: mix, inputs: [a, b]}").error,
        "a gives (value: int64), but b gives (value: float32)");
  }

  void mix_follows_its_weights_and_loses_nothing() {
    const std::string two = range(3000) + " b: {type: range, start: 5000, stop: 8000}\n";
    const Numbers mixed = Trial(two + " c: {type: mix, inputs: [a, b], weights: [3, 1]}").numbers();
    const auto from_a = [](int64_t value) { return value < 5000; };
    const auto early = std::count_if(mixed.begin(), mixed.begin() + 2000, from_a);
    QVERIFY(early > 1420 && early < 1580);
    Numbers sorted = mixed;
    std::stable_partition(sorted.begin(), sorted.end(), from_a);
    QCOMPARE(sorted, Trial(two + " c: {type: concatenate, inputs: [a, b]}").numbers());
    QCOMPARE(Trial(two + " c: {type: mix, inputs: [a, b], weights: [0, 1]}").elements.size(), 3000U);
    VERIFY_CONTAINS(Trial(two + " c: {type: mix, inputs: [a, b], weights: [1]}").error,
                    "1 weight for 2 inputs");
  }

  void what_spoils_training_is_warned_of() {
    const std::string shuffled = range(9) + " b: {type: shuffle, input: a, buffer_size: all}\n";
    VERIFY_CONTAINS(Trial(shuffled + " c: {type: take, input: b, count: 2}").log,
                    "use a split node before b");
    QCOMPARE(
        Trial(shuffled + " c: {type: take, input: b, count: 8}\n d: {type: skip, input: c, count: 2}").code,
        "split-leak");
    QCOMPARE(Trial(shuffled + " c: {type: repeat, input: b}\n d: {type: take, input: c, count: 20}").log, "");
    QCOMPARE(Trial(range(9) + " b: {type: shuffle, input: a, buffer_size: all, reshuffle_each_epoch: "
                              "false}\n c: {type: skip, input: b, count: 2}")
                 .log,
             "");

    VERIFY_CONTAINS(Trial(range(9) + " b: {type: map, input: a, deterministic: false, fn: 'lambda x: x'}\n "
                                     "c: {type: shard, input: b, count: 2, index: 0}")
                        .log,
                    "Shard before b");
    VERIFY_CONTAINS(Trial(range(9) + " b: {type: map, input: a, fn: 'lambda x: random_uniform()'}\n c: "
                                     "{type: filter, input: b, fn: 'lambda x: x < 0.5'}\n"
                                     " d: {type: split, input: c, fractions: {x: 1}, part: x}")
                        .error,
                    "Split before c");
    VERIFY_CONTAINS(
        Trial(range(9) + " d: {type: split, input: a, fractions: {x: 60%, y: 10%}, part: x}").error,
        "add up to 70, not 100");
    QCOMPARE(
        Trial(range(8) + " b: {type: shard, input: a}\n c: {type: filter, input: b, fn: 'lambda x: x > 0'}\n"
                         " d: {type: repeat, input: c}\n e: {type: take, input: d, count: 9}")
            .log,
        "");

    const std::string sharded = range(8) + " b: {type: shard, input: a, count: 2, index: 0}\n";
    for (const char* dropping :
         {" c: {type: filter, input: b, fn: 'lambda x: x > 0'}",
          " c: {type: map, input: b, on_error: skip, fn: 'lambda x: x'}",
          " c: {type: range, stop: 2, on_error: skip}\n d: {type: interleave, input: b, each: c}"}) {
      VERIFY_CONTAINS(Trial(sharded + dropping).log, "drops elements after b");
    }
    QCOMPARE(
        Trial(range(8) + " b: {type: filter, input: a, fn: 'lambda x: x > 0'}\n c: {type: shard, input: b}")
            .log,
        "");
  }
};

HEADRACE_SUITE(SelectingTest);
#include "selecting_test.moc"
