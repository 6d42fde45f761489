#include <random>

#include "io/listing.h"
#include "tests/engine/storage/harness.h"

using namespace headrace;
using namespace headrace::testing;
namespace fs = std::filesystem;

namespace {

// A pipeline in which `source` ends at `a`, and each element that is really made prints a line.
struct Cached : Project {
  explicit Cached(const std::string& source, const std::string& value = "x", const std::string& after = "") {
    pipeline("variables: {k: 1, unused: 1}\nnodes:\n" + source +
             "\n b: {type: map, input: a, fn: \"def f(x):\\n print('made')\\n return " + value +
             "\"}\n c: {type: cache, input: b, path: kept, accept: [frozen-randomness]}\n" + after);
  }

  Names files() const { return fs::exists(path("kept")) ? list_files_under(path("kept")) : Names(); }
  int made(const Names& options = {}) const { return count_in(print(options).err, "made\n"); }
  std::string uncached(Names options = {}) const {
    options.insert(options.end(), {"--set", "c.bypass=true"});
    return print(options).out;
  }
  // Whether it now gives what it would without a cache, and then keeps that.
  bool is_fresh() const { return print().out == uncached() && !uncached().empty() && made() == 0; }
  bool has_a_draft() const { return !files().empty() && files().back().ends_with(".hrdraft"); }
};

std::string counting(int stop) { return fmt::format(" a: {{type: range, stop: {}, field: x}}", stop); }

const std::string kWide = "arange(2000) + x";  // 16 kB
// Its first element is out of the cache before it waits for good.
const std::string kStuck =
    " d: {type: map, input: c, num_parallel_calls: 1, fn: \"def g(x):\\n sleep(k - 1)\\n return x\"}";

}  // namespace

class DiskCacheTest : public QObject {
  Q_OBJECT

 private slots:
  void later_epochs_and_runs_skip_the_input() {
    const Cached project(counting(5), "x + random_int(0, 1000)");
    const std::string once = project.uncached();
    QCOMPARE(project.made({"--limit", "2", "--no-optimize", "--set", "b.num_parallel_calls=1"}), 2);
    QCOMPARE(project.files(), Names());
    QCOMPARE(project.made({"--epochs", "3"}), 5);
    QCOMPARE(project.made(), 0);
    QCOMPARE(project.print({"--epochs", "2"}).out, once + once);
    const Outcome elsewhere = Child(HEADRACE_COMMAND, {"print", "../p.yaml"}, project.path("kept")).finish();
    QCOMPARE(count_in(elsewhere.err, "made\n"), 0);
  }

  void the_key_has_all_that_decides_the_elements_and_no_more() {
    const Cached project(counting(4), "x * k");
    QCOMPARE(project.made(), 4);
    for (const char* change : {"unused=2", "b.num_parallel_calls=3", "b.note=hello"})
      QCOMPARE(project.made({"--set", change}), 0);
    for (const Names& change : {Names{"--set", "k=2"}, {"--set", "a.start=1"}, {"--seed", "5"}, {"--eager"}})
      QVERIFY(project.made(change) > 0);
    QCOMPARE(project.made(), 0);
  }

  void each_rank_and_item_has_its_own() {
    const Cached ranks(" r: {type: range, stop: 4, field: x}\n a: {type: shard, input: r}");
    for (const char* rank : {"0", "1"}) {
      const Environment launcher{{"RANK", rank}, {"WORLD_SIZE", "2"}};
      QVERIFY(ranks.is_fresh());
    }
    const Cached items(" a: {type: range, stop: '${item.value}', field: x}", "x",
                       " i: {type: range, stop: 4}\n d: {type: interleave, input: i, each: c}");
    QVERIFY(items.is_fresh());
    QCOMPARE(items.files().size(), 4);
  }

  void it_is_never_stale_data() {
    QTest::addColumn<QString>("source");
    QTest::addColumn<QString>("value");
    const QString items =
        " i: {type: values, fields: {n: [data]}}\n a: {type: interleave, input: i, each: e}\n";
    const QString names = " v: {type: values, fields: {x: [data/1.bmp, data/2.bmp]}}\n";
    const QString read = " r: {type: map, input: v, on_error: skip, fn: 'lambda x: read_file(x)'}\n";
    QTest::newRow("source") << " a: {type: text_lines, path: 'data/*'}"
                            << "x";
    QTest::newRow("read_file") << names + read + " a: {type: prefetch, input: r}"
                               << "x";
    QTest::newRow("listed") << " a: {type: list_files, pattern: 'data/*'}"
                            << "read_file(x)";
    QTest::newRow("item's glob") << items + " e: {type: text_lines, path: '${item.n}/*'}"
                                 << "x";
    QTest::newRow("item's folder") << items +
                                          " f: {type: image_folder, path: '${item.n}'}\n e: {type: map, "
                                          "input: f, fn: 'lambda image: {\"x\": image}'}"
                                   << "x";
    QTest::newRow("behind a disk cache") << names + read + " a: {type: cache, input: r, path: inner}"
                                         << "x";
    QTest::newRow("behind a filled memory cache")
        << names + read + " a: {type: cache, input: r}\n j: {type: concatenate, inputs: [a, c]}"
        << "x";
  }

