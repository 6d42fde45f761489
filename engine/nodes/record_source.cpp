#include "nodes/record_source.h"

#include <algorithm>
#include <tuple>

#include "core/text.h"
#include "io/location.h"
#include "nodes/record_files.h"
#include "profile/activity.h"
#include "runtime/machine.h"
#include "runtime/window.h"

namespace headrace {
namespace {

// A pass that is over by then starts no thread, which matters to an interleave over thousands of files.
constexpr size_t kBytesBeforeThreads = size_t{1} << 20;
// One thread cuts the blocks, and cannot keep more than this many others busy.
constexpr int kMostParsers = 16;
// An interleave's branches already overlap one another.
constexpr int kMostParsersInABranch = 4;
constexpr size_t kBytesAheadPerParser = size_t{1} << 20;
constexpr int64_t kBytesWorthAnnouncing = int64_t{2} << 30;

struct RecordSet {
  std::vector<NamedFile> files;
  std::shared_ptr<const RecordFormat> format;
  bool is_whole = true;  // else the format's positions are not its own

  std::optional<BlockPlace> locate(int64_t position) const {
    return is_whole ? format->locate(position) : std::nullopt;
  }
};

struct FileShare {
  int64_t index;
  int64_t count;
};

// For the source that this thread is about to open.
thread_local std::optional<FileShare> share_to_open;

std::shared_ptr<RecordSet> set_of(const NodeSetup& node, const Parameters& resolved, MakeFormat make,
                                  const NodeContext* running) {
  return node.prepared<RecordSet>(resolved, [&](const Parameters& parameters) {
    auto set = std::make_shared<RecordSet>(RecordSet{parameters.files("path")});
    try {
      set->format = make({node, parameters, set->files, running});
    } catch (Error& error) {
      if (error.problem.parameter.empty()) {
        error.problem.parameter = "path";
        error.problem.kind = ProblemKind::Data;
      }
      throw;
    }
    return set;
  });
}

// Goes ahead of a block's elements, as only their reader can count its way to the block's position.
Chunk signpost(size_t file, const std::vector<int64_t>& cursor) {
  Tensor numbers = Tensor::empty(DType::Int64, {1, std::ssize(cursor) + 1});
  numbers.values<int64_t>()[0] = static_cast<int64_t>(file);
  std::copy(cursor.begin(), cursor.end(), numbers.values<int64_t>().begin() + 1);
  return {.size = 1, .columns = {Column(std::move(numbers))}};
}

bool is_signpost(const Chunk& chunk) { return !chunk.empty() && !chunk.failed() && !chunk.signature; }

class RecordStream : public Stream {
 public:
  RecordStream(const NodeContext& node, std::shared_ptr<const RecordSet> set, bool in_branch, TrailPtr trail)
      : node_(node),
        set_(std::move(set)),
        in_branch_(in_branch),
        parsers_(node.run->optimize
                     ? std::min(node.run->threads, in_branch ? kMostParsersInABranch : kMostParsers)
                     : 1),
        trail_(std::move(trail)) {}

  Chunk next(int64_t most) override {
    for (;;) {
      Chunk chunk = next_or_signpost(most);
      if (!is_signpost(chunk)) {
        position_ += chunk.size;
        return chunk;
      }
      const auto cursor = chunk.columns.front().dense().values<int64_t>();
      trail_->mark({position_, {cursor.begin(), cursor.end()}});
    }
  }

  Selection narrow(const Selection& wanted) override {
    const int64_t end = wanted.ranges().empty() ? kEndless : wanted.ranges().back().end;
    if (const auto last = end == kEndless ? std::nullopt : set_->locate(end - 1)) files_end_ = last->file + 1;
    return Stream::narrow(wanted);
  }

 private:
  int64_t seek(int64_t position) override {
    std::optional<BlockPlace> place = set_->locate(position);
    if (!place) place = landmark_before(position);
    if (!place || place->file >= set_->files.size()) return 0;
    if (!place->cursor.empty()) {
      const Activity opening = Activity::relabelled(SpanKind::Open);
      std::unique_ptr<RecordFile> file = set_->format->open(set_->files[place->file].path);
      if (!file->go_to(place->cursor)) return 0;
      file_ = std::move(file);
    }
    file_index_ = place->file;
    return position_ = place->position;
  }

  std::optional<BlockPlace> landmark_before(int64_t position) const {
    const std::optional<Landmark> landmark = trail_ ? trail_->at_or_before(position) : std::nullopt;
    if (!landmark || landmark->cursor.empty()) return std::nullopt;
    const std::vector<int64_t>& cursor = landmark->cursor;
    return BlockPlace{
        landmark->position, static_cast<size_t>(cursor.front()), {cursor.begin() + 1, cursor.end()}};
  }

