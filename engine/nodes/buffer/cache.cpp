#include "nodes/buffer/cache_streams.h"
#include "nodes/common/common.h"
#include "nodes/common/file_list.h"
#include "pipeline/training_warnings.h"
#include "pipeline/upstream.h"
#include "runtime/storage/pass_store.h"
#include "runtime/streams/loading_stream.h"

namespace headrace {

FillingStream::FillingStream(const StreamContext& context, std::unique_ptr<cache::AccessLog> log)
    : log_(std::move(log)) {
  const WorkScope scope(observed_work());
  // Every pass draws as the first does, so it makes no difference which of them completes.
  input_ = with_files_loaded(context.input({context.pass().frozen()}));
}

WorkContext FillingStream::observed_work() const {
  WorkContext work = current_work();
  if (log_) work.files = log_.get();
  return work;
}

Chunk FillingStream::next(int64_t most) {
  Chunk chunk;
  {
    const WorkScope scope(observed_work());
    chunk = input_->next(most);
  }
  record(chunk);
  return chunk;
}

Selection FillingStream::restrict_to(const Selection& wanted) {
  if (wanted != Selection::everything()) stop_recording();
  const WorkScope scope(observed_work());
  return input_->restrict_to(wanted);
}

namespace {

// Set for a memory cache that has a disk cache downstream, which needs to know what files were read.
struct Watch {
  bool kept = false;
};

Watch& watch_on(const NodeSetup& cache) { return *cache.state->get<Watch>(); }

// The files that the first complete pass for this item read.
const std::string& readings_of(const StreamContext& context, const cache::AccessLog* log) {
  return *context.node().state->get<std::string>(pass_name(context), [&] {
    return std::make_shared<std::string>(log != nullptr ? log->readings() : "");
  });
}

// It records nothing while another reader is doing so.
class MemoryFilling : public FillingStream {
 public:
  MemoryFilling(const StreamContext& context, std::shared_ptr<PassStore> store)
      : FillingStream(context,
                      watch_on(context.node()).kept ? std::make_unique<cache::AccessLog>() : nullptr),
        context_(context),
        recorder_(std::in_place, std::move(store), context.node_context()) {}

  bool is_recording() const { return recorder_ && recorder_->is_recording(); }

 private:
  void record(const Chunk& chunk) override {
    if (!recorder_) return;
    if (chunk.empty() && log() != nullptr) readings_of(context_, log());
    recorder_->record(chunk);
  }

  void stop_recording() override { recorder_.reset(); }

