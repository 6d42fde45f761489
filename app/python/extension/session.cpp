#include "app/python/extension/session.h"

#include <algorithm>

#include "app/python/extension/lent_tensor.h"
#include "core/text.h"
#include "nodes/catalogue.h"
#include "nodes/order/shard.h"
#include "pipeline/upstream.h"
#include "plan/plan.h"
#include "recording/broadcast.h"
#include "runtime/scheduling/control.h"

namespace headrace::python {
namespace {

const char* exception_for(const Problem& error) {
  return error.kind == ProblemKind::Data ? "DataError" : "PipelineError";
}

bool drops_remainder(const NodeSetup* node) {
  return node->parameters.has("drop_remainder") && node->parameters.boolean("drop_remainder");
}

nb::dict describe_shard(const NodeSetup& node) {
  const ShardSpec spec(node);
  nb::dict shard;
  shard["id"] = to_str(node.id);
  shard["count"] = spec.count;
  shard["count_is_auto"] = !node.parameters.optional_integer("count");
  shard["index_is_auto"] = !node.parameters.optional_integer("index");
  shard["by_is_stated"] = node.parameters.has("by");
  shard["even"] = to_str(even_of(node.parameters));
  return shard;
}

nb::list to_list(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(to_str(text));
  return list;
}

}  // namespace

template <typename Action>
auto Session::translated(Action action) const {
  try {
    return action();
  } catch (const Error& error) {
    raise_error("DataError", file_->describe(error.problem), code_of(error.problem));
  } catch (const Cancelled&) {
    raise_error("Error", "this epoch was ended meanwhile, by close() or by another loop over the loader.");
  }
}

Session::Session(const std::string& path, SessionOptions options) : options_(std::move(options)) {
  refuse_if_forked();
  watch_for_forks();
  options_.check.log = log_to_stderr;  // not sys.stderr, because the engine's threads never wait for the GIL
  options_.run.detail.flow = options_.watch;
  check(path);
  profile_ = feed_->profile();
  if (broadcast_) broadcast_->show(profile_);
}

void Session::check(const std::string& path) {
  interruptibly([&](const std::stop_token& stop) {
    file_ = std::make_unique<LoadedPipeline>(
        path, LoadOptions{options_.check, "Load it with allow_python=True.", /*anchors_paths=*/true,
                          options_.text, options_.places});
    file_->check(builtin_catalogue(), stop);
    if (!options_.watch || file_->worst_error() != nullptr) return;
    try {
      broadcast_ = std::make_unique<Broadcast>(
          copy_of(file_->checked_document(), builtin_catalogue(), file_->options()));
    } catch (const Error& error) {
      file_->pipeline.problems.push_back(error.problem);
    }
  });
  if (const Problem* worst = file_->worst_error()) {
    std::vector<std::string> lines;
    for (const Problem& problem : file_->pipeline.problems) {
      if (problem.kind != ProblemKind::Warning) lines.push_back(file_->describe(problem));
    }
    raise_error(exception_for(*worst), join(lines, "\n"), code_of(*worst));
  }
  feed_ = std::make_shared<Feed>(std::move(file_->pipeline), options_.run);
}

Session::~Session() {
  if (is_forked())
    new (std::nothrow) auto(std::tuple(std::move(feed_), std::move(profile_), std::move(broadcast_)));
}

std::shared_ptr<Feed> Session::open_feed() const {
  refuse_if_forked();
  if (!feed_) raise_error("Error", "this loader is closed.");
  return feed_;
}

nb::dict Session::facts() const {
  const std::shared_ptr<Feed> feed = open_feed();
  const Plan plan = make_plan(feed->pipeline());
  nb::list warnings;
  for (const Problem& problem : feed->pipeline().problems)
    warnings.append(nb::make_tuple(to_str(code_of(problem)), to_str(file_->describe(problem))));
  std::vector<std::string> classes;
  nb::list shards;
  for (const NodeSetup* node : plan.nodes) {
    if (classes.empty()) classes = node->facts.source.class_names;
    if (node->is(NodeRole::Shard) && !node->parameters.need_item()) shards.append(describe_shard(*node));
  }
  const std::optional<int64_t> count = plan.output().facts.count;
  nb::dict facts;
  facts["warnings"] = warnings;
  facts["classes"] = to_list(classes);
  facts["shards"] = shards;
  facts["count"] = count && count != kEndless ? nb::object(nb::int_(*count)) : nb::none();
  facts["endless"] = count == kEndless;
  facts["may_fall_short"] = plan.output().facts.may_fall_short;
  facts["uses_gpu"] =
      std::ranges::any_of(plan.nodes, [](const NodeSetup* node) { return node->facts.on_gpu; });
  facts["drops_remainder"] = std::ranges::any_of(plan.nodes, drops_remainder);
  facts["ends_in_batch"] = past_prefetches(plan.output()).is(NodeRole::Batch);
  facts["zipped"] =
      std::ranges::any_of(plan.nodes, [](const NodeSetup* node) { return node->is(NodeRole::Zip); });
  facts["batched"] = batch_axes_of(plan.output()) > 0;
  facts["inexact_node"] = to_str(inexact_node(feed->pipeline()));
  return facts;
}

void Session::begin_epoch(const Progress& from) {
  const std::shared_ptr<Feed> feed = open_feed();
  translated([&] { without_gil([&] { feed->begin_epoch(from); }); });
}

void Session::seek(int64_t position) {
  const std::shared_ptr<Feed> feed = open_feed();
  translated([&] { without_gil([&] { feed->seek(position); }); });
}

nb::object Session::next(nb::handle convert) {
  const std::shared_ptr<Feed> feed = open_feed();
  const Chunk element = translated([&] {
    for (std::optional<Chunk> result = feed->next({});; run_signal_handlers()) {
      if (!result) without_gil([&] { result = feed->next(kSignalCheckInterval); });
      if (result) return std::move(*result);
    }
  });
  if (element.empty()) return nb::none();
  if (element.signature != named_) {
    names_ = nb::tuple(to_list(field_names(*element.signature)));
    named_ = element.signature;
  }
  const nb::tuple names = names_;  // `convert` may let another thread in
  nb::dict batch;
  for (size_t field = 0; field < element.columns.size(); ++field)
    batch[names[field]] = convert(LentTensor(element.columns[field].row(0), options_.alignment));
  return batch;
}

std::optional<bool> Session::at_end(double seconds) {
  const std::shared_ptr<Feed> feed = open_feed();
  return translated([&] {
    std::optional<bool> ended;
    for (std::chrono::duration<double> left(seconds); !ended && left.count() > 0;
         left -= kSignalCheckInterval) {
      without_gil([&] { ended = feed->at_end(kSignalCheckInterval); });
      run_signal_handlers();
    }
    return ended;
  });
}

void Session::end_epoch() {
  if (feed_ && !is_forked()) without_gil([feed = feed_] { feed->end_epoch(); });
}

void Session::close() {
  if (!feed_ || is_forked()) return;
  std::shared_ptr<Feed> feed = std::move(feed_);
  std::unique_ptr<Broadcast> broadcast = std::move(broadcast_);
  without_gil([&] {
    feed->close();
    broadcast.reset();
    feed.reset();
  });
}

Progress Session::progress() const { return open_feed()->progress(); }

const Checkpoint& Session::checkpoint() {
  const std::shared_ptr<Feed> feed = open_feed();
  if (checkpoint_) return *checkpoint_;
  Checkpoint made;
  translated([&] {
    interruptibly([&](const std::stop_token& stop) {
      StopControl control(stop);
      const WorkScope scope({&control});
      made = make_checkpoint(feed->pipeline(), feed->seed());
    });
  });
  if (!checkpoint_) checkpoint_ = std::move(made);
  return *checkpoint_;
}

std::string Session::save(const Progress& progress) { return to_json(checkpoint().at(progress)); }

Progress Session::restore(const std::string& saved, bool ignore_file_times) {
  const std::shared_ptr<Feed> feed = open_feed();
  const Checkpoint& now = checkpoint();
  Progress progress;
  try {
    without_gil([&] {
      progress = progress_to_resume(parse_checkpoint(saved), now, feed->pipeline(),
                                    ignore_file_times ? FileTimes::Ignore : FileTimes::Compare);
    });
  } catch (const Error& error) {
    raise_error(exception_for(error.problem), "cannot resume from this state: " + error.problem.message,
                error.problem.code.empty() ? "cannot-resume" : error.problem.code);
  }
  return progress;
}

std::string Session::report() const {
  refuse_if_forked();
  return to_json(profile_->report());
}

nb::tuple Session::skipped() const {
  const Report report = profile_->report();
  return nb::make_tuple(report.skipped_count(), to_list(file_->describe_skipped(report)));
}

}  // namespace headrace::python
