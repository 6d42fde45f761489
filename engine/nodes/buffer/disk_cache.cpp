#include <algorithm>
#include <deque>
#include <set>

#include "cache/cache_file.h"
#include "core/data/digest.h"
#include "io/listing.h"
#include "nodes/buffer/cache_streams.h"
#include "nodes/common/file_list.h"
#include "pipeline/storing/fingerprint.h"
#include "pipeline/training_warnings.h"
#include "profile/activity.h"
#include "runtime/storage/pass_store.h"
#include "runtime/streams/row_picker.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

// Fetching one element reads its whole block, so with more in a block it is better to shuffle in memory.
constexpr int64_t kMostElementsABlockToFetch = 16;

// Raise this whenever a release changes a pipeline's elements, or caches would keep the old ones.
constexpr int kResultsVersion = 3;

std::string home_of(const NodeSetup& node) {
  return fs::weakly_canonical(fs::absolute(node.parameters.directory() / "."));
}

// All that is known, before the run, of what the cache's input gives.
struct Upstream {
  explicit Upstream(const NodeSetup& cache) {
    const NodeSetup& input = *cache.inputs.front();
    const Variables& variables = cache.parameters.variables();
    add(fmt::format("results {}", kResultsVersion));
    add(home_of(cache));  // where relative paths start
    add(cache.options->eager ? "eager" : "graph");
    for (const FingerprintEntry& part : fingerprint_of(input)) {
      for (const std::string& text : {part.node, part.name, part.value}) add(text);
      // Any text from --set may be a path, from the current folder.
      if (part.name.starts_with("variable ") &&
          !variables.texts_from_command_line(part.name.substr(9)).empty())
        add(fs::current_path().string());
    }
    // A function may build URLs from a variable, whose password is then needed to ask after them.
    for (const Value::Entry& variable : variables.all().entries) with_credentials_hidden(variable.value.text);
    // What Python code reads is not logged.
    const Unlisted unlisted = depends_on_python(input) ? Unlisted::AskAfterAll : Unlisted::AskIfFew;
    for (const NodeSetup* node : upstream_of(input)) add_node(*node, unlisted);
    std::sort(marks.begin(), marks.end());
  }

  void add(std::string_view text) { hash = long_hash_of(hash.append(text)); }

  void add_node(const NodeSetup& node, Unlisted unlisted) {
    const Parameters& parameters = node.parameters;
    if (parameters.has("device") && parameters.text("device") != "cpu")
      add(node.id + (node.facts.on_gpu ? " gpu" : ""));
    if (gives_up_order(parameters)) repeatable = false;
    for_each_source_file(node, unlisted, [&](std::string_view name, const auto& status) {
      if (!status) return add(name);  // the access log has it, if it is read
      marks.push_back(cache::mark_of(resolve_path(parameters.directory(), name), *status));
      add(fmt::format("{} {} {}", name, status->size, status->version));
    });
  }

  std::string hash;
  std::vector<uint64_t> marks;  // of its sources' files
  bool repeatable = true;       // a second pass gives the same order
};

// What a run has learnt of its cache.
class Findings {
 public:
  // Files that it wrote, or has compared with what they were made from.
  void trust(uint64_t identity) {
    const std::lock_guard lock(mutex_);
    trusted_.insert(identity);
  }
  bool trusts(uint64_t identity) {
    const std::lock_guard lock(mutex_);
    return trusted_.contains(identity);
  }

  std::atomic<bool> cannot_write = false;

 private:
  std::mutex mutex_;
  std::set<uint64_t> trusted_;
};

// The location of one pass's cache file.
struct Place {
  explicit Place(const StreamContext& context)
      : context(context),
        upstream(context.node().state->get<Upstream>(
            "", [&] { return std::make_shared<Upstream>(context.node()); })),
        findings(context.node().state->get<Findings>()),
        folder(cache_folder(context.parameters())),
        key(long_hash_of(fmt::format("{} {} {}", upstream->hash, context.seed(), pass_name(context)))) {
    struct Swept {};
    context.node().state->get<Swept>(folder, [&] {
      cache::sweep(folder);
      return std::make_shared<Swept>();
    });
  }

