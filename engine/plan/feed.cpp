#include "plan/feed.h"

#include "cuda/device/gpu.h"
#include "pipeline/storing/fingerprint.h"
#include "pipeline/upstream.h"
#include "plan/run_core.h"
#include "profile/activity.h"
#include "runtime/streams/chunk_queue.h"

namespace headrace {
namespace {

// A reader that is quicker than this takes all that is at hand, which saves waking a thread for each element.
constexpr double kQuickStepSeconds = 1e-3;
// For such a reader, up to this many elements are fetched ahead.
constexpr int64_t kMostAhead = 16;

// A cache, a constant, a file's mapping or another field may stand behind the same memory.
bool needs_a_copy(const Tensor& tensor) {
  if (tensor.dtype() == DType::Bytes || cuda::is_on_gpu(tensor)) return false;
  return tensor.owner().use_count() != 1 || tensor.owner()->foreign() != nullptr;
}

void unshare(Column& column) {
  if (std::ranges::none_of(column.tensors(), needs_a_copy)) return;
  column = column.transformed(
      [](const Tensor& tensor) { return needs_a_copy(tensor) ? copy_of(tensor) : tensor; });
}

// Copies what is shared. It takes chunks whole, as a part of one would share memory with the rest.
class UnsharingStream : public Stream {
 public:
  explicit UnsharingStream(StreamPtr input) : input_(std::move(input)) {}

  Selection restrict_to(const Selection& wanted) override { return input_->restrict_to(wanted); }

  Chunk next(int64_t most) override {
    if (own_.empty()) {
      Chunk chunk = input_->next(kMaxChunkElements);
      for (Column& column : chunk.columns) unshare(column);
      own_.push(std::move(chunk));
    }
    return own_.take(most);
  }

 private:
  StreamPtr input_;
  ChunkQueue own_;
};

// It copies shared memory before any last prefetch, so that the copying overlaps the training step.
class UnsharedStreams : public PlanStreams {
 public:
  UnsharedStreams(const Plan& plan, RunContext& run, uint64_t seed)
      : PlanStreams(plan, run, seed), last_maker_(&past_prefetches(plan.output())) {}

  StreamPtr open(const NodeSetup& node, const PassRequest& request) override {
    StreamPtr stream = PlanStreams::open(node, request);
    if (&node.effective() != last_maker_) return stream;
    return std::make_unique<UnsharingStream>(std::move(stream));
  }

 private:
  const NodeSetup* last_maker_;
};

std::string name_for_reader(const CheckedPipeline& pipeline) {
  std::string name = "consumer";
  while (pipeline.find(name) != nullptr) name += '_';
  return name;
}

}  // namespace

// Each epoch's streams are read by a thread of their own, and only on request. The caller's thread merely
// waits, so it can give up waiting without losing anything.
class Feed::Driver : public RunCore {
 public:
  Driver(CheckedPipeline pipeline, const RunOptions& options, const std::string& reader)
      : RunCore(std::move(pipeline), options, reader),
        streams_(plan_, context_, seed_),
        delivery_(options.sink_takes_gpu_elements ? GpuDelivery::AtOnce : GpuDelivery::HostCopies) {}

  const CheckedPipeline& pipeline() const { return pipeline_; }
  uint64_t seed() const { return seed_; }

  Progress progress_now() const {
    const std::lock_guard lock(mutex_);
    return progress();
  }

  void begin_epoch(Progress from) {
    const std::lock_guard turning(turn_mutex_);
    if (closed_) throw Cancelled();
    stop_reader();
    const std::lock_guard lock(mutex_);
    go_to(std::move(from));
    if (!std::exchange(started_, true)) start(kEndless, kEndless);
    profile_->end_epoch();
    profile_->begin_epoch();
    start_reader();
  }

  void seek(int64_t position) {
    const std::lock_guard turning(turn_mutex_);
    if (!reader_.joinable()) throw Cancelled();
    stop_reader();
    const std::lock_guard lock(mutex_);
    if (position == 0) {  // the epoch starts again, so earlier settings no longer apply
      seek_indexes_.restart();
      for (auto& [id, node] : progress_.resumed) node.segments.clear();
    }
    progress_.in_epoch = position;
    start_reader();
  }

  void end_epoch() {
    const std::lock_guard turning(turn_mutex_);
    stop_reader();
    profile_->end_epoch();
  }

  void close() {
    const std::lock_guard turning(turn_mutex_);
    if (std::exchange(closed_, true)) return;
    stop_reader();
    finish();
    context_.ledger->release_idle_blocks();  // elements that the caller keeps also keep the pool
  }

  std::optional<Chunk> next(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    if (!reading_) throw Cancelled();
    if (step_) end_span();
    if (!has_answer()) {
      ask();
      if (patience.count() == 0) return std::nullopt;
      if (!answered_.wait_for(lock, patience, [&] { return has_answer() || !reading_; })) return std::nullopt;
      if (!reading_) throw Cancelled();
    }
    const double waited = end_span();
    Chunk element = at_hand_.take(1);
    profile_->delivered(element.size, waited);
    if (element.empty() && failure_) throw Error(*failure_);
    if (element.empty()) return element;
    quick_turns_ = waited + last_step_seconds_ < kQuickStepSeconds ? quick_turns_ + 1 : 0;
    if (at_hand_.size() < kMostAhead / 2 && wants_more()) request();
    begin_step(element);
    return element;
  }