  Chunk next_or_signpost(int64_t most) {
    while (parsed_.empty() && !window_) {
      throw_if_cancelled();
      if (parsers_ > 1 && bytes_cut_ >= kBytesBeforeThreads) {
        node_.record().allow_parallel_calls(parsers_);
        window_.emplace(node_, [this](int64_t /*room*/) {
          const Activity reading(node_.record(), SpanKind::Read);
          return next_job();
        });
      } else if (Window::Job job = next_job(); job.work) {
        parsed_.push(job.work(job.chunk));
      } else {
        return std::move(job.chunk);
      }
    }
    if (!parsed_.empty()) return parsed_.take(most);
    const double asked = node_.record().now();
    Chunk chunk = window_->next(most);
    // Branches are waited for side by side, so their waits do not add up to a share of the run.
    if (!in_branch_) node_.record().add_reader_wait(node_.record().now() - asked);
    return chunk;
  }

  // The window counts a block as one element, however many it turns out to hold.
  Window::Job next_job() {
    for (; file_index_ < files_end_; close_file()) {
      throw_if_cancelled();
      try {
        const bool at_start = !file_;
        if (at_start) {
          const Activity opening = Activity::relabelled(SpanKind::Open);
          file_ = set_->format->open(set_->files[file_index_].path);
        }
        if (std::optional<RecordBlock> block = file_->next_block())
          return job_for(std::move(*block), at_start);
      } catch (const Error& error) {
        close_file();
        return {.chunk = Chunk::failure(error.problem), .limits = limits(0)};
      }
    }
    return {};
  }

  Window::Job job_for(RecordBlock block, bool at_start) {
    bytes_cut_ += block.bytes;
    if (at_start) block.cursor.clear();
    Chunk first =
        trail_ && (at_start || !block.cursor.empty()) ? signpost(file_index_, block.cursor) : Chunk();
    auto work = [this, first = std::move(first), parse = std::move(block.parse)](const Chunk& /*unused*/) {
      const ComputeTurn turn(node_.run->cpus);
      const Activity parsing(node_.record(), SpanKind::Read);
      std::vector<Chunk> chunks = parse();
      if (!first.empty()) chunks.insert(chunks.begin(), first);
      return chunks;
    };
    return {.chunk = {.size = 1}, .work = std::move(work), .limits = limits(block.bytes)};
  }

  Window::Limits limits(size_t block_bytes) const {
    const auto each = static_cast<int64_t>(kBytesAheadPerParser / std::max(block_bytes, kBlockBytes));
    return {.capacity = std::max<int64_t>(each * parsers_, parsers_ + 1),
            .refill = std::max<int64_t>(each * parsers_ / 4, 1),
            .calls = parsers_};
  }

  void close_file() {
    file_.reset();
    ++file_index_;
  }

  NodeContext node_;
  std::shared_ptr<const RecordSet> set_;
  size_t files_end_ = set_->files.size();
  bool in_branch_;
  int parsers_;
  TrailPtr trail_;
  int64_t position_ = 0;
  ChunkQueue parsed_;

  // These are the window's once it has started.
  size_t file_index_ = 0;
  std::unique_ptr<RecordFile> file_;
  size_t bytes_cut_ = 0;

  std::optional<Window> window_;  // last, as its threads use the rest
};

StreamPtr open_share(const Opening& opening, const RecordSet& whole, FileShare share) {
  auto set = std::make_shared<RecordSet>(RecordSet{.format = whole.format, .is_whole = false});
  for (int64_t file = share.index; file < std::ssize(whole.files); file += share.count)
    set->files.push_back(whole.files[file]);
  return std::make_unique<RecordStream>(opening.context(), set, opening.pass().item != nullptr,
                                        opening.trail(fmt::format("{} of {}", share.index, share.count)));
}

// Stands for an item's files, which the check could not see, and which may be skipped.
class FailedItem : public Stream {
 public:
  explicit FailedItem(const Problem& why)
      : failure_(Chunk::failure({.message = why.message, .code = why.code})) {}
  Chunk next(int64_t /*most*/) override { return std::exchange(failure_, {}); }

