#include "tests/engine/binary_formats/files.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

constexpr size_t kMemberBytes = 1024;  // in five.tar: a header and one block

}  // namespace

class WebDatasetTest : public QObject {
  Q_OBJECT

  Files files_;

  Trial read(const std::string& rest) { return files_.run("type: webdataset, path: " + rest); }

 private slots:
  void initTestCase() { QCOMPARE(files_.make("tars"), ""); }

  void every_style_of_tar_reads_alike() {
    for (const std::string name : {"pax.tar", "gnu.tar", "ustar.tar", "pax.tgz"}) {
      const Trial trial = read(name);
      QCOMPARE(trial.error, "");
      QCOMPARE(signature_of(trial), "key: bytes, jpg: bytes, seg_png: bytes");
      QCOMPARE(trial.texts("key").at(0), "v1.0/dög");
      QCOMPARE(trial.texts("key").at(1).size(), 151U);
      QCOMPARE(trial.texts("jpg"), (Texts{"pixels", "pixels"}));
      QCOMPARE(trial.texts("seg_png"), (Texts{"", ""}));
    }
  }

  void tars_joined_end_to_end_are_all_read() {
    files_.write("joined.tar", files_.read("five.tar") + files_.read("five.tar"));
    QCOMPARE(read("joined.tar").elements.size(), 10U);
  }

  void a_sample_that_lacks_a_file_needs_a_default() {
    VERIFY_CONTAINS(read("lacking.tar").error, "lacking.tar sample 0: it has no cls file");
    QCOMPARE(read("lacking.tar, on_error: skip").texts("cls"), (Texts{"1", "2", "3", "4"}));
    QCOMPARE(read("lacking.tar, defaults: {cls: -1}").texts("cls"), (Texts{"-1", "1", "2", "3", "4"}));
    QCOMPARE(read("lacking.tar, columns: [key, jpg]").texts("jpg").size(), 5U);
  }

  void names_are_cut_at_the_listed_extensions() {
    const Trial trial = read("dotted.tar, columns: [jpg, seg.png]");
    QCOMPARE(trial.error, "");
    QCOMPARE(trial.texts("key"), (Texts{"v1.2 a", "b"}));
    QCOMPARE(trial.texts("seg_png"), (Texts{"v1.2 a.seg.png", "b.seg.png"}));
    QCOMPARE(read("lacking.tar, columns: cls, defaults: absent").texts("cls").at(0), "absent");
  }

  void an_unread_file_cannot_fail() {
    const auto only = [&](const std::string& name, const std::string& field) {
      return files_
          .run("type: webdataset, path: " + name,
               fmt::format(" b: {{type: map, input: a, fn: 'lambda {0}: {{\"x\": {0}}}'}}\n", field))
          .texts("x");
    };
    QCOMPARE(only("lacking.tar", "jpg"), (Texts{"0", "1", "2", "3", "4"}));
    QCOMPARE(only("odd.tar", "key"), (Texts{"0", "1", "2", "3", "4", "5"}));
  }

  void extra_files_links_and_twins_fail_their_samples() {
    VERIFY_CONTAINS(read("odd.tar").error, "sample 3: it has 3.txt");
    VERIFY_CONTAINS(read("odd.tar, columns: jpg").error, "sample 4: 4.jpg is a link");
    VERIFY_CONTAINS(read("odd.tar, columns: cls").error, "sample 5: 5.cls is its second cls file");
    QCOMPARE(read("odd.tar, on_error: skip").node("a").skipped, 3);
  }

  void a_damaged_header_costs_its_own_sample() {
    for (size_t member = 1; member < 10; ++member) {
      std::string file = files_.read("five.tar");
      file[member * kMemberBytes + 2] ^= 1;
      files_.write("damaged.tar", file);
      Texts rest{"0", "1", "2", "3", "4"};
      std::erase(rest, std::to_string(member / 2));
      const Trial trial = read("damaged.tar, on_error: skip");
      QCOMPARE(trial.texts("key"), rest);
      QCOMPARE(trial.node("a").skipped, 1);
      // It may have hidden several, so nothing counts its way past it.
      VERIFY_CONTAINS(
          files_.run("type: webdataset, path: damaged.tar", " b: {type: skip, input: a, count: 5}\n").error,
          "is damaged");
      VERIFY_CONTAINS(read("damaged.tar").error,
                      fmt::format("header at byte {} is damaged", member * kMemberBytes));
    }
  }

  void a_cut_tar_gives_its_whole_samples_first() {
    for (const size_t size :
         {6 * kMemberBytes, 6 * kMemberBytes + 100, 7 * kMemberBytes, 7 * kMemberBytes + 512}) {
      files_.write("cut.tar", files_.read("five.tar").substr(0, size));
      const Trial trial = read("cut.tar");
      QCOMPARE(trial.texts("key"), (Texts{"0", "1", "2"}));
      VERIFY_CONTAINS(trial.error, "cut short");
    }
    files_.write("text.tar", "hello");
    VERIFY_CONTAINS(read("text.tar").error, "text.tar is not a tar file");
  }

  void a_compressed_tar_has_its_checksum_verified() {
    std::string file = files_.read("many.tgz");
    file[file.size() - 6] ^= 1;
    files_.write("flipped.tgz", file);
    VERIFY_CONTAINS(read("flipped.tgz").error, "checksum is wrong");
  }

  void reading_resumes_at_any_block() {
    for (const std::string name : {"many.tar", "many.tgz"})
      QVERIFY(files_.sound_cursors(*webdataset_of(files_.path(name)), name) > 4);
  }

  void mutated_files_are_read_or_refused() {
    for (const std::string name : {"pax.tar", "gnu.tar"})
      QVERIFY(files_.refused_mutations(name, webdataset_of) > 30);
  }
};

HEADRACE_SUITE(WebDatasetTest);
#include "webdataset_test.moc"
