#include "export/tf/translation.h"

#include "core/text.h"
#include "core/work.h"
#include "export/python_text.h"
#include "function/builtins/builtin_list.h"
#include "function/operations.h"
#include "function/passes/pass.h"
#include "function/syntax/parser.h"
#include "function/trace/trace.h"
#include "nodes/transform/node_function.h"

namespace headrace::tf {
namespace {

using fn::Node;
using fn::NodeKind;
using fn::Region;
using fn::ValueId;
using Lines = std::vector<std::string>;

constexpr int kBodyIndent = 4;
constexpr size_t kLongestNested = 80;

// By first line, the variable that each statement assigns; empty for those that assign none.
void find_targets(const std::vector<fn::Statement>& statements, std::map<int, std::string>& targets) {
  using Kind = fn::Statement::Kind;
  for (const fn::Statement& statement : statements) {
    const bool assigns =
        statement.kind == Kind::Assign || statement.kind == Kind::Update || statement.kind == Kind::For;
    const fn::Expression* target = assigns ? statement.parts.data() : nullptr;
    while (target != nullptr && target->kind == fn::Expression::Kind::Subscript)
      target = target->parts.data();
    targets[statement.position.line] =
        target != nullptr && target->kind == fn::Expression::Kind::Name ? target->text : "";
    if (statement.kind == Kind::Define) find_targets(statement.parts[0].definition->body, targets);
    find_targets(statement.body, targets);
    find_targets(statement.otherwise, targets);
  }
}

class FunctionWriter {
 public:
  FunctionWriter(const fn::Graph& graph, std::map<int, std::string> targets, std::set<std::string> taken)
      : graph_(graph), targets_(std::move(targets)), taken_(std::move(taken)), values_(graph.types.size()) {
    const std::vector<int> uses = fn::count_uses(graph);
    for (size_t id = 0; id < uses.size(); ++id) values_[id].uses = uses[id];
    survey(graph.body);
  }

  std::string body(const Signature& input, const Signature& output, bool is_condition) {
    const Region& region = graph_.body;
    Lines lines;
    for (size_t i = 0; i < input.size(); ++i) {
      const ValueId id = region.parameters[i];
      values_[id].hint = input[i].name;
      values_[id].code = {.text = fmt::format("element[{}]", python_string(input[i].name)),
                          .type = graph_.types[id]};
      const bool only_passes =
          values_[id].uses == 1 && values_[id].reader == nullptr && values_[id].read_in == &region;
      if (values_[id].uses > 0 && !only_passes) store(id, region, lines, kBodyIndent);
    }
    write(region, lines, kBodyIndent);
    Lines fields;
    for (size_t i = 0; i < output.size(); ++i) {
      std::string text = use(region.results[i]).text;
      const Shape& shape = output[i].type.shape;
      if (loses_shapes_ &&
          std::any_of(shape.begin(), shape.end(), [](int64_t size) { return size != kUnknownSize; }))
        text = fmt::format("tf.ensure_shape({}, {})", text, shape_list(shape));
      fields.push_back(is_condition ? text : python_string(output[i].name) + ": " + text);
    }
    lines.push_back(
        python_line("return " + (is_condition ? fields[0] : '{' + join(fields, ", ") + '}'), kBodyIndent));
    return join(lines, "");
  }

 private:
  struct Known {
    Code code;
    std::string hint;                 // what the user called it
    int uses = 0;                     // the uses that are still to be written
    const Node* reader = nullptr;     // the last node that reads it; null for a region's result
    const Region* read_in = nullptr;  // the region of that last use
    std::vector<ValueId> nested;      // the values that its code mentions, until it is written
  };
  struct Holder {
    ValueId value;
    const Region* region;
  };

  auto statement_of(const Node& node) const { return std::prev(targets_.upper_bound(node.position.line)); }