 private:
  Chunk failure_;
};

bool add_up_to(const std::vector<NamedFile>& files, int64_t bytes) {
  try {
    return std::ranges::any_of(
        files, [&](const NamedFile& file) { return (bytes -= file_status(file.path).size) < 0; });
  } catch (const Error&) {
    return false;  // it fails in its turn, when it is read
  }
}

bool drain(const NodeContext& node, RecordSet set, bool in_branch) {
  RecordStream stream(node, std::make_shared<const RecordSet>(std::move(set)), in_branch, nullptr);
  bool sound = true;
  for (Chunk chunk; !(chunk = stream.next(kMaxChunkElements)).empty();) sound = sound && !chunk.failed();
  return sound;
}

// The first thing that sets two files' fields apart, other than their lengths. Empty if there is none.
std::string difference(const Signature& some, const Signature& others) {
  const auto outline = [](const Field& field) {
    return std::tuple(field.name, field.type.dtype, field.type.shape.rank());
  };
  const auto [one, other] = std::ranges::mismatch(some, others, {}, outline, outline);
  if (one == some.end() && other == others.end()) return {};
  const auto shown = [](auto field, const Signature& all) {
    return field == all.end() ? "nothing" : to_string(Signature{*field});
  };
  return fmt::format("{} against {}", shown(one, some), shown(other, others));
}

// Each item's types are its own files', and a batch cannot hold two.
void warn_if_items_differ(const Opening& opening, const RecordSet& set) {
  if (!set.format->signature || set.format->signature->empty() || set.format->count == 0) return;
  struct Item {
    std::string path;
    SignaturePtr signature;
  };
  const Item item{set.files.front().path, set.format->signature};
  const auto& state = opening.node().state;
  const auto first = state->get<Item>("first item", [&] { return std::make_shared<Item>(item); });
  const std::string how = difference(*first->signature, *item.signature);
  if (how.empty()) return;
  // One example is enough, however many files there are.
  opening.warn(*state->get<std::string>("first difference", [&] {
    return std::make_shared<std::string>(
        fmt::format("{} and {} do not give the same fields and types ({}), as each is looked at on its own. "
                    "State them in "
                    "this node's parameters, or give it all the files as one path.",
                    first->path, item.path, how));
  }));
}

}  // namespace

bool RecordRequest::scan(const std::shared_ptr<const RecordFormat>& format) const {
  if (running != nullptr) return drain(*running, {files, format}, true);
  if (node.options->log && add_up_to(files, kBytesWorthAnnouncing)) {
    node.options->log(
        fmt::format("{}: reading over {} to infer types. State them, and the run starts at once.", node.id,
                    format_bytes(kBytesWorthAnnouncing)));
  }
  // The check has no run, so this is a small one of its own. Its threads start only if the files are large.
  Profile unseen({{.id = "scan"}}, false);
  const CheckOptions& options = *node.options;
  RunContext run(unseen, options.threads > 0 ? options.threads : default_threads(options.local_ranks),
                 default_memory_budget(options.local_ranks), options.optimize);
  return drain({&run, 0}, {files, format}, false);
}

RecordFiles record_files(const NodeSetup& source) {
  const auto set = source.state->get<RecordSet>("", [] { return std::shared_ptr<RecordSet>(); });
  return set ? RecordFiles{std::ssize(set->files), set->locate(0).has_value()} : RecordFiles();
}

StreamPtr open_share_of_files(const Opening& reader, int64_t index, int64_t count) {
  struct Asking {
    ~Asking() { share_to_open.reset(); }
  } const asking;
  share_to_open = {index, count};
  StreamPtr input = reader.input();
  input->addressable_size();  // which opens it now, on this thread
  return input;
}

ParameterSpec path_parameter() {
  return {.name = "path",
          .type = ParameterType::Files,
          .help = "A file, a glob, a brace range, or a list of those."};
}

void describe_record_source(const NodeSetup& node, NodeFacts& facts, MakeFormat make) {
  if (node.parameters.need_item()) return;
  const auto set = set_of(node, node.parameters, make, nullptr);
  facts.signature = set->format->signature;
  facts.count = set->format->count;
  facts.warnings = set->format->warnings;
  facts.summary = count_of(std::ssize(set->files), "file");
  if (facts.count) facts.summary = count_of(*facts.count, "record") + " · " + facts.summary;
}

StreamPtr open_record_source(const Opening& opening, MakeFormat make, WrapStream wrap) {
  const NodeContext node = opening.context();
  std::shared_ptr<RecordSet> set;
  try {
    set = set_of(opening.node(), opening.parameters(), make, &node);
  } catch (const Error& error) {
    if (error.problem.kind == ProblemKind::Design) throw;
    return std::make_unique<FailedItem>(error.problem);
  }
  if (share_to_open) return open_share(opening, *set, *share_to_open);
  if (opening.node().parameters.need_item()) {
    for (const Problem& warning : set->format->warnings) opening.warn(warning.message);
    warn_if_items_differ(opening, *set);
  }
  StreamPtr stream =
      std::make_unique<RecordStream>(node, set, opening.pass().item != nullptr, opening.trail());
  if (wrap != nullptr) return wrap(std::move(stream), set->format);
  return stream;
}

}  // namespace headrace
