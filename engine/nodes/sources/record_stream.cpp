#include "nodes/sources/record_stream.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "io/location.h"
#include "profile/activity.h"
#include "runtime/scheduling/ordered_buffer.h"

namespace headrace {
namespace {

constexpr int64_t kPartsOfTheBudget = 4;
constexpr int64_t kLeastAllowance = 32 << 10;
constexpr int64_t kFirstAllowanceOfABranch = 1 << 20;
constexpr int64_t kLeastShareForParsers = 2 << 20;
constexpr double kBytesOfAParser = 1 << 20;  // its stack, and what the allocator keeps for its thread

// Puts zeros or empty values where unread fields were left out, so that functions see the signature that they
// were traced for.
void pad(Chunk& chunk, const SignaturePtr& signature) {
  std::vector<Column> columns;
  std::map<std::string, Tensor> blanks;  // by type
  size_t next = 0;
  for (const Field& field : *signature) {
    if (next < chunk.columns.size() && (*chunk.signature)[next].name == field.name) {
      columns.push_back(std::move(chunk.columns[next++]));
      continue;
    }
    Tensor& blank = blanks[to_string(field.type)];
    if (!blank.defined()) {
      Shape shape = field.type.shape;
      for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = std::max<int64_t>(shape[axis], 0);
      blank = Tensor::empty(field.type.dtype, shape.with_leading(chunk.size));
      if (field.type.dtype != DType::Bytes) std::memset(blank.data(), 0, blank.byte_size());
    }
    columns.emplace_back(blank);
  }
  chunk.columns = std::move(columns);
  chunk.signature = signature;
}

// Makes the marker that precedes a block's elements. Only the reader knows the block's position, so it
// records the seek point.
Chunk marker(size_t file, const std::vector<int64_t>& cursor) {
  Tensor numbers = Tensor::empty(DType::Int64, {1, std::ssize(cursor) + 1});
  numbers.values<int64_t>()[0] = static_cast<int64_t>(file);
  std::copy(cursor.begin(), cursor.end(), numbers.values<int64_t>().begin() + 1);
  return {.size = 1, .columns = {Column(std::move(numbers))}};
}

bool is_marker(const Chunk& chunk) { return !chunk.empty() && !chunk.failed() && !chunk.signature; }

// A stream's part of the memory budget. All open streams share a quarter of what no node has reserved, as
// they must hold their blocks however full the budget is.
class MemoryShare {
 public:
  explicit MemoryShare(const RunContext& run) : run_(run) { ++streams; }
  MemoryShare(const MemoryShare&) = delete;
  MemoryShare& operator=(const MemoryShare&) = delete;
  ~MemoryShare() { --streams; }

  int64_t bytes() const {
    return std::max(run_.memory_budget - *run_.reserved_bytes, run_.memory_budget / 8) / kPartsOfTheBudget /
           streams;
  }

 private:
  static inline std::atomic<int64_t> streams = 0;  // in all the process's runs

  const RunContext& run_;
};

int64_t blocks_ahead(int parsers, size_t block_bytes, int64_t share) {
  const auto bytes = static_cast<int64_t>(std::max(block_bytes, kBlockBytes));
  const int64_t each = int64_t{policy::kBytesAheadPerParser} / bytes;
  return std::clamp<int64_t>(share / bytes, 1, std::max<int64_t>(each * parsers, parsers + 1));
}

class RecordStream : public Stream {
 public:
  RecordStream(const NodeContext& node, std::shared_ptr<const RecordSet> set, bool in_branch,
               SeekIndexPtr seek_index)
      : node_(node),
        set_(std::move(set)),
        in_branch_(in_branch),
        parsers_(node.run->optimize ? policy::parsers(node.run->threads, in_branch) : 1),
        seek_index_(std::move(seek_index)) {}

  Chunk next(int64_t most) override {
    for (;;) {
      Chunk chunk = next_or_marker(most);
      if (!is_marker(chunk)) {
        positions_.advance(chunk.size);
        return chunk;
      }
      const auto cursor = chunk.columns.front().dense().values<int64_t>();
      seek_index_->mark({positions_.position(), {cursor.begin(), cursor.end()}});
      if (cursor.size() == 1) seek_index_->note_part(cursor[0], positions_.position());
    }
  }

  Selection restrict_to(const Selection& wanted) override {
    const int64_t end = wanted.ranges().empty() ? kEndless : wanted.ranges().back().end;
    if (const auto last = end == kEndless ? std::nullopt : set_->locate(end - 1)) files_end_ = last->file + 1;
    Selection given = without_unwanted_files(wanted, seek(wanted.first()));
    positions_ = SelectionCursor(given);
    return given;
  }

