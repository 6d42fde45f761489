#include <algorithm>

#include "nodes/common/common.h"
#include "nodes/detection/source_guesses.h"
#include "nodes/python/python_probe.h"
#include "pipeline/training_warnings.h"
#include "runtime/streams/chunk_queue.h"

namespace headrace {
namespace {

// A round trip costs as much as dozens of cheap elements, so more are asked for than the reader may want.
constexpr int64_t kMostPerTrip = 1024;
// Each pass under way has a worker to itself.
constexpr int kMostPasses = 1 << 20;

class PythonSource : public Stream {
 public:
  explicit PythonSource(const StreamContext& context)
      : node_(context.node()),
        per_trip_(context.run().optimize ? kMostPerTrip : 1),
        generator_(workers_of(node_)->lease(kMostPasses, node_.options->log), terms_of(context),
                   context.key(context.pass())) {}

  Chunk next(int64_t most) override {
    while (ready_.empty() && !ended_) {
      const bool skipping = generator_.position() < first_wanted_;
      python::Outcome outcome =
          skipping ? generator_.skip(std::min(kMostPerTrip, first_wanted_ - generator_.position()))
                   : generator_.read(per_trip_);
      ended_ = outcome.ended;
      // An earlier run has already counted the exception that ended the generator there.
      const bool counted = skipping && skips_errors(node_);
      for (Chunk& chunk : outcome.chunks) {
        if (!counted || python::is_fatal(*chunk.error)) ready_.push(std::move(chunk));
      }
    }
    return checked_result(node_, ready_.take(most));
  }

 private:
  // A generator cannot seek. It is run up to the position, and what it yields meanwhile stays in the worker.
  int64_t seek(int64_t position) override { return first_wanted_ = position; }

  const NodeSetup& node_;
  const int64_t per_trip_;
  python::Generator generator_;
  ChunkQueue ready_;
  int64_t first_wanted_ = 0;
  bool ended_ = false;
};

void probe_python_source(const NodeSetup& /*node*/, python::Pool::Lease worker, const python::CallSpec& terms,
                         const std::function<bool(const python::Outcome&)>& enough) {
  python::Generator generator(std::move(worker), terms, {});
  while (!enough(generator.read(1))) {
  }
}

// The first top-level function of the file that yields.
Settings suggest(const std::string& path, const std::string& written) {
  std::string function;
  for (const std::string& line : first_lines(path)) {
    if (line.starts_with("def ")) function = line.substr(4, line.find('(') - 4);
    if (line.starts_with("class ")) function.clear();
    const size_t indent = line.find_first_not_of(" \t");
    const bool yields = indent != std::string::npos && line.compare(indent, 6, "yield ") == 0;
    if (yields && !function.empty() && !function.starts_with('_'))
      return {{"callable", Value::scalar(fmt::format("{}:{}", written, function))}};
  }
  fail("{} has no function that yields, which is what a Python source needs.", file_name_of(path));
}

constexpr FileKind kFiles[] = {{FileContent::Code, "Python generators", "py", nullptr, suggest}};

}  // namespace

NodeDescriptor python_source_node() {
  return {.type = "python_source",
          .title = "Python source",
          .help = "Runs a Python generator of yours in a worker process, once for each pass.",
          .parameters = python_parameters("A function that yields dicts, written module:function."),
          .traits = source_traits(kFiles, UserCode::Python),
          .describe = [](const NodeSetup& node,
                         NodeFacts& facts) { describe_python(node, facts, probe_python_source); },
          .open = open_stream<PythonSource>};
}

}  // namespace headrace
