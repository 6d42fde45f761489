#include "nodes/batch_axes.h"
#include "nodes/cache_streams.h"
#include "nodes/common.h"
#include "nodes/file_list.h"
#include "nodes/source_files.h"
#include "pipeline/fingerprint.h"
#include "pipeline/training_warnings.h"
#include "runtime/loading_stream.h"
#include "runtime/pass_store.h"

namespace headrace {

FillingStream::FillingStream(const Opening& opening, std::unique_ptr<cache::ReadingLog> log)
    : log_(std::move(log)) {
  const WorkScope scope(witnessed_work());
  // Every pass draws as the first does, so it makes no difference which of them completes.
  input_ = with_files_loaded(opening.input({opening.pass().frozen()}));
}

WorkContext FillingStream::witnessed_work() const {
  WorkContext work = current_work();
  if (log_) work.files = log_.get();
  return work;
}

Chunk FillingStream::next(int64_t most) {
  Chunk chunk;
  {
    const WorkScope scope(witnessed_work());
    chunk = input_->next(most);
  }
  record(chunk);
  return chunk;
}

Selection FillingStream::narrow(const Selection& wanted) {
  if (wanted != Selection::everything()) stop_recording();
  const WorkScope scope(witnessed_work());
  return input_->narrow(wanted);
}

namespace {

// A cache in memory that has one on disk downstream must be able to say what it was made from.
struct Watch {
  bool kept = false;
};

Watch& watch_on(const NodeSetup& cache) {
  return *cache.state->get<Watch>("", [] { return std::make_shared<Watch>(); });
}

// Those of the first complete pass for this item.
const std::string& readings_of(const Opening& opening, const cache::ReadingLog* log) {
  return *opening.node().state->get<std::string>(pass_name(opening), [&] {
    return std::make_shared<std::string>(log != nullptr ? log->readings() : "");
  });
}

// It records nothing while another reader is doing so.
class MemoryFilling : public FillingStream {
 public:
  MemoryFilling(const Opening& opening, std::shared_ptr<PassStore> store)
      : FillingStream(opening,
                      watch_on(opening.node()).kept ? std::make_unique<cache::ReadingLog>() : nullptr),
        opening_(opening),
        recorder_(std::in_place, std::move(store), opening.context()) {}

 private:
  void record(const Chunk& chunk) override {
    if (!recorder_) return;
    if (chunk.empty() && log() != nullptr) readings_of(opening_, log());
    recorder_->record(chunk);
  }

  void stop_recording() override { recorder_.reset(); }

  Opening opening_;
  std::optional<PassStore::Recorder> recorder_;
};

bool is_on_disk(const NodeSetup& node) { return node.parameters.has("path") || node.parameters.need_item(); }

// There it would count as a class from the second run on, and move the labels of those after it.
void refuse_among_classes(const std::filesystem::path& folder, const NodeSetup& source) {
  const Parameters& parameters = source.parameters;
  if (source.descriptor->type != "image_folder" || parameters.need_item() || parameters.has("classes"))
    return;
  const std::string root = parameters.folder("path").path;
  const auto first_step_to = [&](const std::filesystem::path& path) {
    std::error_code ignored;
    const auto way = std::filesystem::relative(std::filesystem::absolute(path / "."), root + "/.", ignored);
    return way.empty() ? "." : way.begin()->string();
  };
  const auto is_flat = [&] {
    return first_step_to(std::filesystem::path(source_files(source)->name(0)).parent_path()) == ".";
  };
  if (is_remote(root) || first_step_to(folder).starts_with('.') || is_flat()) return;
  fail_parameter(
      "path",
      fmt::format("{} is inside {}, where {} takes each folder for a class. Keep the cache elsewhere.",
                  folder.string(), root, source.id));
}

void describe_disk_cache(const NodeSetup& node, NodeFacts& facts) {
  facts.summary = "on disk";
  for (const NodeSetup* earlier : upstream_of(*node.inputs.front())) {
    if (earlier->descriptor == node.descriptor) watch_on(*earlier).kept = true;
    source_files(*earlier);  // now, or the key could name a file that came too late to be read
    if (node.parameters.has("path")) refuse_among_classes(cache_folder(node.parameters), *earlier);
  }
}

void describe(const NodeSetup& node, NodeFacts& facts) {
  facts.summary = "in memory";
  if (is_on_disk(node)) describe_disk_cache(node, facts);
  if (facts.count == kEndless) {
    facts.warnings.push_back(
        {.message =
             fmt::format("its input never ends, so the cache {}is never used. Cache before the repeat.",
                         is_on_disk(node) ? "" : "only grows and "),
         .code = "endless-cache"});
  } else if (!facts.varied_by.empty()) {
    facts.warnings.push_back(
        {.message = fmt::format(
             "it freezes the random choices of {0}, so every epoch is the same. Cache before {0}.",
             facts.varied_by),
         .code = "frozen-randomness"});
  }
  facts.varied_by.clear();
  facts.reshuffled_by.clear();
  facts.continued_by.clear();
}

void refuse_to_freeze_a_window(const Opening& opening) {
  const std::string& take = opening.node().inputs.front()->facts.continued_by;
  if (take.empty() || opening.pass().epochs_into_stream == 0 || accepts(opening.node(), "frozen-randomness"))
    return;
  fail_as("frozen-randomness",
          "it would give the first epoch's elements again, where {0} goes on with its endless input. Cache "
          "before the repeat, or set restart: true on {0}.",
          take);
}

StreamPtr open(const Opening& opening) {
  refuse_to_freeze_a_window(opening);
  // The file has only one origin for each element.
  const bool loses_origins = opening.context().run->names_samples && batch_axes_of(opening.node()) > 0;
  if (opening.parameters().has("path") && !loses_origins) return open_disk_cache(opening);
  const auto store =
      opening.node().state->get<PassStore>(pass_name(opening), [] { return std::make_shared<PassStore>(); });
  StreamPtr replay = store->replay();
  if (!replay) return std::make_unique<MemoryFilling>(opening, store);
  if (watch_on(opening.node()).kept) cache::retell(readings_of(opening, nullptr));
  return replay;
}

}  // namespace

std::string pass_name(const Opening& opening) {
  std::string name = std::to_string(opening.pass().item_path.bits());
  if (!opening.pass().resumed) return name;
  for (const NodeSetup* earlier : upstream_of(opening.node())) {
    if (opening.pass().resumed->contains(earlier->id)) return name + " resumed";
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
      .family = NodeFamily::Buffer,
      .help =
          "Keeps the first complete pass, in memory or on disk, so that later ones skip everything upstream.",
      .parameters = {input_parameter(),
                     {.name = "path",
                      .type = ParameterType::Folder,
                      .help = "A folder in which to keep it for later runs. It is made again when anything "
                              "upstream changes.",
                      .when_absent = "in memory",
                      .decides_elements = false}},
      .describe = describe,
      .open = open,
      .flow = ElementFlow::KeepsPositions};
}

}  // namespace headrace