  void it_is_never_stale() {
    QFETCH(QString, source);
    QFETCH(QString, value);
    const Cached project(source.toStdString(), value.toStdString());
    const std::string first = project.write("data/1.bmp", "one");
    project.print({"--node", "a"});
    QVERIFY(project.is_fresh());
    const auto modified = fs::last_write_time(first);
    project.write("data/1.bmp", "uno");
    fs::last_write_time(first, modified);  // as `cp -p` would leave it
    QVERIFY(project.is_fresh());
    project.write("data/2.bmp", "two");
    QVERIFY(project.is_fresh());
    VERIFY_CONTAINS(project.print().out, "two");
    fs::remove(first);
    QVERIFY(project.is_fresh());
  }

  void projects_that_share_a_folder_keep_apart() {
    const Scratch shared;
    for (const char* contents : {"one", "two"}) {
      const Cached project(counting(1), "read_file('note')");
      project.write("note", contents);
      VERIFY_CONTAINS(project.print({"--set", "c.path=" + shared.path().string()}).out, contents);
    }
    QCOMPARE(list_files_under(shared.path()).size(), 2);
  }

  void it_never_becomes_part_of_the_data() {
    const Cached globbed(" a: {type: list_files, pattern: '**'}");
    QCOMPARE(globbed.made(), 1);
    QCOMPARE(globbed.made(), 0);

    const Project images;
    images.write("pets/dog/a.bmp", grey_bmp(1, 1, 1));
    const auto errors = [&](const std::string& source, const std::string& cache) {
      images.pipeline("nodes:\n a: {type: image_folder, path: " + source +
                      "}\n c: {type: cache, input: a, path: " + cache + "}");
      return images.print().err;
    };
    for (const char* cache : {"pets/cache", "./pets/cache/deeper/"})
      VERIFY_CONTAINS(errors("pets/", cache), "takes each folder for a class");
    VERIFY_CONTAINS(errors(".", "cache"), "takes each folder for a class");
    for (const char* cache : {"pets", "pets/.cache", "pets-cache"}) QCOMPARE(errors("pets", cache), "");
    QCOMPARE(errors("pets/dog", "pets/dog/cache"), "");
    QCOMPARE(errors("pets, classes: [dog]", "pets/cache"), "");
  }

  void errors_and_origins_are_as_without_it() {
    const Cached project(" a: {type: text_lines, path: 'lines*'}", "to_number(x)",
                         " d: {type: shuffle, input: c, buffer_size: all}\n e: {type: map, input: d, fn: "
                         "'lambda x: 1 // int64(x)'}");
    project.write("lines1", "1\n2\n");
    for (const char* second : {"3\n0\n4\n", "3\nfour\n"}) {
      project.write("lines2", second);
      const Outcome filling = project.print();
      const Outcome replay = project.print();
      QCOMPARE(replay.status, 1);
      QCOMPARE(count_in(replay.err, "made\n"), 0);
      VERIFY_CONTAINS(replay.err, "lines2");
      QVERIFY2(filling.err.ends_with(replay.err), (filling.err + replay.err).c_str());
      QCOMPARE(replay.out, filling.out);
    }
  }

  void damage_anywhere_is_made_good_data() {
    QTest::addColumn<QString>("after");
    QTest::newRow("in order") << "";
    QTest::newRow("shuffled") << " d: {type: shuffle, input: c, buffer_size: all}";
    QTest::newRow("two readers")
        << " d: {type: shuffle, input: c, buffer_size: all}\n e: {type: prefetch, input: d}\n"
           " f: {type: map, input: c, fn: 'lambda x: {\"y\": x}'}\n g: {type: zip, inputs: [f, e]}";
  }

  void damage_anywhere_is_made_good() {
    QFETCH(QString, after);
    const Cached project(counting(40), kWide, after.toStdString());
    const std::string right = project.print({"--digest"}).out;
    QCOMPARE(right, project.uncached({"--digest"}));
    const std::string name = "kept/" + project.files().at(0);
    const std::string sound = project.read(name);
    std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
    Names spoilt{"", sound.substr(0, sound.size() / 2), sound + "x"};
    for (const size_t place : {size_t{0}, size_t{15}, size_t{16}, sound.size() - 1, sound.size() - 12,
                               sound.size() - 40, random() % sound.size(), random() % sound.size()})
      spoilt.emplace_back(sound)[place] ^= 4;
    for (const std::string& contents : spoilt) {
      project.write(name, contents);
      const Outcome outcome = project.print({"--digest"});
      VERIFY_CONTAINS(outcome.err, "is damaged, and is being made again");
      QCOMPARE(outcome.out, right);
    }
    QVERIFY(project.print({"--digest"}).out == right && project.made({"--digest"}) == 0);
  }

