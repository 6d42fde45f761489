#include "tests/engine/function/harness.h"

#include <numeric>

#include "core/text.h"
#include "function/ops/text.h"

namespace headrace::testing {
namespace {

std::string described(const Problem& problem) {
  return fmt::format("{}:{}: {}", problem.in_parameter.line, problem.in_parameter.column, problem.message);
}

std::string described(const Chunk& chunk, int64_t row, std::span<const Tensor> destinations, int64_t place) {
  std::vector<std::string> fields;
  for (size_t i = 0; i < chunk.columns.size(); ++i) {
    const Tensor value = chunk.columns[i].row(row);
    const TensorType& promised = (*chunk.signature)[i].type;
    bool as_promised = chunk.columns[i].size() == chunk.size && value.dtype() == promised.dtype &&
                       value.shape().rank() == promised.shape.rank();
    for (int axis = 0; as_promised && axis < promised.shape.rank(); ++axis) {
      as_promised = promised.shape[axis] == kUnknownSize || promised.shape[axis] == value.shape()[axis];
    }
    fields.push_back(as_promised ? fn::format_tensor(value, "!r", 1 << 30) : "NOT " + to_string(promised));
    if (!destinations.empty() && destinations[i].defined() &&
        destinations[i].row(place).data() != value.data()) {
      fields.back() += " OUTSIDE ITS DESTINATION";
    }
  }
  return join(fields, ", ");
}

}  // namespace

void RecordedEffects::print(std::string_view line) {
  const std::lock_guard lock(mutex);
  printed.emplace_back(line);
}

void RecordedEffects::count(std::string_view name, int64_t amount) {
  const std::lock_guard lock(mutex);
  counters[std::string(name)] += amount;
}

void RecordedEffects::line(int line, std::string_view values, double seconds) {
  lines.push_back(fmt::format("{}: {}", line, values));
  line_seconds.push_back(seconds);
}

Chunk counting(int64_t count) {
  const Tensor numbers = Tensor::empty(DType::Int64, {count});
  std::iota(numbers.values<int64_t>().begin(), numbers.values<int64_t>().end(), 0);
  return {
      .signature = make_signature({{"i", {DType::Int64, {}}}}), .size = count, .columns = {Column(numbers)}};
}

Chunk made_by(std::string_view source, int64_t count) {
  const Chunk input = counting(count);
  Chunk output = Function(source, {}).program_for(input.signature)->run(input, {}).at(0);
  if (output.failed()) throw Error(*output.error);
  return output;
}

std::vector<std::string> run_one_way(std::string_view source, const Chunk& input, const Way& way) {
  const std::shared_ptr<const Program> program = Function(source, way.options).program_for(input.signature);
  std::vector<std::string> elements;
  for (int64_t first = 0; first < input.size; first += way.chunk_size) {
    Chunk part = input.slice(first, std::min(way.chunk_size, input.size - first));
    for (Column& column : part.columns) {
      std::vector<Tensor> list;
      for (int64_t row = 0; way.lists && row < part.size; ++row) list.push_back(column.row(row));
      if (way.lists) column = Column(list);
    }
    std::vector<Tensor> destinations;
    for (const Field& field : *program->output()) {
      if (!way.offers_destinations) break;
      const bool offered = field.type.dtype != DType::Bytes && field.type.shape.is_known();
      destinations.push_back(
          offered ? Tensor::empty(field.type.dtype, field.type.shape.with_leading(part.size)) : Tensor());
    }
    for (const Chunk& chunk : program->run(part, {RandomKey(7), first, destinations, way.spare_cores})) {
      for (int64_t row = 0; row < chunk.size; ++row) {
        elements.push_back(chunk.failed()
                               ? described(*chunk.error)
                               : described(chunk, row, destinations, std::ssize(elements) - first));
      }
    }
  }
  return elements;
}

std::string run_every_way(std::string_view source, const Chunk& input, const Constant::Members& variables) {
  std::pair<const char*, Way> ways[] = {
      {"optimised", {}},
      {"in chunks of 3 with destinations", {.chunk_size = 3, .offers_destinations = true}},
      {"from lists", {.lists = true}},
      {"side by side", {.chunk_size = 1, .offers_destinations = true, .spare_cores = true}},
      {"unoptimised", {.options = {.optimize = false}, .chunk_size = 1}},
      {"eager", {.options = {.eager = true}, .offers_destinations = true}}};
  std::optional<std::string> agreed;
  for (auto& [name, way] : ways) {
    way.options.variables = variables;
    std::string result;
    try {
      result = join(run_one_way(source, input, way), " | ");
    } catch (const Error& error) {
      result = described(error.problem);
    }
    if (agreed && result != *agreed)
      return fmt::format("DISAGREEMENT\noptimised: {}\n{}: {}", *agreed, name, result);
    agreed = result;
  }
  return agreed.value_or("");
}

std::string signature_of(std::string_view source) {
  return to_string(*Function(source, {}).program_for(counting(1).signature)->output());
}

Explanation explanation_of(std::string_view source, const Chunk& input) {
  return Function(source, {}).program_for(input.signature)->explain();
}

}  // namespace headrace::testing
