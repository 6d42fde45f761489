#include "ui/samples/sampling.h"

#include <algorithm>
#include <set>
#include <thread>

#include "io/access_observer.h"
#include "pipeline/document/references.h"
#include "pipeline/edits.h"
#include "pipeline/running/dry_run.h"
#include "runtime/scheduling/control.h"
#include "ui/document/branches.h"
#include "ui/document/design.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr double kSecondsForMore = 2;  // after the first element
constexpr double kSecondsForFirst = 30;
constexpr double kSecondsToFillShuffle = 1;
constexpr int64_t kShuffleBytes = 256 << 20;
constexpr int64_t kShrunkShuffle = 100;

// Whether it, or a node that it reads, takes something from the item of an interleave further on.
bool needs_item(const Document& document, std::vector<Wire> wires, const std::string& id) {
  std::erase_if(wires, is_branch);
  return std::ranges::any_of(upstream_of(id, wires),
                             [&](const std::string& each) { return refers_to_item(*document.node(each)); });
}

// A consumer shows what it is given. A node in a branch is seen through its interleave, an item at a time.
std::string choose_end(Document& document, const Catalogue& catalogue, std::string id) {
  const std::vector<Wire> wires = wires_of(document, catalogue);
  const NodeDescriptor* descriptor = catalogue.find(document.type_of(id));
  const auto input = std::ranges::find(wires, id, &Wire::to);
  if (descriptor && descriptor->is_consumer() && input != wires.end()) id = input->from;

  std::vector<Wire> branches;
  std::ranges::copy_if(wires, std::back_inserter(branches), is_branch);
  while (needs_item(document, wires, id)) {
    const auto branch = std::ranges::find_if(branches, [&](const Wire& wire) {
      std::vector<Wire> within = wires;
      std::erase_if(within, is_branch);
      return upstream_of(wire.from, within).contains(id);
    });
    if (branch == branches.end()) break;
    document.set_parameter(branch->to, branch->port, Value::scalar(id));
    document.set_parameter(branch->to, "cycle_length", Value::scalar("1"));
    id = branch->to;
    branches.erase(branch);
  }
  return id;
}

Document cut_down(const Viewpoint& view) {
  Document document = view.document;
  if (!document.node(view.node)) fail("there is no node called {}.", view.node);
  const std::string end = choose_end(document, *view.catalogue, view.node);
  const std::set<std::string> needed = upstream_of(end, wires_of(document, *view.catalogue));
  std::erase_if(document.root().find("nodes")->entries,
                [&needed](const Value::Entry& node) { return !needed.contains(node.key); });
  document.root().erase("layout");
  document.root().set("output", Value::scalar(end));
  for (const std::string& id : needed)
    document.set_parameter(id, "device", {});  // so that none is looked for
  return document;
}

// The id of a shuffle that is still filling, and costs more than a look is worth.
std::string heavy_shuffle(const Report& report) {
  for (const NodeReport& node : report.nodes) {
    if (node.info.role != NodeRole::Shuffle || node.elements > 0) continue;
    const bool slow = report.nodes[node.info.inputs.front()].elements > kShrunkShuffle &&
                      report.seconds > kSecondsToFillShuffle;
    if (slow || node.peak_bytes > kShuffleBytes) return node.info.id;
  }
  return {};
}

// One try at running, with a thread that ends it when it takes too long.
class Attempt {
 public:
  Attempt(const Viewpoint& view, const SampleRequest& request, const std::set<std::string>& shrunk)
      : view_(view), request_(request), shrunk_(shrunk) {}

  void run(const std::stop_token& stop) {
    const CheckedPipeline checked = check_up_to(view_, stop);
    const NodeSetup& output = *checked.find(checked.output)->setup;
    if (request_.checked) request_.checked(output);
    DryRun run(output, {.parallel = true, .seed = checked.seed});
    const std::stop_callback also_stop(stop, [this] { enough_.request_stop(); });
    std::jthread watcher([&](const std::stop_token& over) { watch(run.profile(), over); });
    const Failure failure = failure_of([&] {
      sampling.ended = run.read(std::bind_front(&Attempt::keep, this), enough_.get_token(), view_.epoch,
                                view_.first, request_.most);
    });
    watcher = {};

    note_skipped(run.profile().report());
    if (enough_.stop_requested()) return;
    sampling.failure = failure;
    const std::string& culprit = failure.problem.node;
    if (failure.problem.code == "over-budget" && checked.find(culprit)->setup->is(NodeRole::Shuffle) &&
        !shrunk_.contains(culprit))
      shuffle_to_shrink = culprit;
  }

  Sampling sampling;
  std::string shuffle_to_shrink;

 private:
  // Returns whether that is enough.
  bool keep(const Chunk& chunk) {
    for (int64_t row = 0; row < chunk.size; ++row) {
      const Element& element = sampling.elements.emplace_back(element_of(chunk, row));
      if ((request_.wants_more && !request_.wants_more(element)) ||
          std::ssize(sampling.elements) == request_.most)
        return true;
    }
    return false;
  }