  // Returns null unless there is a file that is neither damaged nor stale.
  std::unique_ptr<cache::CacheFile> find() const {
    try {
      auto file = cache::CacheFile::open(folder, key);
      if (!file || findings->trusts(file->identity())) return file;
      if (!cache::still_hold(file->readings())) return nullptr;
      // Damage found later is repaired from the input. If that is not repeatable, every block is verified
      // now.
      for (size_t block = 0; !upstream->repeatable && block < file->blocks(); ++block) file->read(block);
      findings->trust(file->identity());
      return file;
    } catch (const cache::Damaged& damage) {
      discard(damage);
    } catch (const Error& error) {  // such as for a URL in the data, whose query was not kept
      context.warn(fmt::format("the cache may be stale, so it is being made again: {}", error.what()));
    }
    return nullptr;
  }

  void discard(const cache::Damaged& damage) const {
    const fs::path path = cache::path_of(folder, key);
    context.warn(fmt::format("{} is damaged, and is being made again: {}.", path.string(), damage.what()));
    unlink(path.c_str());
  }

  StreamContext context;
  std::shared_ptr<const Upstream> upstream;
  std::shared_ptr<Findings> findings;
  fs::path folder;
  std::string key;
};

class DiskFilling : public FillingStream {
 public:
  explicit DiskFilling(const Place& place)
      : FillingStream(place.context,
                      std::make_unique<cache::AccessLog>(std::shared_ptr<const std::vector<uint64_t>>(
                          place.upstream, &place.upstream->marks))),
        place_(place) {}

 private:
  void record(const Chunk& chunk) override {
    try {
      if (!std::exchange(begun_, true)) begin();
      if (writer_ && chunk.empty()) publish();
      if (writer_) writer_->add(chunk);
    } catch (const Error& error) {
      writer_.reset();
      if (!place_.findings->cannot_write.exchange(true))
        place_.context.warn(fmt::format("{} The run goes on without this cache.", error.what()));
    }
  }

  void stop_recording() override { begun_ = true; }

  void begin() {
    if (place_.findings->cannot_write || place_.context.node().facts.count == kEndless) return;
    if (auto draft = cache::Draft::begin(place_.folder, place_.key))
      writer_ = std::make_unique<cache::CacheWriter>(std::move(draft), place_.key);
  }

  void publish() {
    if (const std::string file = log()->unversioned_file(); !file.empty())
      fail("the server gives no ETag or date for {}, so a change to it would go unseen.", file);
    const NodeSetup& node = place_.context.node();
    writer_->publish(
        fmt::format("{} in {}, seed {}", node.id, home_of(node), static_cast<int64_t>(place_.context.seed())),
        log()->readings());
    place_.findings->trust(writer_->identity());
    writer_.reset();
  }

  Place place_;
  bool begun_ = false;
  std::unique_ptr<cache::CacheWriter> writer_;
};

// Reads a stored pass. If that turns out damaged, the input takes over where it left off.
class DiskReplay : public Stream {
 public:
  DiskReplay(Place place, std::unique_ptr<cache::CacheFile> file)
      : place_(std::move(place)), file_(std::move(file)) {
    cache::retell(file_->readings());
  }

  Selection restrict_to(const Selection& wanted) override {
    cursor_ = SelectionCursor(wanted);
    return wanted;
  }

  Chunk next(int64_t most) override {
    if (cursor_.run() == 0) return {};
    most = std::min(most, cursor_.run());
    Chunk chunk;
    try {
      if (!refill_) chunk = stored(most);
    } catch (const cache::Damaged& damage) {
      start_again(damage);
    }
    if (refill_) chunk = refilled(most);
    if (!chunk.empty()) cursor_.advance(chunk.size);
    return chunk;
  }