  void survey(const Region& region) {
    for (const Node& node : region.nodes) {
      for (const ValueId id : node.inputs)
        std::tie(values_[id].reader, values_[id].read_in) = std::pair(&node, &region);
      for (const Region& inner : node.regions) survey(inner);
      if (node.regions.empty() && !node.outputs.empty())
        values_[node.outputs[0]].hint = statement_of(node)->second;
      const size_t first = node.kind == NodeKind::Loop ? 1 : 0;
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        std::string& hint = values_[node.outputs[i]].hint;
        for (const Region& inner : node.regions) {
          if (hint.empty()) hint = values_[inner.results[i + first]].hint;
        }
      }
    }
    for (const ValueId id : region.results)
      std::tie(values_[id].reader, values_[id].read_in) = std::pair(nullptr, &region);
  }

  // Counts one mention as written, which may free a variable's name.
  const Code& use(ValueId id) {
    --values_[id].uses;
    for (const ValueId inner : std::exchange(values_[id].nested, {})) use(inner);
    return values_[id].code;
  }

  // A name is used again once its value is no longer needed, so that code reads `x = f(x)`.
  std::string name(ValueId id, const Region& region) {
    const std::string wanted = values_[id].hint.empty() ? "value" : python_name(values_[id].hint);
    const auto last = last_names_.find({&region, wanted});
    const bool is_free = last != last_names_.end() && holders_.at(last->second).region == &region &&
                         values_[holders_.at(last->second).value].uses == 0;
    const std::string chosen = is_free ? last->second : claim_name(taken_, wanted);
    hold(id, chosen, region, wanted);
    return chosen;
  }

  void hold(ValueId id, const std::string& variable, const Region& region, const std::string& wanted) {
    holders_.insert_or_assign(variable, Holder{id, &region});
    last_names_[{&region, wanted}] = variable;
    values_[id].code = {.text = variable, .type = graph_.types[id]};
  }

  void store(ValueId id, const Region& region, Lines& lines, int indent) {
    for (const ValueId inner : std::exchange(values_[id].nested, {})) use(inner);
    const std::string text = values_[id].code.text;
    lines.push_back(python_line(name(id, region) + " = " + text, indent));
  }

  void write(const Region& region, Lines& lines, int indent) {
    const auto first = static_cast<std::ptrdiff_t>(lines.size());
    for (const Node& node : region.nodes) {
      throw_if_cancelled();
      loses_shapes_ |= !node.regions.empty();
      if (node.shares_draws) throw Untranslated{"an image function of a clip or of instance masks"};
      if (node.kind == NodeKind::Constant) {
        values_[node.outputs[0]].code = constant(*node.constant);
        if (values_[node.outputs[0]].code.text.size() > kLongestNested)
          store(node.outputs[0], region, lines, indent);
      } else if (node.kind == NodeKind::Operation) {
        write_operation(node, region, lines, indent);
      } else if (node.kind == NodeKind::If) {
        write_if(node, region, lines, indent);
      } else if (node.kind == NodeKind::Loop) {
        write_loop(node, region, lines, indent);
      } else {
        write_map_rows(node, region, lines, indent);
      }
    }
    roll_up(lines, first, indent);
  }

  // Tracing writes short loops out. Those of one statement become loops again.
  static void roll_up(Lines& lines, std::ptrdiff_t first, int indent) {
    for (auto run = lines.begin() + first; run != lines.end(); ++run) {
      const auto end = std::find_if(run, lines.end(), [&](const std::string& line) { return line != *run; });
      if (end - run < 3 || std::count(run->begin(), run->end(), '\n') > 1) continue;
      *run = python_line(fmt::format("for _ in range({}):", end - run), indent) +
             std::string(kBodyIndent, ' ') + *run;
      run = lines.erase(run + 1, end) - 1;
    }
  }

