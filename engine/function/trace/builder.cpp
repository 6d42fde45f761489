#include "function/trace/builder.h"

#include <algorithm>
#include "core/text.h"
#include "core/work.h"
#include "function/ops/text.h"

namespace headrace::fn {
namespace {

constexpr int64_t kMaxNodes = 200'000;
constexpr int64_t kMaxSteps = 3'000'000;

}  // namespace

std::string Builder::describe(const Value& value) const {
  if (const auto* symbol = value.get<Symbol>()) return to_string(type(symbol->id));
  if (const bool* flag = value.get<bool>()) return *flag ? "True" : "False";
  if (const auto* whole = value.get<int64_t>()) return fmt::format("the number {}", *whole);
  if (const auto* real = value.get<double>()) return "the number " + format_tensor(Tensor::scalar(*real));
  if (const auto* text = value.get<std::string>()) return "the text " + in_quotes(*text);
  if (const Collection* collection = value.collection()) {
    constexpr std::string_view kKinds[] = {"a list", "a tuple", "a dict", "a range", "a slice", "a zip"};
    const std::string_view kind = kKinds[static_cast<size_t>(collection->kind)];
    if (value.sequence() == nullptr) return std::string(kind);
    return fmt::format("{} of {}", kind, count_of(std::ssize(collection->items), "item"));
  }
  if (value.get<Ellipsis>() != nullptr) return "...";
  return value.is_none() ? "None" : "a function";
}

ValueId Builder::constant(const Tensor& tensor) {
  spend(tensor.count() / 16);
  const ValueId value = add_value(tensor.type());
  add_node(
      {.kind = NodeKind::Constant, .constant = std::make_shared<const Tensor>(tensor), .outputs = {value}});
  return value;
}

ValueId Builder::emit(OperationPtr operation, std::vector<ValueId> inputs) {
  const TensorType result = operation->result_type(graph_.types_of(inputs));
  require_rank(result.shape.rank());
  // Broadcasting and strides multiply sizes, so even an empty tensor's must stay in range.
  Shape bound;
  for (const int64_t size : result.shape) bound.push_back(std::max<int64_t>(size, 1));
  if (bound.count() > kMaxTensorBytes / static_cast<int64_t>(size_of(result.dtype))) {
    fail("a {} tensor is too large: the limit is {}.", to_string(result), format_bytes(kMaxTensorBytes));
  }
  if (!operation->traits().seeks) load_bytes(inputs);
  const ValueId value = add_value(result);
  add_node({.operation = std::move(operation), .inputs = std::move(inputs), .outputs = {value}});
  return value;
}

void Builder::emit_effect(OperationPtr operation, std::vector<ValueId> inputs) {
  load_bytes(inputs);
  add_node({.operation = std::move(operation), .inputs = std::move(inputs)});
}

void Builder::load_bytes(std::vector<ValueId>& inputs) {
  computed_.resize(graph_.types.size());
  for (ValueId& input : inputs) {
    if (type(input).dtype != DType::Bytes || computed_[input]) continue;
    const ValueId deferred = std::exchange(input, add_value(type(input)));
    add_node({.operation = make_operation<Load>(), .inputs = {deferred}, .outputs = {input}});
  }
}

void Builder::add_node(Node node) {
  if (++node_count_ > kMaxNodes) {
    fail(
        "the function grows past {} steps once its calls and short loops are written out. Work on whole "
        "tensors instead.",
        format_count(kMaxNodes));
  }
  node.position = position;
  computed_.resize(graph_.types.size());
  for (const ValueId output : node.outputs) computed_[output] = node.regions.empty();
  const auto has_video = [&](const std::vector<ValueId>& values) {
    return std::ranges::any_of(values, [&](ValueId value) { return from_video.contains(value); });
  };
  if (has_video(node.inputs) || std::ranges::any_of(node.regions, has_video, &Region::results))
    from_video.insert(node.outputs.begin(), node.outputs.end());
  open_.back().nodes.push_back(std::move(node));
}

uint64_t Builder::new_random_stream(std::string_view builtin) {
  return RandomKey().derive(builtin).derive(notes.random_calls[std::string(builtin)]++).bits();
}

void Builder::spend(int64_t steps) {
  throw_if_cancelled();
  steps_ += steps;
  if (steps_ > kMaxSteps) {
    fail("tracing the function takes more than {} steps. Work on whole tensors instead of on lists.",
         format_count(kMaxSteps));
  }
}

void Builder::warn(std::string code, std::string message) {
  for (const Problem& earlier : notes.warnings) {
    if (earlier.in_parameter == position && earlier.message == message) return;
  }
  notes.warnings.push_back({.message = std::move(message),
                            .kind = ProblemKind::Warning,
                            .in_parameter = position,
                            .code = std::move(code)});
}

void Builder::open_region(Region region) { open_.push_back(std::move(region)); }

Region Builder::close_region() {
  Region region = std::move(open_.back());
  open_.pop_back();
  return region;
}

Graph Builder::finish(std::vector<ValueId> parameters, std::vector<ValueId> results) {
  graph_.body = close_region();
  graph_.body.parameters = std::move(parameters);
  graph_.body.results = std::move(results);
  return std::move(graph_);
}

}  // namespace headrace::fn
