#include <headrace/loader.h>

#include "core/text.h"
#include "nodes/catalogue.h"
#include "plan/feed.h"

namespace headrace::v1 {
namespace {

Array array_of(const Tensor& tensor) {
  Array array{std::string(name_of(tensor.dtype())), {tensor.shape().begin(), tensor.shape().end()}};
  if (tensor.dtype() == DType::Bytes) {
    for (const Bytes& text : tensor.values<Bytes>()) array.texts.emplace_back(text.view());
  } else {
    array.numbers = std::shared_ptr<void>(std::make_shared<Tensor>(tensor), tensor.data());
  }
  return array;
}

}  // namespace

struct Loader::State {
  template <typename Action>
  auto described(Action action) {
    try {
      return action();
    } catch (const Error& error) {
      throw std::runtime_error(document.describe(error.problem));
    }
  }

  Document document;
  std::unique_ptr<Feed> feed;
  bool begun = false;
};

Loader::Loader(const std::filesystem::path& file, const Options& options)
    : state_(std::make_unique<State>()) {
  state_->document.set_path(file);
  state_->document = state_->described([&] { return Document::load(std::filesystem::absolute(file)); });
  const auto log = [](std::string_view line) { fmt::print(stderr, "{}\n", line); };
  CheckOptions check{.output = options.node,
                     .threads = options.threads,
                     .log = log,
                     .network = true,
                     .allow_python = options.allow_python};
  for (const auto& [name, value] : options.set) check.overrides.push_back({name, value});
  CheckedPipeline pipeline = check_document(state_->document, builtin_catalogue(), check);

  std::vector<std::string> problems;
  problems.reserve(pipeline.problems.size());
  for (const Problem& problem : pipeline.problems) problems.push_back(state_->document.describe(problem));
  if (!pipeline.runnable()) throw std::runtime_error(join(problems, "\n"));
  for (const std::string& warning : problems) log(warning);
  state_->feed =
      std::make_unique<Feed>(std::move(pipeline), RunOptions{.seed = options.seed,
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
  while (!element) element = state_->described([&] { return state_->feed->next(std::chrono::hours(1)); });
  if (element->empty()) return std::nullopt;
  Batch batch;
  for (size_t field = 0; field < element->columns.size(); ++field)
    batch[(*element->signature)[field].name] = array_of(element->columns[field].row(0));
  return batch;
}

}  // namespace headrace::v1
