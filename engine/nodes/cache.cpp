#include "nodes/common.h"
#include "runtime/loading_stream.h"
#include "runtime/pass_store.h"

namespace headrace {
namespace {

// Reads its input and records it, unless another reader is doing so.
class FillingStream : public Stream {
 public:
  FillingStream(const Opening& opening, PassStore::Recorder recorder)
      // Every pass draws as the first does, so it makes no difference which of them completes.
      : input_(with_files_loaded(opening.input({opening.pass().frozen()}))), recorder_(std::move(recorder)) {}

  Chunk next(int64_t most) override {
    Chunk chunk = input_->next(most);
    recorder_.record(chunk);
    return chunk;
  }

 private:
  StreamPtr input_;
  PassStore::Recorder recorder_;
};

void describe(const NodeSetup& /*node*/, NodeFacts& facts) {
  facts.summary = "in memory";
  if (facts.count == kEndless) {
    facts.warnings.push_back(
        {.message =
             "its input never ends, so the cache only grows and is never used. Cache before the repeat."});
  } else if (!facts.varied_by.empty()) {
    facts.warnings.push_back(
        {.message = fmt::format(
             "it freezes the random choices of {0}, so every epoch is the same. Cache before {0}.",
             facts.varied_by)});
  }
  facts.varied_by.clear();
}

StreamPtr open(const Opening& opening) {
  const auto store = opening.node().state->get<PassStore>(std::to_string(opening.pass().item_path.bits()),
                                                          [] { return std::make_shared<PassStore>(); });
  if (StreamPtr replay = store->replay()) return replay;
  return std::make_unique<FillingStream>(opening, PassStore::Recorder(store, opening.context()));
}

}  // namespace

NodeDescriptor cache_node() {
  return {.type = "cache",
          .title = "Cache",
          .family = NodeFamily::Buffer,
          .help = "Keeps the first complete pass in memory, so that later ones skip everything upstream.",
          .parameters = {input_parameter()},
          .describe = describe,
          .open = open};
}

}  // namespace headrace
