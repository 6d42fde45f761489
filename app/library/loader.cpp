#include <headrace/loader.h>

#include "core/text.h"
#include "nodes/catalogue.h"
#include "pipeline/loaded_pipeline.h"
#include "plan/feed.h"

namespace headrace::v1 {
namespace {

Array array_of(const Tensor& tensor) {
  Array array{std::string(name_of(tensor.dtype())), {tensor.shape().begin(), tensor.shape().end()}};
  if (tensor.dtype() == DType::Bytes) {
    for (const BytesView& text : tensor.values<BytesView>()) array.texts.emplace_back(text.view());
  } else {
    array.numbers = std::shared_ptr<void>(std::make_shared<Tensor>(tensor), tensor.data());
  }
  return array;
}

}  // namespace

struct Loader::State {
  LoadedPipeline file;
  std::unique_ptr<Feed> feed;
  bool begun = false;
};

Loader::Loader(const std::filesystem::path& file, const Options& options) {
  CheckOptions check{.output = options.node,
                     .threads = options.threads,
                     .log = log_to_stderr,
                     .allow_python = options.allow_python};
  for (const auto& [name, value] : options.set) check.overrides.push_back({name, value});
  LoadedPipeline loaded(file, {check, "Load it with allow_python set.", /*anchors_paths=*/true});
  loaded.check(builtin_catalogue());

  std::vector<std::string> lines;
  lines.reserve(loaded.pipeline.problems.size());
  for (const Problem& problem : loaded.pipeline.problems) lines.push_back(loaded.describe(problem));
  if (loaded.worst_error() != nullptr) throw std::runtime_error(join(lines, "\n"));
  for (const std::string& warning : lines) log_to_stderr(warning);
  state_ = std::make_unique<State>(State{std::move(loaded)});
  state_->feed = std::make_unique<Feed>(std::move(state_->file.pipeline),
                                        RunOptions{.seed = options.seed,
                                                   .threads = options.threads,
                                                   .memory_budget = options.memory_budget,
                                                   .trace = false});
}

Loader::~Loader() = default;

void Loader::begin_epoch(int64_t epoch) {
  if (epoch < 0) throw std::runtime_error("epochs are counted from 0.");
  state_->feed->begin_epoch({.epoch = epoch});
  state_->begun = true;
}

std::optional<Batch> Loader::next() {
  if (!state_->begun) begin_epoch(0);
  std::optional<Chunk> element;
  try {
    while (!element) element = state_->feed->next(std::chrono::hours(1));
  } catch (const Error& error) {
    throw std::runtime_error(state_->file.describe(error.problem));
  }
  if (element->empty()) return std::nullopt;
  Batch batch;
  for (size_t field = 0; field < element->columns.size(); ++field)
    batch[(*element->signature)[field].name] = array_of(element->columns[field].row(0));
  return batch;
}

}  // namespace headrace::v1