  void a_resumed_pass_is_not_stored_and_a_stored_one_is_resumed() {
    const Cached project(counting(40), kWide);
    const std::string right = project.uncached({"--digest"});
    for (const bool stored : {false, true}) {
      const std::string start = project.print({"--digest", "--limit", "30", "--checkpoint", "mark"}).out;
      const Outcome rest = project.print({"--digest", "--resume", "mark"});
      QCOMPARE(start + rest.out, right);
      QCOMPARE(count_in(rest.err, "made\n"), stored ? 0 : 10);
      QCOMPARE(project.files().size(), stored ? 1 : 0);
      project.print({"--digest"});
    }
  }

  void a_second_writer_does_not_wait_and_a_killed_one_leaves_nothing_for_long() {
    const Cached project(counting(40), kWide, kStuck);
    Child writer(HEADRACE_COMMAND, {"run", "p.yaml", "--set", "k=600000"}, project.path());
    QVERIFY(eventually([&] { return project.has_a_draft(); }));
    QCOMPARE(project.print({"--digest"}).out, project.uncached({"--digest"}));
    VERIFY_CONTAINS(project.headrace({"cache", "list", "kept"}).out, "(being written)");
    VERIFY_CONTAINS(project.headrace({"cache", "clear", "kept"}).err, "which a run is writing");
    QVERIFY(project.has_a_draft());
    writer.kill();
    VERIFY_CONTAINS(project.headrace({"cache", "list", "kept"}).out, "(abandoned)");
    QCOMPARE(project.made({"--digest", "--seed", "1"}), 40);  // even under another key
    QVERIFY(project.files().size() == 1 && !project.has_a_draft());
  }

  void writers_that_race_all_give_the_right_elements() {
    const Cached project(counting(300), kWide);
    const std::string right = project.uncached({"--digest", "--epochs", "2"});
    std::deque<Child> writers;
    while (writers.size() < 4)
      writers.emplace_back(HEADRACE_COMMAND, Names{"print", "p.yaml", "--digest", "--epochs", "2"},
                           project.path());
    for (Child& writer : writers) {
      const Outcome outcome = writer.finish();
      QCOMPARE(outcome.out, right);
      QCOMPARE(count_in(outcome.err, "warning"), 0);
    }
    QVERIFY(project.files().size() == 1 && project.made({"--digest"}) == 0);
  }

  void a_disk_that_refuses_costs_only_the_cache() {
    const Cached project(counting(40), kWide);
    const std::string right = project.uncached({"--digest", "--epochs", "2"});
    const Outcome full =
        Child("sh", {"-c", "ulimit -f 200; exec \"$0\" print p.yaml --digest --epochs 2", HEADRACE_COMMAND},
              project.path())
            .finish();
    QCOMPARE(full.out, right);
    QCOMPARE(count_in(full.err, "The run goes on without this cache."), 1);
    QCOMPARE(project.files(), Names());
    VERIFY_CONTAINS(project.print({"--set", "c.path=p.yaml/kept"}).err, "cannot make the folder");
    VERIFY_CONTAINS(project.print({"--set", "c.path=s3://bucket/kept"}).err, "cannot be remote");
  }

  void clear_removes_only_caches() {
    const Cached project(counting(1234));
    project.print();
    const std::string zeros(32, '0');
    const Names others{zeros + ".hrcache", std::string(32, '1') + ".hrcache", "copy.hrcache", "notes.txt"};
    project.write("kept/copy.hrcache", project.read("kept/" + project.files().at(0)));
    project.write("kept/" + others[0], "somebody else's");
    fs::create_symlink("copy.hrcache", project.path("kept/" + others[1]));
    project.write("kept/notes.txt");
    const std::string listing = project.headrace({"cache", "list", "p.yaml"}).out;
    for (const char* part : {"c in /", "1,234", "1 cache, "})
      VERIFY_CONTAINS(std::string_view{listing}, part);
    VERIFY_CONTAINS(project.headrace({"cache", "clear", "kept"}).out, "Removed 1 cache, ");
    QCOMPARE(project.files(), others);
    QCOMPARE(project.headrace({"cache", "clear", "absent"}).status, 2);
  }
};

HEADRACE_SUITE(DiskCacheTest);
#include "disk_cache_test.moc"
