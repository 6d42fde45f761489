#include "nodes/transform/node_function.h"

#include "core/text.h"
#include "function/program.h"
#include "function/syntax/parser.h"
#include "function/tokens/tokenize.h"
#include "pipeline/document/literal.h"
#include "pipeline/storing/fingerprint.h"
#include "pipeline/upstream.h"
#include "profile/activity.h"
#include "runtime/streams/failures.h"

namespace headrace {
namespace {

Constant constant_of(const Value& value) {
  if (value.is_scalar()) {
    const Literal literal = literal_of(value);
    if (const auto* flag = std::get_if<bool>(&literal)) return {*flag};
    if (const auto* integer = std::get_if<int64_t>(&literal)) return {*integer};
    if (const auto* number = std::get_if<double>(&literal)) return {*number};
    return {value.text};
  }
  if (value.is_list()) {
    Constant::List items;
    for (const Value& item : value.items) items.push_back(constant_of(item));
    return {std::move(items)};
  }
  if (value.is_null()) return {};
  Constant::Members members;
  for (const Value::Entry& entry : value.entries) members.emplace_back(entry.key, constant_of(entry.value));
  return {std::move(members)};
}

void mark_inputs(const fn::Region& region, std::vector<bool>& used) {
  for (const fn::Node& node : region.nodes) {
    for (const fn::ValueId value : node.inputs) used[value] = true;
    for (const fn::Region& inner : node.regions) {
      mark_inputs(inner, used);
      for (const fn::ValueId value : inner.results) used[value] = true;
    }
  }
}

// A checkpoint or a disk cache is of no use with another tokenizer.
void settle_tokenizers(const fn::Region& region, NodeFacts& facts) {
  for (const fn::Node& node : region.nodes) {
    if (const auto* tokenize = node.as<fn::Tokenize>())
      facts.settled.emplace_back(fmt::format("tokenizer {}", facts.settled.size() + 1), tokenize->digest());
    for (const fn::Region& inner : node.regions) settle_tokenizers(inner, facts);
  }
}

class NodeEffects : public Effects {
 public:
  explicit NodeEffects(const NodeSetup& node) : id_(node.id), options_(node.options) {}

  void print(std::string_view text) override {
    if (options_->log) options_->log(text);
  }
  void count(std::string_view name, int64_t amount) override {
    if (const auto running = profile.load().lock()) running->count(name, amount);
  }
  void decoded(std::string_view decoder) override {
    if (const auto running = profile.load().lock()) running->decoded(decoder);
  }
  void warn(std::string_view message) override { print(fmt::format("{}: warning: {}", id_, message)); }
  bool wants_lines() const override { return options_->log_lines; }
  void line(int number, std::string_view values, double seconds) override {
    print(fmt::format("{}: line {} ({}){}{}", id_, number, format_seconds(seconds),
                      values.empty() ? "" : ": ", values));
  }

  // The advisor calls the function after its run has gone.
  std::atomic<std::weak_ptr<Profile>> profile;