  std::optional<RandomAccess> random_access() override {
    if (!file_->uniform() ||
        file_->size() > kMostElementsABlockToFetch * static_cast<int64_t>(file_->blocks()))
      return std::nullopt;
    return RandomAccess{file_->size(), std::bind_front(&DiskReplay::fetch, this)};
  }

 private:
  Chunk fetch(std::span<const int64_t> positions) {
    while (!in_memory_) {
      try {
        return gather(positions);
      } catch (const cache::Damaged& damage) {
        start_again(damage);
        replace_file();
      }
    }
    return in_memory_->random_access()->fetch(positions);
  }

  // Makes the element's block the current one, and gives its row there.
  int64_t go_to(int64_t position) {
    const size_t block = file_->block_of(position);
    if (block != block_number_) {
      const Activity reading = Activity::relabelled(SpanKind::Read);
      block_ = file_->read(block);
      block_number_ = block;
    }
    return position - file_->first_of(block);
  }

  Chunk stored(int64_t most) {
    if (cursor_.position() >= file_->size()) return {};
    const int64_t row = go_to(cursor_.position());
    return block_.slice(row, std::min(most, block_.size - row));
  }

  Chunk gather(std::span<const int64_t> positions) {
    std::deque<Chunk> blocks;
    RowPicker picker;
    for (const int64_t position : positions) {
      const size_t before = block_number_;
      const int64_t row = go_to(position);
      if (blocks.empty() || block_number_ != before) blocks.push_back(block_);
      picker.add(blocks.back(), row);
    }
    return picker.take();
  }

  // Reading out of order needs the whole pass at once: in a new file, or in memory if there can be none.
  void replace_file() {
    const int64_t size = file_->size();
    while (!refill_->next(kMaxChunkElements).empty()) {
    }
    block_number_ = SIZE_MAX;
    if (auto fresh = std::exchange(replaced_, true) ? nullptr : place_.find()) {
      file_ = std::move(fresh);
    } else {
      const auto store = std::make_shared<PassStore>();
      PassStore::Recorder recorder(store, place_.context.node_context());
      for (DiskFilling input(place_); !(in_memory_ = store->replay());)
        recorder.record(input.next(kMaxChunkElements));
    }
    if (in_memory_ ? in_memory_->random_access().value_or(RandomAccess{-1}).size != size
                   : !file_->uniform() || file_->size() != size)
      fail("the cache was damaged, and its input has changed since the run began. Run again.");
  }

  void start_again(const cache::Damaged& damage) {
    place_.discard(damage);
    if (!place_.upstream->repeatable)
      fail(
          "the cache was damaged during the run, and its input has `deterministic: false`, so it cannot "
          "carry on. Run again.");
    refill_ = std::make_unique<DiskFilling>(place_);
  }

  Chunk refilled(int64_t most) {
    for (;;) {
      const int64_t passed_already = cursor_.position() - refill_position_;
      Chunk chunk = refill_->next(passed_already > 0 ? passed_already : most);
      refill_position_ += chunk.size;
      if (passed_already == 0 || chunk.empty()) return chunk;
    }
  }

  Place place_;
  std::unique_ptr<cache::CacheFile> file_;
  SelectionCursor cursor_;
  size_t block_number_ = SIZE_MAX;
  Chunk block_;
  StreamPtr refill_;
  int64_t refill_position_ = 0;
  bool replaced_ = false;
  StreamPtr in_memory_;
};

}  // namespace

StreamPtr open_disk_cache(const StreamContext& context) {
  const Activity finding = Activity::relabelled(SpanKind::Open);
  Place place(context);
  if (auto file = place.find()) return std::make_unique<DiskReplay>(std::move(place), std::move(file));
  return std::make_unique<DiskFilling>(place);
}

}  // namespace headrace