  void write_operation(const Node& node, const Region& region, Lines& lines, int indent) {
    std::vector<Code> inputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId id : node.inputs) inputs.push_back(values_[id].code);
    Code code = translate(*node.operation, inputs,
                          node.outputs.empty() ? TensorType{} : graph_.types[node.outputs[0]]);
    if (node.outputs.empty()) {
      for (const ValueId id : node.inputs) use(id);
      if (!code.text.empty()) lines.push_back(python_line(code.text, indent));
      return;
    }
    loses_shapes_ |= node.as<fn::ImageChain>() != nullptr || node.as<fn::Assign>() != nullptr;
    Known& value = values_[node.outputs[0]];
    value.code = std::move(code);
    value.nested = node.inputs;
    const bool read_once_here = value.uses == 1 && value.read_in == &region;
    const bool is_result = read_once_here && value.reader == nullptr;
    const bool ends_statement =
        !is_result && !value.hint.empty() && value.reader != nullptr &&
        (statement_of(*value.reader) != statement_of(node) || repeats(node, *value.reader));
    const bool is_long = !is_result && value.code.text.size() > kLongestNested;
    if (!read_once_here || ends_statement || is_long) store(node.outputs[0], region, lines, indent);
  }

  // In a loop that was written out, a statement's result is read by its own next pass.
  static bool repeats(const Node& node, const Node& reader) {
    return reader.operation && reader.position == node.position &&
           reader.operation->name() == node.operation->name();
  }

  static void assign(const Lines& names, const Lines& values, Lines& lines, int indent) {
    Lines left;
    Lines right;
    for (size_t i = 0; i < names.size(); ++i) {
      if (names[i] == values[i]) continue;
      left.push_back(names[i]);
      right.push_back(values[i]);
    }
    // Assignments get a line each, until a later one reads a name that an earlier one would change.
    for (size_t i = 0; i < left.size(); ++i) {
      if (names_in(join(Lines(right.begin() + static_cast<std::ptrdiff_t>(i) + 1, right.end()), " "))
              .contains(left[i])) {
        left.erase(left.begin(), left.begin() + static_cast<std::ptrdiff_t>(i));
        right.erase(right.begin(), right.begin() + static_cast<std::ptrdiff_t>(i));
        lines.push_back(python_line(fmt::format("{} = ({})", join(left, ", "), join(right, ", ")), indent));
        return;
      }
      lines.push_back(python_line(left[i] + " = " + right[i], indent));
    }
  }

  Lines use_all(const std::vector<ValueId>& ids) {
    Lines texts;
    texts.reserve(ids.size());
    for (const ValueId id : ids) texts.push_back(use(id).text);
    return texts;
  }

  Lines name_all(const std::vector<ValueId>& ids, const Region& region) {
    Lines names;
    names.reserve(ids.size());
    for (const ValueId id : ids) names.push_back(name(id, region));
    return names;
  }

  void write_if(const Node& node, const Region& region, Lines& lines, int indent) {
    const std::string condition = use(node.inputs[0]).text;
    std::array<Lines, 2> branches;
    std::array<Lines, 2> results;
    for (size_t i = 0; i < 2; ++i) {
      write(node.regions[i], branches[i], indent + kBodyIndent);
      results[i] = use_all(node.regions[i].results);
    }
    const Lines names = name_all(node.outputs, region);
    for (size_t i = 0; i < 2; ++i) assign(names, results[i], branches[i], indent + kBodyIndent);
    if (branches[0].empty()) branches[0].push_back(python_line("pass", indent + kBodyIndent));
    lines.push_back(python_line("if " + condition + ':', indent) + join(branches[0], "") +
                    (branches[1].empty() ? "" : python_line("else:", indent) + join(branches[1], "")));
  }

  void write_loop(const Node& node, const Region& region, Lines& lines, int indent) {
    const Region& body = node.regions[0];
    const Lines initial = use_all(node.inputs);
    Lines names = name_all(node.outputs, region);
    Lines invariants;
    for (size_t i = 0; i < names.size(); ++i) {
      const std::string& hint = values_[node.outputs[i]].hint;
      hold(body.parameters[i], names[i], body, hint.empty() ? "value" : python_name(hint));
      if (const int rank = graph_.types[node.outputs[i]].shape.rank(); rank > 0)
        invariants.push_back(fmt::format("({}, tf.TensorShape([None] * {}))", names[i], rank));
    }
    names.insert(names.begin(), claim_name(taken_, "going_on"));
    assign(names, initial, lines, indent);

    Lines inside;
    if (!invariants.empty()) {
      inside.push_back(
          python_line(fmt::format("tf.autograph.experimental.set_loop_options(shape_invariants=[{}])",
                                  join(invariants, ", ")),
                      indent + kBodyIndent));
    }
    write(body, inside, indent + kBodyIndent);
    assign(names, use_all(body.results), inside, indent + kBodyIndent);
    lines.push_back(python_line("while " + names[0] + ':', indent) + join(inside, ""));
    for (size_t i = 0; i < node.outputs.size(); ++i)
      holders_.insert_or_assign(names[i + 1], Holder{node.outputs[i], &region});
  }

