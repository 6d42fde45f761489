// Whatever the text, it is saved as it was, survives an edit, and is refused or runs.
#include "nodes/catalogue.h"
#include "plan/run.h"
#include "tests/engine/nodes/random_pipeline.h"
#include "tests/fuzz/targets/target.h"

namespace headrace::fuzz {
namespace {

void feed(std::string_view text) {
  const Document document = Document::parse(std::string(text));
  Document edited = document;
  edited.root().set("seed", Value::scalar("7"));
  for (const std::string& id : document.node_ids())
    edited.set_parameter(id, "note", Value::scalar("a: #\n'b"));
  promise(Document::parse(edited.to_text()).root() == edited.root(), "an edit is saved");

  const std::string plain = to_flow_yaml(document.root());
  for (const char* reaches_files : {"path", "pattern", "file"}) {
    if (plain.find(reaches_files) != std::string::npos) return;
  }
  CheckedPipeline pipeline = check_document(document, builtin_catalogue(), {.threads = 1}, deadline());
  for (const Problem& problem : pipeline.problems) document.describe(problem);
  if (!pipeline.runnable()) fail("it cannot run.");
  Run(std::move(pipeline), {.limit = 5, .threads = 1, .memory_budget = 64 << 20}).execute({}, deadline());
}

Seeds seeds() {
  Seeds all{
      "# Title\nheadrace: 1\nvariables: {n: 4, names: &all [a, 'b'], deep: {x: [1.5, .inf]}}\nnodes:\n"
      "  a:\n    type: values  # rows\n    fields: {s: *all, v: [[1], [2, 3]]}\n    note: >-\n      two\n    "
      "  lines\n"
      "  b:\n    type: map\n    input: a\n    fn: |\n      def f(v):\n          return v * n\n"
      "  c: {type: padded_batch, input: b, batch_size: \"${n}\", bypass: no}\noutput: c\nlayout: {a: [0, "
      "0]}\n",
      R"({"headrace": 1, "nodes": {"a": {"type": "simulated", "open_ms": 0, "read_ms": 0, "bytes": 9, "note": "\u00e9"}}})"};
  for (unsigned seed = 0; seed < 18; ++seed)
    all.push_back("headrace: 1\nnodes:\n" + testing::RandomPipeline(seed).nodes);
  return all;
}

}  // namespace

Target pipeline_target() { return {"pipeline", feed, seeds}; }

}  // namespace headrace::fuzz