 private:
  Selection without_unwanted_files(const Selection& wanted, int64_t from) {
    const PartNumbers starts = seek_index_ ? seek_index_->parts() : PartNumbers();
    Selection given;
    // An empty or unreadable file has no start, and goes with the one before it.
    for (int64_t file = std::max<int64_t>(starts.first, file_index_ + 1), next = file; file < starts.end();
         file = next) {
      ++next;
      while (next < starts.end() && starts.of(next) == PartNumbers::kUnknown) ++next;
      const int64_t begin = starts.of(file);
      const int64_t end = starts.of(next);
      if (begin < from || end <= begin || !wanted.within(begin, end).ranges().empty()) continue;
      for (int64_t each = file; each < next; ++each) unwanted_files_.insert(each);
      given.add(std::exchange(from, end), begin);
    }
    given.add(from, kEndless);
    return given;
  }

  int64_t seek(int64_t position) override {
    std::optional<BlockPlace> place = set_->locate(position);
    if (!place) place = place_before(position);
    if (!place || place->file >= set_->files.size()) return 0;
    if (!place->cursor.empty()) {
      const Activity opening = Activity::relabelled(SpanKind::Open);
      std::unique_ptr<RecordFile> file = set_->format->open(set_->files[place->file].path);
      if (!file->go_to(place->cursor)) return 0;
      file_ = std::move(file);
    }
    file_index_ = place->file;
    return place->position;
  }

  std::optional<BlockPlace> place_before(int64_t position) const {
    const std::optional<SeekPoint> point = seek_index_ ? seek_index_->at_or_before(position) : std::nullopt;
    if (!point || point->cursor.empty()) return std::nullopt;
    const std::vector<int64_t>& cursor = point->cursor;
    return BlockPlace{
        point->position, static_cast<size_t>(cursor.front()), {cursor.begin() + 1, cursor.end()}};
  }

  Chunk next_or_marker(int64_t most) {
    while (parsed_.empty() && !buffer_) {
      throw_if_cancelled();
      OrderedBuffer::Job job = next_job();
      if (!job.work) return std::move(job.chunk);
      if (parsers_ == 1 || bytes_cut_ < policy::kBytesBeforeParsers ||
          share_.bytes() < kLeastShareForParsers) {
        parsed_.push(job.work(job.chunk));
        continue;
      }
      node_.record().allow_parallel_calls(parsers_);
      buffer_.emplace(node_, [this, first = std::move(job)](int64_t /*room*/) mutable {
        const Activity reading(node_.record(), SpanKind::Read);
        return first.work ? std::exchange(first, {}) : next_job();
      });
    }
    if (!parsed_.empty()) return parsed_.take(most);
    const double asked = node_.record().now();
    Chunk chunk = buffer_->next(most);
    // Branches are waited for side by side, so their waits do not add up to a share of the run.
    if (!in_branch_) node_.record().add_reader_wait(node_.record().now() - asked);
    return chunk;
  }

  // The buffer counts a block as one element, however many it turns out to hold.
  OrderedBuffer::Job next_job() {
    for (; file_index_ < files_end_; close_file()) {
      throw_if_cancelled();
      if (unwanted_files_.contains(file_index_)) continue;
      try {
        const bool at_start = !file_;
        if (at_start) {
          const Activity opening = Activity::relabelled(SpanKind::Open);
          file_ = set_->format->open(set_->files[file_index_].path);
        }
        auto* budgeted = dynamic_cast<BudgetedFile*>(file_.get());
        if (budgeted != nullptr) budgeted->allow(allowance());
        if (std::optional<RecordBlock> block = file_->next_block()) {
          if (budgeted != nullptr && set_->most_needed) set_->most_needed->note(budgeted->needs());
          return job_for(std::move(*block), at_start);
        }
      } catch (const Error& error) {
        close_file();
        return {.chunk = Chunk::failure(error.problem), .limits = limits(0)};
      }
    }
    return {};
  }

  // One block is made while the end of another is still in use. A branch starts small, as the others may not
  // be open yet, unless it has waited for a server.
  int64_t allowance() const {
    const int64_t half = std::max(share_.bytes() / 2, kLeastAllowance);
    const bool starts_small = in_branch_ && bytes_cut_ == 0 && !is_remote(set_->files[file_index_].path);
    return starts_small ? std::min(half, kFirstAllowanceOfABranch) : half;
  }