  void write_map_rows(const Node& node, const Region& region, Lines& lines, int indent) {
    const Region& body = node.regions[0];
    const std::string function = claim_name(taken_, "of_row");
    values_[body.parameters[0]].hint = "row";
    Lines inside{python_line(fmt::format("def {}({}):", function, name(body.parameters[0], body)), indent)};
    write(body, inside, indent + kBodyIndent);
    inside.push_back(
        python_line(fmt::format("return [{}]", join(use_all(body.results), ", ")), indent + kBodyIndent));
    lines.push_back('\n' + join(inside, "") + '\n');

    Lines dtypes;
    dtypes.reserve(node.outputs.size());
    for (const ValueId id : node.outputs) dtypes.push_back(dtype_name(graph_.types[id].dtype));
    const std::string rows = use(node.inputs[0]).text;
    lines.push_back(python_line(
        fmt::format("[{}] = tf.map_fn({}, {}, fn_output_signature=[{}])",
                    join(name_all(node.outputs, region), ", "), function, rows, join(dtypes, ", ")),
        indent));
  }

  const fn::Graph& graph_;
  std::map<int, std::string> targets_;
  std::set<std::string> taken_;
  std::vector<Known> values_;
  std::map<std::string, Holder> holders_;
  std::map<std::pair<const Region*, std::string>, std::string> last_names_;
  bool loses_shapes_ = false;  // TensorFlow may not know sizes that Headrace does
};

void note_differences(ExportJob& job, const NodeSetup& node, const fn::Graph& graph) {
  fn::for_each_node(graph.body, [&](const Node& step) {
    if (!step.operation) return;

    if (step.operation->traits().random) job.note("", "TensorFlow draws other random numbers than Headrace.");
    if (step.as<fn::Count>() != nullptr) job.note(node.id, "count() is left out.");
    if (step.as<fn::Spin>() != nullptr) job.note(node.id, "spin() waits, and burns no CPU.");
    if (const auto* text = step.as<fn::TextFunction>();
        text != nullptr && text->kind == fn::TextFunction::Kind::HashBucket)
      job.note(node.id, "hash_bucket needs the Python package xxhash.");
    if (step.as<fn::ImageChain>() != nullptr)
      job.note(node.id, "TensorFlow ignores EXIF orientation, and its pixels differ by a few levels.");
  });
}

}  // namespace

std::string function_definition(ExportJob& job, const NodeSetup& node, const Signature& input,
                                const std::string& name, std::set<std::string> taken) {
  const std::string& source = node.parameters.text("fn");
  const std::vector<fn::Statement> module = fn::parse_module(source);
  FunctionOptions options = function_options(node);
  options.optimize = false;
  fn::Trace trace = fn::trace(module, input, options, fn::all_builtins());
  for (const fn::Pass pass :
       {fn::remove_dead_code, fn::fold_constants, fn::merge_common_subexpressions, fn::remove_dead_code})
    pass(trace.graph);
  note_differences(job, node, trace.graph);

  std::map<int, std::string> targets{{std::numeric_limits<int>::min(), ""}};
  find_targets(module, targets);
  taken.insert("element");
  FunctionWriter writer(trace.graph, std::move(targets), std::move(taken));
  return fmt::format("{}def {}(element):\n{}", comment_lines(options.functions + source), name,
                     writer.body(input, trace.output, options.condition));
}

}  // namespace headrace::tf