  StreamContext context_;
  std::optional<PassStore::Recorder> recorder_;
};

bool is_on_disk(const NodeSetup& node) { return node.parameters.has("path") || node.parameters.need_item(); }

// Inside an image folder, the cache's folder would be a class from the second run on, and shift later labels.
void refuse_among_classes(const std::filesystem::path& folder, const NodeSetup& source) {
  const std::string& root = source.facts.source.class_folder;
  if (root.empty()) return;
  std::error_code ignored;
  const auto way = std::filesystem::relative(std::filesystem::absolute(folder / "."), root + "/.", ignored);
  if (way.empty() || way.begin()->string().starts_with('.')) return;
  fail_parameter(
      "path",
      fmt::format("{} is inside {}, where {} takes each folder for a class. Keep the cache elsewhere.",
                  folder.string(), root, source.id));
}

void describe_disk_cache(const NodeSetup& node, NodeFacts& facts) {
  facts.summary = "on disk";
  for (const NodeSetup* earlier : upstream_of(*node.inputs.front())) {
    if (earlier->descriptor == node.descriptor) watch_on(*earlier).kept = true;
    source_files(*earlier);  // list them now, or the key could name a file that is never read
    if (node.parameters.has("path")) refuse_among_classes(cache_folder(node.parameters), *earlier);
  }
}

void describe_cache(const NodeSetup& node, NodeFacts& facts) {
  facts.summary = "in memory";
  facts.access = Access::Unknown;
  if (is_on_disk(node)) describe_disk_cache(node, facts);
  if (facts.count == kEndless) {
    facts.warnings.push_back(
        {.message =
             fmt::format("its input never ends, so the cache {}is never used. Cache before the repeat.",
                         is_on_disk(node) ? "" : "only grows and "),
         .code = "endless-cache"});
  } else if (!facts.varied_by.empty()) {
    facts.warnings.push_back({.message = fmt::format("it freezes the random choices of {0}, or its epoch(), "
                                                     "so every epoch is the same. Cache before {0}.",
                                                     facts.varied_by),
                              .code = "frozen-randomness"});
  }
  facts.varied_by.clear();
  facts.reshuffled_by.clear();
  facts.continued_by.clear();
}

void refuse_to_freeze_a_window(const StreamContext& context) {
  const std::string& take = context.node().inputs.front()->facts.continued_by;
  if (take.empty() || context.pass().epochs_into_stream == 0 || accepts(context.node(), "frozen-randomness"))
    return;
  fail_as("frozen-randomness",
          "it would give the first epoch's elements again, where {0} goes on with its endless input. Cache "
          "before the repeat, or set restart: true on {0}.",
          take);
}

StreamPtr open(const StreamContext& context) {
  refuse_to_freeze_a_window(context);
  // A cache file keeps one origin for each element, which is too few for a batch's samples.
  const bool loses_origins = context.run().names_samples && batch_axes_of(context.node()) > 0;
  if (context.parameters().has("path") && !loses_origins) return open_disk_cache(context);
  const auto store =
      context.node().state->get<PassStore>(pass_name(context), [] { return std::make_shared<PassStore>(); });
  StreamPtr replay = store->replay();
  if (replay) {
    if (watch_on(context.node()).kept) cache::retell(readings_of(context, nullptr));
    return replay;
  }
  auto filling = std::make_unique<MemoryFilling>(context, store);
  if (!context.wants_all_first() || !filling->is_recording()) return filling;
  // A shuffle then holds positions, and not a second copy of everything.
  while (!filling->next(kMaxChunkElements).empty()) {
  }
  return store->replay();
}

// A file serves later runs too, whose nodes downstream may read other fields.
FieldNames fields_read(const NodeSetup& node, const FieldSet& /*unread*/) {
  return is_on_disk(node) ? std::nullopt : FieldNames(FieldSet());
}

model::MemoryUse cache_memory(const model::StageView& view) {
  if (view.stage.on_disk) return holds_one_chunk(view);
  const double bytes = std::min(view.workload.longest_pass, view.output.bounded_count) * view.output.bytes;
  const auto block =
      static_cast<double>(PassStore::block_bytes_within(model::whole_bytes(view.graph.memory_budget)));
  return {.kept = bytes,
          .passing = view.input().has_small_buffers() ? std::min(bytes, block) : 0,
          .adds_up = true};
}

}  // namespace

std::string pass_name(const StreamContext& context) {
  std::string name = std::to_string(context.pass().item_path.bits());
  if (!context.pass().resumed) return name;
  for (const NodeSetup* earlier : upstream_of(context.node())) {
    if (context.pass().resumed->contains(earlier->id)) return name + " resumed";
  }
  return name;
}

std::filesystem::path cache_folder(const Parameters& parameters) {
  std::string folder = parameters.folder("path").path;
  if (is_remote(folder)) fail_parameter("path", "a cache's folder cannot be remote. Name a local one.");
  return folder;
}

NodeDescriptor cache_node() {
  return {
      .type = "cache",
      .title = "Cache",
      .help =
          "Keeps the first complete pass, in memory or on disk, so that later ones skip everything upstream.",
      .parameters = {input_parameter(),
                     {.name = "path",
                      .type = ParameterType::Folder,
                      .help = "A folder in which to keep it for later runs. It is made again when anything "
                              "upstream changes.",
                      .when_absent = "in memory",
                      .decides_elements = false}},
      .traits = {NodeRole::Cache, ElementFlow::KeepsPositions, Failures::InOrder, Randomness::None,
                 UserCode::None, InputAccess::Lost, InputMemory::HostOnly, fields_read, cache_memory,
                 kNoFiles},
      .describe = describe_cache,
      .open = open};
}

}  // namespace headrace
