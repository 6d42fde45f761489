#include <algorithm>

#include "nodes/common.h"
#include "nodes/first_elements.h"
#include "nodes/python_node.h"
#include "nodes/python_pace.h"
#include "profile/activity.h"
#include "runtime/starvation.h"
#include "runtime/window.h"

namespace headrace {
namespace {

// With fewer, workers stand idle while the reader waits for one slow job.
constexpr int kJobsAheadPerWorker = 3;

class PythonMap : public Stream {
 public:
  explicit PythonMap(const Opening& opening)
      : setup_(opening.node()),
        node_(opening.context()),
        calls_(opening.parameters().optional_integer("num_parallel_calls")),
        pool_(workers_of(setup_)),
        pace_(setup_.state->get<PythonPace>(
            "", [&] { return std::make_shared<PythonPace>(node_, *pool_, calls_); })),
        terms_(terms_of(opening)),
        key_(opening.key(opening.pass())),
        input_(opening.input()) {}

  Selection narrow(const Selection& wanted) override {
    positions_ = SelectionCursor(wanted);
    return input_->narrow(wanted);
  }

  Chunk next(int64_t most) override {
    return vetted(setup_, calls_ == 1 ? next_in_turn(most) : next_ahead(most));
  }

 private:
  Chunk next_in_turn(int64_t most) {
    if (done_.empty()) {
      Window::Job job = next_job(most);
      if (!job.work) return std::move(job.chunk);
      done_.push(job.work(job.chunk));
    }
    return done_.take(most);
  }

  Chunk next_ahead(int64_t most) {
    // A window offers room for one only when memory is short.
    if (!window_) window_.emplace(node_, [this](int64_t room) { return next_job(room == 1 ? 1 : kEndless); });
    if (window_->ready()) return window_->next(most);
    const Starvation starvation(node_.run->profile);
    Chunk chunk = window_->next(most);
    pace_->note_starvation(starvation.seconds());
    return chunk;
  }

  Window::Job next_job(int64_t most) {
    if (positions_.run() == 0) return {};
    const PythonPace::Setting pace = pace_->setting();
    Window::Job job{.chunk = input_->next(std::min({most, pace.job_size, positions_.run()})),
                    .limits = {.capacity = kJobsAheadPerWorker * pace.job_size * pace.workers,
                               .refill = pace.job_size,
                               .calls = pace.workers,
                               .calls_wait = true}};
    if (!job.chunk.empty() && !job.chunk.failed())
      job.work = [this, position = positions_.position()](const Chunk& input) {
        return run(input, position);
      };
    positions_.advance(job.chunk.size);
    return job;
  }

  python::Pool::Lease lease(int workers) {
    const Activity waiting =
        pool_->bytes_each() == 0 ? Activity(node_.record(), SpanKind::Open) : Activity::idle();
    // Each of an interleave's branches makes its own calls, and they should not queue for a single worker.
    return pool_->lease(std::max(workers, calls_ ? node_.run->threads : 1), terms_.log);
  }

  std::vector<Chunk> run(const Chunk& input, int64_t position) {
    const PythonPace::Setting pace = pace_->setting();
    const python::Pool::Lease worker = lease(pace.workers);
    std::optional<ComputeTurn> turn;
    if (pace.computes) turn.emplace(node_.run->cpus);
    const Visiting visiting(node_.record(), Visit::Kind::Call, &input.origins);
    const Activity calling(node_.record(), SpanKind::Map);
    const double began = node_.run->profile.seconds();
    python::Outcome outcome = python::map_elements(*worker, terms_, input, key_, position);
    pace_->note_job(input.size, std::max<size_t>(input.byte_size(), outcome.usage.end),
                    node_.run->profile.seconds() - began, outcome.usage);
    return std::move(outcome.chunks);
  }

  const NodeSetup& setup_;
  const NodeContext node_;
  const std::optional<int64_t> calls_;
  const std::shared_ptr<python::Pool> pool_;
  const std::shared_ptr<PythonPace> pace_;
  const python::Terms terms_;
  const RandomKey key_;
  StreamPtr input_;
  SelectionCursor positions_;
  ChunkQueue done_;
  std::optional<Window> window_;  // last, as its threads use the rest
};

void probe(const NodeSetup& node, python::Pool::Lease worker, const python::Terms& terms,
           const std::function<bool(const python::Outcome&)>& enough) {
  int64_t position = 0;
  show_first_elements(*node.inputs.front(), [&](const Chunk& element) {
    return enough(python::map_elements(*worker, terms, element, {}, position++));
  });
}

void describe(const NodeSetup& node, NodeFacts& facts) {
  describe_python(node, facts, depends_on_item(node) ? nullptr : probe);
}

}  // namespace

NodeDescriptor python_map_node() {
  NodeDescriptor node{
      .type = "python_map",
      .title = "Python map",
      .family = NodeFamily::Transform,
      .help = "Applies a Python function of yours to each element, in worker processes.",
      .parameters = python_parameters(
          "A function, written module:function. It takes fields by name as NumPy values, and returns as a "
          "map's does.",
          {parallel_calls_parameter("How many workers. With 1, the work happens when the reader asks.")}),
      .describe = describe,
      .open = open_stream<PythonMap>,
      .flow = ElementFlow::KeepsPositions};
  node.parameters.insert(node.parameters.begin(), input_parameter());
  node.parameters.push_back(on_error_parameter());
  return node;
}

}  // namespace headrace
