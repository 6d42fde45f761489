#include "advisor/advisor.h"
#include "advisor/memory_estimate.h"
#include "io/file.h"
#include "nodes/catalogue.h"
#include "nodes/detection/source_choice.h"
#include "nodes/sources/record_source.h"
#include "tests/support/scratch.h"
#include "tests/support/suite.h"

namespace headrace::testing {
namespace {

// All that a new format takes: after the letters DGT, each digit is a record. It is as slow to open as a
// remote file.
class DigitFile : public RecordFile {
 public:
  DigitFile(const std::string& path, SignaturePtr signature) : path_(path), signature_(std::move(signature)) {
    wait_for_milliseconds(30);
  }

  std::optional<RecordBlock> next_block() override {
    if (std::exchange(read_, true)) return std::nullopt;
    const std::string digits(read_file(path_).view().substr(3));
    const auto parse = [digits, path = path_, signature = signature_] {
      const int64_t count = std::ssize(digits);
      const Tensor values = Tensor::empty(DType::Int64, {count});
      std::ranges::transform(digits, values.values<int64_t>().begin(),
                             [](char digit) { return digit - '0'; });
      return std::vector<Chunk>{
          {signature, count, {Column(values)}, Origins(numbered_records(path), 0, count)}};
    };
    return RecordBlock{parse, digits.size()};
  }

 private:
  std::string path_;
  SignaturePtr signature_;
  bool read_ = false;
};

class DigitFormat : public RecordFormat {
 public:
  DigitFormat() { signature = make_signature({{"digit", {DType::Int64, {}}}}); }
  std::unique_ptr<RecordFile> open(const std::string& path) const override {
    return std::make_unique<DigitFile>(path, signature);
  }
};

std::shared_ptr<const RecordFormat> make(const RecordRequest& /*request*/) {
  return std::make_shared<DigitFormat>();
}

constexpr FileKind kFiles[] = {
    {FileContent::Records, "digits", "dgt", [](std::string_view start) { return start.starts_with("DGT"); }}};

NodeDescriptor digits_node() {
  return record_source<make>(
      {.type = "digits", .title = "Digits", .help = "Each digit.", .recognises = kFiles});
}

const Catalogue& catalogue() {
  static const Catalogue extended = [] {
    std::vector<NodeDescriptor> nodes = builtin_catalogue().descriptors();
    for (NodeDescriptor& node : nodes) {  // without the parameters that a catalogue adds
      const ParameterSpec* added = node.find(node.role() == NodeRole::Source ? "on_error" : "accept");
      node.parameters.resize(added - node.parameters.data());
    }
    nodes.push_back(digits_node());
    return Catalogue(std::move(nodes));
  }();
  return extended;
}

class Digits {
 public:
  Digits() {
    for (int file = 0; file < 8; ++file)
      folder.write(fmt::format("data/{}.dgt", file), "DGT" + std::string(500, static_cast<char>('0' + file)));
  }

  Document document(const std::string& nodes) const {
    return Document::parse("headrace: 1\nnodes:\n a: {type: digits, path: 'data/*.dgt'}\n" + nodes,
                           folder.path("p.yaml"));
  }

  const Scratch folder;
};

std::string digits_of(const Document& document, const RunOptions& options = {}, Progress* reached = nullptr) {
  std::string digits;
  Run run(check_document(document, catalogue()), options);
  run.execute([&](const Chunk& chunk) {
    for (const int64_t digit : chunk.columns[0].dense().values<int64_t>()) digits += std::to_string(digit);
  });
  if (reached != nullptr) *reached = run.progress();
  return digits;
}

}  // namespace

class NewFormatTest : public QObject {
  Q_OBJECT

 private slots:
  void it_resumes_without_reading_the_files_before() {
    const Digits data;
    const Document document = data.document("");
    const std::string all = digits_of(document);
    QCOMPARE(all.size(), 4000);
    Progress reached;
    const std::string start = digits_of(document, {.limit = 1700, .resume = Progress()}, &reached);
    data.folder.write("data/0.dgt", "DGT");
    QCOMPARE(start + digits_of(document, {.resume = reached}), all);
  }

  void a_shard_deals_out_its_files() {
    const Digits data;
    QCOMPARE(digits_of(data.document(" b: {type: shard, input: a, count: 4, index: 1, by: files}\n")),
             std::string(500, '1') + std::string(500, '5'));
  }

  void the_advisor_reads_its_files_side_by_side() {
    const Digits data;
    const Document document = data.document(" b: {type: batch, input: a, batch_size: 10}\n");
    const Advice advice = advise(document, catalogue(), check_document(document, catalogue()));
    QCOMPARE(advice.bottleneck, "a");
    QVERIFY(!advice.fixes.empty());
    QCOMPARE(advice.fixes.front().kind, "parallel_interleave");
    QCOMPARE(digits_of(advice.fixes.front().document), digits_of(document));
  }

  void its_memory_is_estimated() {
    const Digits data;
    const CheckedPipeline pipeline = check_document(data.document(""), catalogue());
    const MemoryEstimate::Node source = estimate_memory(pipeline).nodes.at(0);
    QCOMPARE(source.element_bytes, 8);
    QVERIFY(source.peak_bytes >= 500 * 8);
  }

  void its_files_are_recognised_by_name_and_by_content() {
    const Digits data;
    data.folder.write("unnamed/part-1", "DGT123");
    for (const char* folder : {"data", "unnamed"})
      QCOMPARE(propose_sources({data.folder.path(folder)}, {}, catalogue()).type_of("digits"), "digits");
  }
};

}  // namespace headrace::testing

HEADRACE_SUITE(headrace::testing::NewFormatTest);
#include "new_format_test.moc"
