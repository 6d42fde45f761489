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

  void detection_sets_and_videos_get_their_sources() {
    const std::string coco =
        R"({"images": [{"id": 1, "file_name": "1.jpg", "height": 2, "width": 2}], "annotations": [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 1, 1], "segmentation": [[0, 0, 1, 0, 1, 1]]}]})";
    QCOMPARE(
        proposed({{"annotations/instances_val2017.json", coco}, {"val2017/1.jpg", ""}, {"meta.json", "{}"}}),
        "coco(image: bytes, boxes: float32[?,4], labels: int64[?], iscrowd: bool[?], masks: uint8[?,?,?], "
        "image_id: int64, path: bytes) ");
    QCOMPARE(
        proposed({{"data.yaml", "train: images\nnames: [cat]"}, {"images/1.jpg", ""}, {"labels/1.txt", ""}}),
        "yolo(image: bytes, boxes: float32[?,4], labels: int64[?], path: bytes) ");
    QCOMPARE(proposed({{"run/1.mp4", ""}, {"walk/2.mp4", ""}}),
             "list_files(path: bytes) map(path: bytes, clip: uint8[16,?,?,3]) ");
  }

  void what_no_source_reads_is_named() {
    VERIFY_CONTAINS(error_of([] { proposed({{"a.psd", "\1\2"}}); }), "a.psd");
  }
};

HEADRACE_SUITE(SourceChoiceTest);
#include "source_choice_test.moc"
