#include "core/text.h"
#include "nodes/common.h"
#include "nodes/file_list.h"

namespace headrace {
namespace {

const SignaturePtr& signature() {
  static const SignaturePtr fields = make_signature({{"path", {DType::Bytes, {}}}});
  return fields;
}

std::shared_ptr<FileList> files_of(const NodeSetup& node, const Parameters& resolved) {
  return node.prepared<FileList>(resolved, [](const Parameters& parameters) {
    auto files = std::make_shared<FileList>(parameters.directory());
    for (const NamedFile& file : parameters.files("pattern")) files->add(file.name);
    return files;
  });
}

class ListFilesStream : public AddressableSource {
 public:
  explicit ListFilesStream(const std::shared_ptr<FileList>& files)
      : AddressableSource(files->size()), files_(files) {}

  Chunk fetch(std::span<const int64_t> positions) override {
    Chunk chunk{
        signature(), std::ssize(positions), {Column(Tensor::empty(DType::Bytes, {std::ssize(positions)}))}};
    Bytes* path = chunk.columns[0].dense().values<Bytes>().data();
    for (const int64_t position : positions) {
      *path++ = files_->field(position);
      chunk.origins.append(files_, position);
    }
    return chunk;
  }

 private:
  std::shared_ptr<FileList> files_;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
  facts.signature = signature();
  if (node.parameters.need_item()) return;
  facts.count = files_of(node, node.parameters)->size();
  facts.summary = count_of(*facts.count, "file");
}

StreamPtr open(const Opening& opening) {
  return std::make_unique<ListFilesStream>(files_of(opening.node(), opening.parameters()));
}

}  // namespace

NodeDescriptor list_files_node() {
  return {.type = "list_files",
          .title = "List files",
          .family = NodeFamily::Source,
          .help = "The paths of files, in sorted order, for read_file or an interleave to open.",
          .parameters = {{.name = "pattern",
                          .type = ParameterType::Files,
                          .help = "A file, a glob such as photos/**/*.jpg, a range such as "
                                  "train-{000..127}.idx, or a list of those."}},
          .describe = describe,
          .open = open};
}

}  // namespace headrace