 private:
  std::string id_;
  std::shared_ptr<const CheckOptions> options_;
};

std::shared_ptr<NodeEffects> effects_of(const NodeSetup& node) {
  return node.state->get<NodeEffects>("", [&] { return std::make_shared<NodeEffects>(node); });
}

// All the text that its function may run.
std::string source_of(const NodeSetup& node) {
  return node.parameters.text("fn") + ' ' + shared_functions_of(node);
}

// A field's type cannot tell a clip from a batch of images, but where it comes from can.
int clip_rank_of(const NodeSetup& node) {
  const auto decodes_video = [&](const NodeSetup* each) {
    return each != &node && each->parameters.has("fn") && mentions(source_of(*each), "decode_video");
  };
  if (node.inputs.empty() || std::ranges::none_of(upstream_of(node), decodes_video)) return 0;
  return 4 + batch_axes_of(*node.inputs.front());
}

// As the variable itself, and as the function's constant.
size_t bytes_held_for(const Value& value) {
  const bool is_on_the_heap = value.text.size() > std::string().capacity();
  size_t bytes = sizeof(Value) + sizeof(Constant) + (is_on_the_heap ? 2 * value.text.size() : 0);
  for (const Value& item : value.items) bytes += bytes_held_for(item);
  for (const Value::Entry& entry : value.entries)
    bytes += 2 * (sizeof(Value::Entry) - sizeof(Value)) + bytes_held_for(entry.value);
  return bytes;
}

}  // namespace

FunctionOptions function_options(const NodeSetup& node) {
  const std::string source = source_of(node);
  FunctionOptions options{.functions = shared_functions_of(node),
                          .directory = node.parameters.directory(),
                          .optimize = node.options->optimize,
                          .eager = node.options->eager,
                          .effects = effects_of(node),
                          .condition = node.descriptor->role() == NodeRole::Filter,
                          .clip_rank = clip_rank_of(node)};
  for (const Value::Entry& variable : node.parameters.variables().all().entries) {
    // A large vocabulary is not copied for every function that never mentions it.
    if (!mentions(source, variable.key)) continue;
    options.variables.emplace_back(variable.key, constant_of(variable.value));
    for (std::string& text : node.parameters.variables().texts_from_command_line(variable.key))
      options.paths_from_current_folder.push_back(std::move(text));
  }
  return options;
}

std::shared_ptr<Function> function_of(const NodeSetup& node) {
  return node.state->get<Function>("", [&] {
    return about_parameter("fn", ProblemKind::Design, [&] {
      return std::make_shared<Function>(node.parameters.text("fn"), function_options(node));
    });
  });
}

void describe_function(const NodeSetup& node, NodeFacts& facts) {
  const auto function = function_of(node);
  node.state->get<MemoryCharge>("variables", [&] {
    auto charge = std::make_shared<MemoryCharge>();
    const std::string source = source_of(node);
    size_t bytes = 0;
    for (const Value::Entry& variable : node.parameters.variables().all().entries)
      bytes += mentions(source, variable.key) ? bytes_held_for(variable.value) : 0;
    charge->set(bytes);
    return charge;
  });
  if (!facts.signature) return;
  const auto program =
      about_parameter("fn", ProblemKind::Design, [&] { return function->program_for(facts.signature); });
  facts.signature = program->output();
  settle_tokenizers(fn::traced_graph_of(*program).body, facts);
  if (program->draws_random_numbers()) facts.varied_by = node.id;
  for (Problem& warning : program->warnings())
    facts.warnings.emplace_back(std::move(warning)).parameter = "fn";
}

FieldNames fields_named_by_function(const NodeSetup& node) {
  const auto programs = function_of(node)->programs();
  const auto function = fn::parse_module(node.parameters.text("fn")).back().parts[0].definition;
  if (programs.empty() || !function->rest.empty()) return std::nullopt;
  std::set<std::string> fields;
  for (const auto& program : programs) {
    if (const SignaturePtr input = program->explain().input; input->size() == 1) {
      fields.insert(input->front().name);
    } else {
      // One that is left to its default here would take a field of its name further upstream.
      for (const fn::Parameter& parameter : function->parameters) fields.insert(parameter.name);
    }
  }
  return fields;
}

// It goes by the graph before any rewrite, so that every mode reads the same fields.
FieldNames fields_read_by_function(const NodeSetup& node, const FieldSet& unread) {
  const NodeFacts& input = node.inputs.front()->facts;
  // With another item's types, the function may take another branch.
  FieldNames fields = input.certain_signature() ? FieldSet() : fields_named_by_function(node);
  if (!input.signature || !fields) return std::nullopt;
  const auto program = function_of(node)->program_for(input.signature);
  const fn::Graph& graph = fn::traced_graph_of(*program);
  std::vector<bool> used(graph.types.size());
  mark_inputs(graph.body, used);
  for (size_t result = 0; result < graph.body.results.size(); ++result) {
    if (!node.is(NodeRole::Map) || result >= program->output()->size() ||
        !unread.contains((*program->output())[result].name))
      used[graph.body.results[result]] = true;
  }
  for (size_t field = 0; field < input.signature->size(); ++field) {
    if (used[graph.body.parameters[field]]) fields->insert((*input.signature)[field].name);
  }
  return fields;
}

FunctionStage::FunctionStage(const StreamContext& context)
    : node_(context.node_context()),
      key_(context.key(context.pass())),
      epoch_(context.pass().epoch),
      function_(function_of(context.node())),
      cpu_share_(cpu_share_of(context)) {
  effects_of(context.node())->profile = node_.run->profile.weak_from_this();
  node_.record().set_traces(function_->traces(), function_->trace_seconds());
}

const std::shared_ptr<const Program>& FunctionStage::program_for(const SignaturePtr& input) {
  if (input == input_) return program_;
  try {
    program_ = about_parameter("fn", ProblemKind::Design, [&] { return function_->program_for(input); });
  } catch (Error& error) {
    error.problem.node = node_.id();
    throw;
  }
  if (cpu_share_) program_ = cpu_share_(program_);
  input_ = input;
  node_.record().set_traces(function_->traces(), function_->trace_seconds());
  return program_;
}

std::vector<Chunk> FunctionStage::run(const Program& program, const Chunk& input, int64_t position,
                                      std::span<const Tensor> destinations) const {
  const WorkScope scope(node_.work());
  const VisitScope visiting(node_.record(), Visit::Kind::Call, &input.origins);
  const Activity calling(node_.record(), SpanKind::Map);
  const bool spare_cores = node_.run->optimize && node_.run->cpus.free() > 0;
  std::vector<Chunk> results = program.run(input, {key_, position, destinations, spare_cores, epoch_});
  for (Chunk& result : results) {
    if (result.failed())
      result = blamed(blamed(result, &Problem::node, node_.id()), &Problem::parameter, "fn");
  }
  return results;
}

void FunctionStage::announce(const OrderedBuffer::Limits& limits) {
  const int calls = limits.calls_wait ? limits.calls : std::min(limits.calls, node_.run->threads);
  if (std::exchange(announced_calls_, calls) != calls) node_.record().allow_parallel_calls(calls);
}

}  // namespace headrace
