#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/common/file_list.h"
#include "nodes/detection/source_guesses.h"

namespace headrace {
namespace {

constexpr FileKind kListedFiles[] = {
    {FileContent::Photos, "photos (JPEG, PNG, WebP, BMP, TIFF, GIF, PNM)", kPhotoExtensions},
    {FileContent::Videos, "videos (MP4, MOV, AVI, MKV, WebM)", "mp4 m4v mov avi mkv webm mpg mpeg"},
    {FileContent::Sounds, "audio (WAV, FLAC, Ogg, MP3, AAC, AIFF, SPHERE)",
     "wav flac ogg oga opus mp3 m4a aac aif aiff sph"}};

const SignaturePtr& list_files_signature() {
  static const SignaturePtr fields = make_signature({{"path", {DType::Bytes, {}}}});
  return fields;
}

std::shared_ptr<FileList> files_of(const NodeSetup& node, const Parameters& resolved) {
  return node.prepared<FileList>(resolved, [](const Parameters& parameters) {
    auto files = std::make_shared<FileList>(parameters.directory());
    parameters.for_each_file("pattern", [&](const std::string& name) { files->add(name); });
    return files;
  });
}

class ListFilesStream : public IndexedSource {
 public:
  explicit ListFilesStream(const std::shared_ptr<FileList>& files)
      : IndexedSource(files->size()), files_(files) {}

  Chunk fetch(std::span<const int64_t> positions) override {
    Chunk chunk{list_files_signature(),
                std::ssize(positions),
                {Column(Tensor::empty(DType::Bytes, {std::ssize(positions)}))}};
    BytesView* path = chunk.columns[0].dense().values<BytesView>().data();
    for (const int64_t position : positions) {
      *path++ = files_->field(position);
      chunk.origins.append(files_, position);
    }
    chunk.columns[0].dense().keep_contents();
    return chunk;
  }

 private:
  std::shared_ptr<FileList> files_;
};

void describe_list_files(const NodeSetup& node, NodeFacts& facts) {
  facts.signature = list_files_signature();
  facts.access = Access::Random;
  if (node.parameters.need_item()) return;
  for (const std::string& pattern : node.parameters.texts("pattern"))
    facts.source.path_prefixes.push_back(
        pattern.substr(0, pattern.rfind('/', pattern.find_first_of("*?[{")) + 1));
  facts.count = files_of(node, node.parameters)->size();
  facts.summary = count_of(*facts.count, "file");
}

StreamPtr open_list_files(const StreamContext& context) {
  return std::make_unique<ListFilesStream>(files_of(context.node(), context.parameters()));
}

}  // namespace

NodeDescriptor list_files_node() {
  return {.type = "list_files",
          .title = "List files",
          .help = "The paths of files, in sorted order, for read_file or an interleave to open.",
          .parameters = {{.name = "pattern",
                          .type = ParameterType::Files,
                          .help = "A file, a glob such as photos/**/*.jpg, a range such as "
                                  "train-{000..127}.idx, or a list of those."}},
          .traits = source_traits(kListedFiles),
          .describe = describe_list_files,
          .open = open_list_files};
}

}  // namespace headrace