  std::optional<bool> at_end(std::chrono::milliseconds patience) {
    std::unique_lock lock(mutex_);
    if (!has_answer()) request();
    if (!answered_.wait_for(lock, patience, [&] { return has_answer() || !reading_; })) return std::nullopt;
    if (!reading_) throw Cancelled();
    return at_hand_.empty() && !failure_;
  }

 private:
  struct Step {
    Step(NodeRecord& record, Origins of)
        : origins(std::move(of)), visiting(record, Visit::Kind::Call, &origins) {}

    Origins origins;
    VisitScope visiting;
  };
  struct OpenSpan {
    int row;
    double began;
  };

  bool has_answer() const { return !at_hand_.empty() || ended_; }

  void ask() {
    if (!span_) begin_span(SpanKind::Wait, 0);
    request();
  }

  bool wants_more() const { return quick_turns_ > kMostAhead && at_hand_.size() < kMostAhead && !ended_; }

  void request() {
    if (wanted_ > 0) return;
    wanted_ = last_step_seconds_ < kQuickStepSeconds ? kMaxChunkElements : 1;
    asked_.notify_one();
  }

  void begin_span(SpanKind kind, int64_t number) {
    const double now = profile_->seconds();
    span_ = {consumer_.record().begin(kind, now, number), now};
  }

  void begin_step(const Chunk& element) {
    advance(1);
    consumer_.record().add_elements(1);
    step_.emplace(consumer_.record(), consumer_.record().keeps_flow() ? element.origins : Origins());
    begin_span(SpanKind::Train, ++steps_);
  }

  // Returns how long the span lasted.
  double end_span() {
    if (!span_) return 0;
    const double now = profile_->seconds();
    const auto [row, began] = *std::exchange(span_, std::nullopt);
    consumer_.record().end(row, now);
    if (step_) last_step_seconds_ = now - began;
    step_.reset();
    return now - began;
  }

  void start_reader() {
    reader_ = std::jthread([this, from = progress_](const std::stop_token& stop) { read(stop, from); });
    reading_ = true;
  }

  void stop_reader() {
    {
      const std::lock_guard lock(mutex_);
      reading_ = false;
      end_span();
    }
    answered_.notify_all();
    reader_ = {};
    const std::lock_guard lock(mutex_);
    at_hand_ = {};
    failure_.reset();
    wanted_ = 0;
    ended_ = false;
  }

  void read(const std::stop_token& stop, const Progress& from) {
    StopControl control(stop);
    const WorkScope scope(work_under(control));
    const SkipLog::Collector collector(skips_);
    std::optional<Problem> failure;
    try {
      const StreamPtr output = open_epoch(streams_, from, delivery_);
      for (Chunk chunk; !(chunk = output->next(await_request(stop))).empty();) {
        if (chunk.failed()) throw error_of(chunk, plan_.output());
        answer([&] { at_hand_.push(std::move(chunk)); });
      }
    } catch (const std::exception& error) {
      failure = problem_of(error);
    }
    if (stop.stop_requested()) {
      skips_ = {};
      return;
    }
    answer([&] {
      failure_ = std::move(failure);
      ended_ = true;
    });
  }

  int64_t await_request(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!asked_.wait(lock, stop, [&] { return wanted_ > 0; })) throw Cancelled();
    return wanted_;
  }

  template <typename Give>
  void answer(Give give) {
    skips_.report_to(*profile_);
    {
      const std::lock_guard lock(mutex_);
      give();
      if (!wants_more()) wanted_ = 0;
    }
    answered_.notify_all();
  }

  UnsharedStreams streams_;
  GpuDelivery delivery_;

  mutable std::mutex mutex_;
  std::condition_variable_any asked_;
  std::condition_variable answered_;
  bool reading_ = false;
  int64_t wanted_ = 0;
  ChunkQueue at_hand_;
  int64_t quick_turns_ = 0;  // in a row
  bool ended_ = false;
  std::optional<Problem> failure_;  // why it ended
  std::optional<OpenSpan> span_;    // a step, or else a wait
  std::optional<Step> step_;
  int64_t steps_ = 0;
  double last_step_seconds_ = kQuickStepSeconds;

  std::mutex turn_mutex_;  // held from one epoch to the next, and taken before the other
  bool started_ = false;
  bool closed_ = false;
  std::jthread reader_;
};

Feed::Feed(CheckedPipeline pipeline, RunOptions options) {
  options.resume.emplace();
  const std::string reader = name_for_reader(pipeline);
  driver_ = std::make_unique<Driver>(std::move(pipeline), options, reader);
}

Feed::~Feed() { close(); }

const CheckedPipeline& Feed::pipeline() const { return driver_->pipeline(); }
uint64_t Feed::seed() const { return driver_->seed(); }
std::shared_ptr<const Profile> Feed::profile() const { return driver_->profile(); }
void Feed::begin_epoch(Progress from) { driver_->begin_epoch(std::move(from)); }
void Feed::seek(int64_t position) { driver_->seek(position); }
void Feed::end_epoch() { driver_->end_epoch(); }
void Feed::close() { driver_->close(); }
std::optional<Chunk> Feed::next(std::chrono::milliseconds patience) { return driver_->next(patience); }
std::optional<bool> Feed::at_end(std::chrono::milliseconds patience) { return driver_->at_end(patience); }
Progress Feed::progress() const { return driver_->progress_now(); }

}  // namespace headrace
