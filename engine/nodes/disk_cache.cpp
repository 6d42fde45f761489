#include <algorithm>
#include <deque>
#include <set>

#include "cache/cache_file.h"
#include "io/listing.h"
#include "nodes/cache_streams.h"
#include "nodes/source_files.h"
#include "pipeline/fingerprint.h"
#include "pipeline/training_warnings.h"
#include "profile/activity.h"
#include "runtime/pass_store.h"
#include "runtime/row_picker.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

// An element out of order costs its whole block, so smaller ones than that allows are better shuffled in
// memory.
constexpr int64_t kMostElementsABlockToFetch = 16;

// Raise it whenever the same pipeline comes to give other elements, or caches would keep the old ones.
constexpr int kResultsVersion = 2;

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
    for (const Ingredient& part : recipe_of(input)) {
      for (const std::string& text : {part.node, part.name, part.value}) add(text);
      // Any text from --set may be a path, from the current folder.
      if (part.name.starts_with("variable ") &&
          !variables.texts_from_command_line(part.name.substr(9)).empty())
        add(fs::current_path().string());
    }
    // A function may build URLs from a variable, whose password is then needed to ask after them.
    for (const Value::Entry& variable : variables.all().entries) with_credentials_hidden(variable.value.text);
    for (const NodeSetup* node : upstream_of(input)) add_node(*node);
    std::sort(marks.begin(), marks.end());
  }

  void add(std::string_view text) { hash = cache::long_hash_of(hash.append(text)); }

  void add_node(const NodeSetup& node) {
    const Parameters& parameters = node.parameters;
    if (parameters.has("device") && parameters.text("device") != "cpu")
      add(node.id + (node.facts.on_gpu ? " gpu" : ""));
    if (gives_up_order(parameters)) repeatable = false;
    for_each_source_file(node, [&](std::string_view name, const FileStatus& status) {
      marks.push_back(cache::mark_of(resolve_path(parameters.directory(), name), status));
      add(fmt::format("{} {} {}", name, status.size, status.version));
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

// Where one pass's cache lies, or will.
struct Place {
  explicit Place(const Opening& opening)
      : opening(opening),
        upstream(opening.node().state->get<Upstream>(
            "", [&] { return std::make_shared<Upstream>(opening.node()); })),
        findings(opening.node().state->get<Findings>("", [] { return std::make_shared<Findings>(); })),
        folder(cache_folder(opening.parameters())),
        key(cache::long_hash_of(
            fmt::format("{} {} {}", upstream->hash, opening.seed(), pass_name(opening)))) {
    struct Swept {};
    opening.node().state->get<Swept>(folder, [&] {
      cache::sweep(folder);
      return std::make_shared<Swept>();
    });
  }

  // Null unless there is a sound one that is not stale.
  std::unique_ptr<cache::CacheFile> find() const {
    try {
      auto file = cache::CacheFile::open(folder, key);
      if (!file || findings->trusts(file->identity())) return file;
      if (!cache::still_hold(file->readings())) return nullptr;
      // Damage found halfway is made good from the input, which needs it to give the same order again.
      for (size_t block = 0; !upstream->repeatable && block < file->blocks(); ++block) file->read(block);
      findings->trust(file->identity());
      return file;
    } catch (const cache::Damaged& damage) {
      discard(damage);
    } catch (const Error& error) {  // such as for a URL in the data, whose query was not kept
      opening.warn(fmt::format("the cache may be stale, so it is being made again: {}", error.what()));
    }
    return nullptr;
  }

  void discard(const cache::Damaged& damage) const {
    const fs::path path = cache::path_of(folder, key);
    opening.warn(fmt::format("{} is damaged, and is being made again: {}.", path.string(), damage.what()));
    unlink(path.c_str());
  }

  Opening opening;
  std::shared_ptr<const Upstream> upstream;
  std::shared_ptr<Findings> findings;
  fs::path folder;
  std::string key;
};

class DiskFilling : public FillingStream {
 public:
  explicit DiskFilling(const Place& place)
      : FillingStream(place.opening,
                      std::make_unique<cache::ReadingLog>(std::shared_ptr<const std::vector<uint64_t>>(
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
        place_.opening.warn(fmt::format("{} The run goes on without this cache.", error.what()));
    }
  }

  void stop_recording() override { begun_ = true; }

  void begin() {
    if (place_.findings->cannot_write || place_.opening.node().facts.count == kEndless) return;
    if (auto draft = cache::Draft::begin(place_.folder, place_.key))
      writer_ = std::make_unique<cache::CacheWriter>(std::move(draft), place_.key);
  }

  void publish() {
    if (const std::string file = log()->unversioned_file(); !file.empty())
      fail("the server gives no ETag or date for {}, so a change to it would go unseen.", file);
    const NodeSetup& node = place_.opening.node();
    writer_->publish(
        fmt::format("{} in {}, seed {}", node.id, home_of(node), static_cast<int64_t>(place_.opening.seed())),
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

  Selection narrow(const Selection& wanted) override {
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

  std::optional<int64_t> addressable_size() override {
    const bool worthwhile =
        file_->size() <= kMostElementsABlockToFetch * static_cast<int64_t>(file_->blocks());
    return file_->uniform() && worthwhile ? std::optional(file_->size()) : std::nullopt;
  }

  Chunk fetch(std::span<const int64_t> positions) override {
    while (!in_memory_) {
      try {
        return gather(positions);
      } catch (const cache::Damaged& damage) {
        start_again(damage);
        replace_file();
      }
    }
    return in_memory_->fetch(positions);
  }

 private:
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
      PassStore::Recorder recorder(store, place_.opening.context());
      for (DiskFilling input(place_); !(in_memory_ = store->replay());)
        recorder.record(input.next(kMaxChunkElements));
    }
    if (in_memory_ ? in_memory_->addressable_size() != size : !file_->uniform() || file_->size() != size)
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

StreamPtr open_disk_cache(const Opening& opening) {
  const Activity finding = Activity::relabelled(SpanKind::Open);
  Place place(opening);
  if (auto file = place.find()) return std::make_unique<DiskReplay>(std::move(place), std::move(file));
  return std::make_unique<DiskFilling>(place);
}

}  // namespace headrace
