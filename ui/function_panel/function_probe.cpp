#include "ui/function_panel/function_probe.h"

#include "function/walkthrough.h"
#include "io/access_observer.h"
#include "nodes/transform/node_function.h"
#include "runtime/scheduling/control.h"
#include "ui/samples/tensor_text.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

void add_lines(const Walkthrough& walk, Probe& probe) {
  for (const Walkthrough::Line& line : walk.lines) {
    QString value = qstring(line.texts.front());
    for (size_t i = 0; i < line.values.size(); ++i)
      value += summary_of(line.values[i]) + qstring(line.texts[i + 1]);
    probe.lines.push_back({line.number, value.left(1000), line.runs, line.seconds});
  }
  probe.failure = walk.failure;
}

}  // namespace

Probe probe_function(const Viewpoint& view, bool eager, const std::stop_token& stop) {
  Probe probe;
  try {
    const CheckedPipeline checked = check_up_to(view, stop);
    const NodeSetup& node = *checked.find(view.node)->setup;
    if (node.bypassed()) fail("{} is bypassed, so its function does not run.", node.id);
    StopControl control(stop);
    const WorkScope scope({&control, {}, network_guard(view.options.network)});
    const auto explain_for = [&](const SignaturePtr& input) {
      probe.explanation = function_of(node)->program_for(input)->explain();
    };
    if (const SignaturePtr& input = node.inputs.front()->facts.signature) explain_for(input);
    if (probe.explanation && !eager) return probe;

    const Element element = input_element(view, node, stop);
    explain_for(element.signature);
    if (!eager) return probe;
    probe.origin = qstring(element.origin);
    add_lines(walk_through(node.parameters.text("fn"), function_options(node), element.signature,
                           element.fields, random_key_of(node, {}, checked.seed), view.first),
              probe);
  } catch (const Error& error) {
    probe.problem = error.problem.node == view.node ? message_of(error.problem) : sentence_of(error.problem);
  } catch (const std::exception& error) {
    probe.problem = error.what();
  }
  return probe;
}

}  // namespace headrace::ui
