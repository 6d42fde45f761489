#include "function/trace/trace.h"

#include <algorithm>

#include "core/text.h"
#include "function/passes/pass.h"
#include "function/trace/conversion.h"
#include "function/trace/tracer.h"

namespace headrace::fn {
namespace {

// The field that each parameter takes, or -1 where it takes its default.
std::vector<int> match_fields(const Definition& definition, const Signature& input) {
  const std::vector<Parameter>& parameters = definition.parameters;
  std::vector<int> fields;
  fields.reserve(parameters.size());
  for (const Parameter& parameter : parameters) fields.push_back(find_field(input, parameter.name));
  const bool lone = input.size() == 1 && !parameters.empty() &&
                    std::count(fields.begin(), fields.end(), 0) == 0 &&
                    std::all_of(parameters.begin() + 1, parameters.end(),
                                [](const Parameter& each) { return each.fallback != nullptr; });
  if (lone) fields[0] = 0;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (fields[i] >= 0 || parameters[i].fallback) continue;
    const std::string& name = parameters[i].name;
    throw Error(fmt::format("the input has no field {}, and parameters take fields by name. {}", name,
                            suggest_name(name, field_names(input))),
                parameters[i].position);
  }
  return fields;
}

bool depends_on(Graph graph, size_t result, ValueId parameter) {
  graph.body.results = {graph.body.results[result]};
  // An effect that reads the field computes nothing from it.
  for_each_region(graph.body, [](Region& region) {
    std::erase_if(region.nodes, [](const Node& node) { return node.operation && node.outputs.empty(); });
  });
  remove_dead_code(graph);
  return count_uses(graph)[parameter] > 0;
}

ValueId to_condition(Builder& builder, const Value& result) {
  if (result.is_none() || result.dict() != nullptr)
    fail("a filter's function must return True or False, as in label != 0.");
  const ValueId value = to_tensor(builder, result);
  const TensorType type = builder.type(value);
  if (type != TensorType{DType::Bool, {}}) {
    fail("a filter's function must return one bool, but this returns {}. {}", to_string(type),
         type.dtype == DType::Bool ? "Reduce it with any() or all()." : "Compare it, as in x != 0.");
  }
  return value;
}

Trace trace_with(Builder& builder, const std::vector<Statement>& module, const Signature& input,
                 Builtins builtins) {
  std::vector<ValueId> parameters;
  for (const Field& field : input) {
    parameters.push_back(builder.add_value(field.type));
    const int rank = field.type.shape.rank();
    if (rank > 0 && rank == builder.options().clip_rank) builder.from_video.insert(parameters.back());
  }
  Tracer tracer(builder, builtins);
  const ClosurePtr function = tracer.define(module);
  const Definition& definition = *function->definition;

  const std::vector<int> fields = match_fields(definition, input);
  Tracer::Arguments arguments;
  for (int field = 0; field < std::ssize(input); ++field) {
    const size_t taker = std::find(fields.begin(), fields.end(), field) - fields.begin();
    if (taker == fields.size() && definition.rest.empty()) continue;
    arguments.named.emplace_back(
        taker < fields.size() ? definition.parameters[taker].name : input[field].name,
        Symbol{parameters[field]});
  }
  const Value result = tracer.call(function, std::move(arguments));

  const Statement& last = definition.body.back();
  builder.position = last.kind == Statement::Kind::Return ? last.position : definition.position;
  Trace trace;
  std::vector<ValueId> results;
  int replaced = -1;
  if (builder.options().condition) {
    results.push_back(to_condition(builder, result));
    trace.output.push_back({"keep", builder.type(results.back())});
  } else if (const Collection* dict = result.dict()) {
    if (dict->keys.empty()) fail("the function returns an empty dict, but an element needs a field.");
    for (size_t i = 0; i < dict->keys.size(); ++i) {
      if (dict->keys[i].empty()) fail("a field's name cannot be empty.");
      try {
        results.push_back(to_tensor(builder, dict->items[i]));
      } catch (const Error& error) {
        fail("field {} must be one tensor: {}", dict->keys[i], error.what());
      }
      trace.output.push_back({dict->keys[i], builder.type(results.back())});
    }
  } else {
    if (result.is_none()) fail("the function returns nothing. Return a value, or a dict of fields.");
    if (result.collection(Collection::Kind::Tuple) != nullptr) {
      fail(
          "the function returns a tuple, but fields have names. Return a dict, as in {{\"image\": x, "
          "\"label\": y}}.");
    }
    if (fields.empty() || fields[0] < 0)
      fail("the function has no first field for its result to replace. Return a dict of fields.");
    replaced = fields[0];
    results = parameters;
    results[replaced] = to_tensor(builder, result);
    trace.output = input;
    trace.output[replaced].type = builder.type(results[replaced]);
  }

  trace.graph = builder.finish(parameters, std::move(results));
  if (replaced >= 0 && !builder.notes.measured.contains(parameters[replaced]) &&
      !depends_on(trace.graph, replaced, parameters[replaced])) {
    builder.warn(
        "overwritten-field",
        fmt::format(
            "the result overwrites {0}, the first parameter's field, although it is not computed from {0}. "
            "Put the field that it should replace first, or return a dict.",
            input[replaced].name));
  }
  warn_about_masks(builder, trace.graph, input);
  trace.warnings = std::move(builder.notes.warnings);
  trace.printed = std::move(builder.notes.printed);
  return trace;
}

}  // namespace

Trace trace(const std::vector<Statement>& module, const Signature& input, const FunctionOptions& options,
            Builtins builtins) {
  Builder builder(options);
  try {
    return trace_with(builder, module, input, builtins);
  } catch (Error& error) {
    if (builder.shared_line > 0) {
      error.problem.message =
          fmt::format("line {} of functions: {}", builder.shared_line, error.problem.message);
      error.problem.in_parameter = {};
    }
    if (!error.problem.in_parameter.known()) error.problem.in_parameter = builder.position;
    throw;
  }
}

}  // namespace headrace::fn