  void watch(const Profile& profile, const std::stop_token& over) {
    for (StopControl control(over); !control.cancelled(); control.wait_for(std::chrono::milliseconds(40))) {
      const Report report = profile.report();
      if (report.elements > 0) {
        if (report.seconds < report.first_element_seconds + kSecondsForMore) continue;
      } else if (std::string id = heavy_shuffle(report); !id.empty() && !shrunk_.contains(id)) {
        shuffle_to_shrink = std::move(id);
      } else if (report.seconds > kSecondsForFirst) {
        sampling.failure.text = qstring(fmt::format(
            "{} gave nothing in {} seconds, so the preview stopped waiting.", view_.node, kSecondsForFirst));
      } else {
        continue;
      }
      enough_.request_stop();
      return;
    }
  }

  void note_skipped(const Report& report) {
    if (report.skipped.empty()) return;
    sampling.notes << "Skipped " + count_text(report.skipped_count()) + ". " +
                          sentence_of(report.skipped.front());
  }

  const Viewpoint& view_;
  const SampleRequest& request_;
  const std::set<std::string>& shrunk_;
  std::stop_source enough_;
};

}  // namespace

Element element_of(const Chunk& chunk, int64_t row) {
  Element element{chunk.signature, {}, chunk.origins.name(row)};
  for (const Column& column : chunk.columns) element.fields.push_back(column.row(row));
  return element;
}

// Fields of another size, such as MixUp's one share, belong to every row.
Element row_of(Element batch, int64_t row, int64_t size) {
  for (Tensor& field : batch.fields) {
    if (field.shape().rank() > 0 && field.shape()[0] == size) field = field.row(row);
  }
  return batch;
}

Failure failure_from(const Problem& problem) {
  return {sentence_of(problem),
          needs_network(problem)  ? Failure::Consent::Network
          : needs_python(problem) ? Failure::Consent::Python
                                  : Failure::Consent::None,
          problem};
}

Failure failure_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return failure_from(error.problem);
  } catch (const std::exception& error) {
    return {error.what()};
  }
  return {};
}

Viewpoint::Viewpoint(const Design& design, std::string node)
    : document(design.document()),
      catalogue(&design.catalogue()),
      options(design.check_options()),
      node(std::move(node)) {}

std::string output_of(const Document& document, const Catalogue& catalogue) {
  const Value* written = document.root().find("output");
  if (written && document.node(written->text)) return written->text;
  std::set<std::string> read;
  for (const Wire& wire : wires_of(document, catalogue)) read.insert(wire.from);
  std::vector<std::string> ends = document.node_ids();
  std::erase_if(ends, [&read](const std::string& id) { return read.contains(id); });
  return ends.empty() ? "" : ends.back();
}

CheckedPipeline check_up_to(const Viewpoint& view, const std::stop_token& stop) {
  const Document document = cut_down(view);
  CheckOptions options = view.options;
  // Named here too, so that statistics which only later nodes use need not exist yet.
  options.output = document.root().find("output")->text;
  options.log = [](std::string_view /*line*/) {};
  CheckedPipeline checked = check_document(document, *view.catalogue, options, stop);
  for (const Problem& problem : checked.problems) {
    // What a cache would freeze can still be looked at.
    if (problem.kind != ProblemKind::Warning && problem.code != "frozen-randomness") throw Error(problem);
  }
  return checked;
}

Sampling take_elements(Viewpoint view, const SampleRequest& request, const std::stop_token& stop) {
  for (std::set<std::string> shrunk;;) {
    Attempt attempt(view, request, shrunk);
    attempt.run(stop);
    const std::string& heavy = attempt.shuffle_to_shrink;
    if (heavy.empty() || !attempt.sampling.elements.empty()) {
      for (const std::string& id : shrunk) {
        attempt.sampling.notes << qstring(
            fmt::format("{} is slow to fill, so here it mixes only {} elements. A run's order differs.", id,
                        kShrunkShuffle));
      }
      return std::move(attempt.sampling);
    }
    view.document.set_parameter(heavy, "buffer_size", Value::scalar(std::to_string(kShrunkShuffle)));
    view.document.set_parameter(heavy, "method", {});
    shrunk.insert(heavy);
  }
}

Element input_element(Viewpoint view, const NodeSetup& node, const std::stop_token& stop) {
  view.node = node.inputs.front()->id;
  Sampling sampling = take_elements(view, {}, stop);
  if (!sampling.elements.empty()) return std::move(sampling.elements.front());
  if (!sampling.failure.text.isEmpty()) throw Error(sampling.failure.text.toStdString());
  fail("{} has no element {}.", view.node, view.first + 1);
}

}  // namespace headrace::ui