  OrderedBuffer::Job job_for(RecordBlock block, bool at_start) {
    bytes_cut_ += block.bytes;
    if (at_start) block.cursor.clear();
    Chunk first =
        seek_index_ && (at_start || !block.cursor.empty()) ? marker(file_index_, block.cursor) : Chunk();
    auto work = [this, first = std::move(first), parse = std::move(block.parse)](const Chunk& /*unused*/) {
      const CpuSlot turn(node_.run->cpus);
      const Activity parsing(node_.record(), SpanKind::Read);
      std::vector<Chunk> chunks = parse();
      for (Chunk& chunk : chunks) {
        if (set_->padded && !chunk.empty() && !chunk.failed()) pad(chunk, set_->padded);
      }
      if (!first.empty()) chunks.insert(chunks.begin(), first);
      return chunks;
    };
    return {.chunk = {.size = 1}, .work = std::move(work), .limits = limits(block.bytes)};
  }

  OrderedBuffer::Limits limits(size_t block_bytes) const {
    const int64_t capacity = blocks_ahead(parsers_, block_bytes, share_.bytes());
    return {.capacity = capacity,
            .refill = std::max<int64_t>(block_bytes > policy::kBytesAheadPerParser ? 1 : capacity / 4, 1),
            .calls = parsers_};
  }

  void close_file() {
    file_.reset();
    ++file_index_;
  }

  NodeContext node_;
  MemoryShare share_{*node_.run};
  std::shared_ptr<const RecordSet> set_;
  size_t files_end_ = set_->files.size();
  bool in_branch_;
  int parsers_;
  SeekIndexPtr seek_index_;
  SelectionCursor positions_;
  std::set<size_t> unwanted_files_;
  ChunkQueue parsed_;

  // Once the buffer has started, only its driver thread uses these.
  size_t file_index_ = 0;
  std::unique_ptr<RecordFile> file_;
  size_t bytes_cut_ = 0;

  std::optional<OrderedBuffer> buffer_;  // last, as its threads use the rest
};

bool feeds(const model::StageView& source, int place) {
  return place == source.place || std::ranges::any_of(source.graph.stages[place].inputs,
                                                      [&](int input) { return feeds(source, input); });
}

// How many passes over the source interleaves have in their cycles.
double passes_in_turn(const model::StageView& source) {
  double passes = 1;
  for (const int place : source.graph.order()) {
    const model::StageView other = source.at(place);
    if (other.stage.branch >= 0 && feeds(source, other.stage.branch))
      passes *= std::max(std::min(other.input().output.count, other.stage.size), 1.0);
  }
  return passes;
}

}  // namespace

std::shared_ptr<MostNeeded> most_needed_by(const NodeSetup& node) {
  return node.state->get_shared<MostNeeded>([] { return std::make_shared<MostNeeded>(); });
}

StreamPtr record_stream(const NodeContext& node, std::shared_ptr<const RecordSet> set, bool in_branch,
                        SeekIndexPtr seek_index) {
  return std::make_unique<RecordStream>(node, std::move(set), in_branch, std::move(seek_index));
}

model::MemoryUse record_stream_memory(const model::StageView& view) {
  const model::Stage& stage = view.stage;
  const double passes = passes_in_turn(view);
  const double share = std::min(view.graph.memory_budget / kPartsOfTheBudget / passes, 1e18);
  const auto needed = stage.node != nullptr ? most_needed_by(*stage.node) : std::make_shared<MostNeeded>();
  const size_t block =
      std::max(std::min<size_t>(needed->block_bytes, static_cast<size_t>(share / 2)), kBlockBytes);
  // One block, and what it takes to make it. The sample held as much for each pass.
  const auto stated = static_cast<double>(needed->block_bytes + needed->working_bytes);
  const double working = std::min(stated > 0 ? stated : stage.working_bytes / passes, share);
  const bool parallel = stage.parsers > 1;
  const auto blocks = static_cast<double>(blocks_ahead(stage.parsers, block, static_cast<int64_t>(share)));
  // A block of text may take more once it is parsed. The sample held it in both forms.
  const double each =
      std::max(static_cast<double>(block), stated > 0 ? 0 : working - static_cast<double>(block));
  const double ahead = parallel ? (block > kBlockBytes ? blocks - 1 : blocks) * each : 0;
  return {.ahead = ahead,
          .passing = std::max(working, view.output.bytes),
          .adds_up = parallel && block > kBlockBytes,
          .at_rest = std::max(ahead, working - view.chunk_bytes()),
          .scratch = parallel ? stage.parsers * kBytesOfAParser : 0};
}

}  // namespace headrace
