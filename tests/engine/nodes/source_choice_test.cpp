#include "nodes/detection/source_choice.h"

#include "nodes/catalogue.h"
#include "pipeline/check.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace headrace::testing;

namespace {

// The types and fields of the nodes proposed for a folder with these files.
std::string proposed(const std::map<std::string, std::string>& files) {
  const Scratch scratch;
  for (const auto& [name, contents] : files) scratch.write(name, contents);
  const Document document = propose_sources({scratch.path()}, {}, builtin_catalogue());
  std::string text;
  const CheckedPipeline checked = check_document(document, builtin_catalogue());
  for (const CheckedNode& node : checked.nodes)
    text += fmt::format("{}({}) ", node.descriptor->type,
                        node.facts.signature ? to_string(*node.facts.signature) : "?");
  return text;
}

}  // namespace

class SourceChoiceTest : public QObject {
  Q_OBJECT

 private slots:
  void photos_in_folders_are_classes_whatever_lies_beside_them() {
    QCOMPARE(
        proposed({{"cat/1.jpg", ""}, {"dog/2.jpg", ""}, {"README.txt", "hi"}, {"log.jsonl", "{\"n\": 1}\n"}}),
        "image_folder(image: bytes, label: int64, path: bytes) ");
  }

  void a_table_that_names_the_photos_is_read_first() {
    QCOMPARE(
        proposed(
            {{"images/01.jpg", ""}, {"images/02.jpg", ""}, {"labels.csv", "id,label\n01,cat\n02,dog\n"}}),
        "csv(id: bytes, label: bytes) map(id: bytes, label: bytes, image: bytes) ");
  }

  void so_are_annotations() {
    QCOMPARE(
        proposed(
            {{"images/1.jpg", ""}, {"masks/1.png", ""}, {"all.jsonl", "{\"image\": \"images/1.jpg\"}\n"}}),
        "jsonl(image: bytes) ");
  }

  void what_no_source_reads_is_named() {
    VERIFY_CONTAINS(error_of([] { proposed({{"a.mp4", "\1\2"}}); }), "a.mp4");
  }
};

HEADRACE_SUITE(SourceChoiceTest);
#include "source_choice_test.moc"
