// A pipeline's stages as a Python module that needs only TensorFlow.
#include <fmt/ranges.h>

#include "core/text.h"
#include "core/work.h"
#include "export/python_text.h"
#include "export/tf/arguments.h"
#include "export/tf/code.h"
#include "export/tf/helpers.h"
#include "export/tf/translation.h"
#include "nodes/common/common.h"
#include "nodes/order/even_steps.h"
#include "nodes/order/shard.h"
#include "nodes/order/split.h"
#include "pipeline/upstream.h"

namespace headrace {
namespace {

using tf::Arguments;
using tf::Untranslated;

constexpr int kIndent = 4;

class ModuleWriter {
 public:
  explicit ModuleWriter(ExportJob& job) : job_(job), reserved_(tf::helper_names()) {
    reserved_.insert({"whole", "range", "bytes", "float", "FOLDER"});
    taken_ = reserved_;
    taken_.insert({"dataset", "item", "element", "EPOCHS"});
  }

  std::string body(const NodeSetup& last) {
    Scope scope{.indent = kIndent};
    const std::string result = with_contents(write(last, scope));
    return scope.text + python_line("return " + result, kIndent);
  }

  const std::string& functions() const { return functions_; }

 private:
  struct Dataset {
    std::string name;
    bool holds_paths = false;  // its images are not read yet, so that a shuffle stays small
  };
  struct Scope {
    int indent;
    std::string text;
    std::map<const NodeSetup*, Dataset> written;
  };

  static std::string with_contents(const Dataset& dataset) {
    return dataset.name +
           (dataset.holds_paths
                ? R"(.map(lambda element: {**element, "image": tf.io.read_file(element["image"])}, tf.data.AUTOTUNE))"
                : "");
  }

  Dataset write(const NodeSetup& asked, Scope& scope) {
    const NodeSetup& node = asked.effective();
    if (const auto found = scope.written.find(&node); found != scope.written.end()) return found->second;
    throw_if_cancelled();
    const std::string& type = node.descriptor->type;
    static const std::set<std::string> moves_references{"shuffle", "shard", "skip", "take", "repeat"};
    Dataset dataset{.holds_paths = type == "image_folder"};
    std::vector<std::string> inputs;
    for (const NodeSetup* each : node.inputs) {
      const Dataset input = write(*each, scope);
      dataset.holds_paths = input.holds_paths && moves_references.contains(type);
      inputs.push_back(dataset.holds_paths ? input.name : with_contents(input));
    }
    std::string code;
    try {
      code = inputs.empty() ? tf::source_dataset(job_, node, *signature(node)) : stage(node, inputs, scope);
      if (node.parameters.has("on_error") && node.parameters.text("on_error") == "skip") {
        code += ".ignore_errors()";
        job_.note(node.id, "TensorFlow also skips the elements that failed further upstream.");
      }
    } catch (const Untranslated& untranslated) {
      const std::string why = fmt::format("tf.data code cannot be made for {}.", untranslated.what);
      job_.note(node.id, why, true);
      code = fmt::format("untranslated({})", python_string(node.id + ": " + why));
    }
    dataset.name = claim_name(taken_, python_name(node.id));
    if (node.parameters.has("note")) scope.text += comment_lines(node.parameters.text("note"), scope.indent);
    scope.text += python_line(dataset.name + " = " + code, scope.indent);
    return scope.written[&node] = dataset;
  }

  SignaturePtr signature(const NodeSetup& node) const { return tf::signature_of(job_, node, interleaves_); }

  std::string function(const NodeSetup& node) {
    if (const auto found = function_names_.find(&node); found != function_names_.end()) return found->second;
    const std::string name = claim_name(taken_, python_name(node.id + "_fn"));
    functions_ += "\n\n" + tf::function_definition(job_, node, *signature(*node.inputs[0]), name, reserved_);
    return function_names_[&node] = name;
  }

  static std::string parallelism(const NodeSetup& node) {
    const int64_t calls = node.parameters.optional_integer("num_parallel_calls").value_or(0);
    if (calls == 1) return "";
    // TensorFlow refuses more calls than branches.
    const bool stated =
        calls > 0 && (node.branch == nullptr || calls <= node.parameters.optional_integer("cycle_length"));
    return fmt::format(", num_parallel_calls={}{}", stated ? std::to_string(calls) : "tf.data.AUTOTUNE",
                       node.parameters.boolean("deterministic") ? "" : ", deterministic=False");
  }

  std::string interleave(const NodeSetup& node, const Arguments& arguments, Scope& scope) {
    Scope branch{.indent = scope.indent + kIndent};
    interleaves_.push_back(&node);
    const std::string result = with_contents(write(*node.branch, branch));
    interleaves_.pop_back();
    const std::string name = claim_name(taken_, python_name("open_" + node.branch->id));
    scope.text += fmt::format("\n{}{}{}\n", python_line("def " + name + "(item):", scope.indent), branch.text,
                              python_line("return " + result, branch.indent));
    return fmt::format("interleave({}, cycle_length={}, block_length={}{})", name,
                       arguments.number("cycle_length"), arguments.number("block_length"), parallelism(node));
  }

  std::string shuffle(const NodeSetup& node, const Arguments& arguments) {
    job_.note("", "TensorFlow shuffles and mixes in another order than Headrace.");
    std::string size;
    if (node.parameters.has("buffer_size") && node.parameters.text("buffer_size") == "all") {
      constexpr int64_t kWhenUnknown = 1'000'000;
      const std::optional<int64_t> count = node.inputs[0]->facts.count;
      size = std::to_string(std::max<int64_t>(count.value_or(kWhenUnknown), 1));
      job_.note(node.id, fmt::format("`buffer_size: all` became {}. Raise it if there is more data.", size));
    }
    return fmt::format(
        "shuffle({}, seed={}{})", size.empty() ? arguments.number("buffer_size") : size,
        static_cast<int64_t>(job_.pipeline.seed),
        node.parameters.boolean("reshuffle_each_epoch") ? "" : ", reshuffle_each_iteration=False");
  }

  std::string shard(const NodeSetup& node, const Arguments& arguments, const std::string& input) {
    const auto is_auto = [&](const char* name) {
      return node.parameters.has(name) && node.parameters.text(name) == "auto";
    };
    const std::string place = (is_auto("count") ? "ranks()" : arguments.number("count")) + ", " +
                              (is_auto("index") ? "rank()" : arguments.number("index"));
    if (node.parameters.has("by") && node.parameters.text("by") == "files")
      job_.note(node.id, "it deals out elements, not files.");
    std::string even = even_of(node.parameters);
    if (even == "steps") even = node.parameters.need_item() ? "pad" : name_of(remainder_for_steps(node));
    dealt_[&node] = input + ", " + place;
    if (even != "pad" && even != "drop") return fmt::format("{}.shard({})", input, place);
    return fmt::format("even_shard({}, {}, pad={})", input, place, python_bool(even == "pad"));
  }

  std::string split(const NodeSetup& node) const {
    if (node.parameters.has("stratify")) throw Untranslated{"a split with stratify"};
    const Share share = share_of(node.parameters);
    if (!node.parameters.has("seed")) throw Untranslated{"a split whose seed comes from an item"};
    const std::string bounds = fmt::format("{:#x}, {}, {}", split_salt(node.parameters).bits(),
                                           python_float(share.from), python_float(share.to));
    if (!node.parameters.has("key")) {
      return fmt::format(
          "enumerate().filter(lambda position, _: in_part(position, {})).map(lambda _, element: element)",
          bounds);
    }
    const std::string& key = node.parameters.text("key");
    const SignaturePtr fields = signature(*node.inputs[0]);
    const DType dtype = (*fields)[field_named_by("key", *fields, key)].type.dtype;
    // The export has no matching hash for these types. Another hash would put validation elements in the
    // training set.
    if (dtype == DType::Bytes || is_float(dtype))
      throw Untranslated{
          "a split by text or floats, as TensorFlow lacks its hash. Split by position or by an integer"};
    return fmt::format("filter(lambda element: in_part(element[{}], {}))", python_string(key), bounds);
  }

  std::string batch(const NodeSetup& node, const Arguments& arguments) const {
    const std::string& type = node.descriptor->type;
    const std::string_view drop = node.parameters.boolean("drop_remainder") ? ", drop_remainder=True" : "";
    if (type == "batch") return fmt::format("batch({}{})", arguments.number("batch_size"), drop);
    const std::string padding = arguments.by_field("pad_value", *signature(*node.inputs[0]), true);
    if (type == "padded_batch")
      return fmt::format("padded_batch({}, padding_values={}{})", arguments.number("batch_size"), padding,
                         drop);
    return fmt::format(
        "bucket_by_sequence_length(lambda element: tf.shape(element[{}])[0], [{}], [{}], "
        "padding_values={}{})",
        python_string(node.parameters.text("field")), fmt::join(node.parameters.integers("boundaries"), ", "),
        fmt::join(node.parameters.integers("batch_sizes"), ", "), padding, drop);
  }

  std::string method(const NodeSetup& node, const Arguments& arguments, Scope& scope) {
    const std::string& type = node.descriptor->type;
    const Parameters& parameters = node.parameters;
    if (parameters.has("device") && parameters.text("device") != "cpu")
      job_.note(node.id, "it runs on the CPU.");
    if (type == "map") return fmt::format("map({}{})", function(node), parallelism(node));
    if (type == "filter") return fmt::format("filter({})", function(node));
    if (type == "interleave") return interleave(node, arguments, scope);
    if (node.is(NodeRole::Batch)) return batch(node, arguments);
    if (type == "unbatch") return "unbatch()";
    if (type == "shuffle") return shuffle(node, arguments);
    if (type == "split") return split(node);
    if (type == "repeat" && !parameters.has("count") && !parameters.need_item()) return "repeat()";
    if (type == "repeat" || type == "take" || type == "skip")
      return fmt::format("{}({})", type, arguments.number("count"));
    if (type == "prefetch") {
      const std::optional<int64_t> size = parameters.optional_integer("buffer_size");
      return fmt::format("prefetch({})", size ? std::to_string(*size) : "tf.data.AUTOTUNE");
    }
    if (type != "cache") throw Untranslated{type};
    if (parameters.has("path"))
      job_.note(node.id,
                "it caches in memory, because TensorFlow's files do not notice when the data changes.");
    return "cache()";
  }

  std::string stage(const NodeSetup& node, const std::vector<std::string>& inputs, Scope& scope) {
    const std::string& type = node.descriptor->type;
    const Arguments arguments(job_, node);
    if (type == "shard") return shard(node, arguments, inputs[0]);
    if (node.continues()) {
      const auto repeats_it = [&](const NodeSetup* later) {
        return later->is(NodeRole::Repeat) && std::ranges::count(upstream_of(*later), &node) > 0;
      };
      if (interleaves_.empty() && std::ranges::none_of(upstream_of(*job_.last_stage()), repeats_it))
        return fmt::format("take_next({}, {})", inputs[0], arguments.number("count"));
      job_.note(node.id, "it starts its input afresh each epoch.");
    }
    if (const auto dealt = dealt_.find(node.inputs[0]->facts.uneven_shard);
        dealt != dealt_.end() && node.is(NodeRole::Batch)) {
      return fmt::format("even_steps({}.{}, {}, {}, drop={})", inputs[0], batch(node, arguments),
                         dealt->second, arguments.number("batch_size"),
                         python_bool(node.parameters.boolean("drop_remainder")));
    }
    if (type == "zip") return fmt::format("tf.data.Dataset.zip(({},)).map(merged)", join(inputs, ", "));
    if (type == "concatenate") {
      std::string code = inputs[0];
      for (size_t i = 1; i < inputs.size(); ++i) code += fmt::format(".concatenate({})", inputs[i]);
      return code;
    }
    if (type != "mix") return inputs[0] + '.' + method(node, arguments, scope);
    job_.note("", "TensorFlow shuffles and mixes in another order than Headrace.");
    const std::string weights =
        node.parameters.has("weights") ? arguments.data(arguments.value("weights"), DType::Float32) : "None";
    return fmt::format(
        "tf.data.Dataset.sample_from_datasets([{}], weights={}, seed={}, rerandomize_each_iteration=True)",
        join(inputs, ", "), weights, static_cast<int64_t>(job_.pipeline.seed));
  }

  ExportJob& job_;
  std::set<std::string> taken_;
  // What the variables inside a function must not hide.
  std::set<std::string> reserved_;
  std::vector<const NodeSetup*> interleaves_;      // whose branches are being written
  std::map<const NodeSetup*, std::string> dealt_;  // by shard: its input, count and index
  std::string functions_;
  std::map<const NodeSetup*, std::string> function_names_;
};

}  // namespace

std::string tf_data_module(ExportJob& job) {
  const NodeSetup* last = job.last_stage();
  ModuleWriter writer(job);
  std::string body = "    return untranslated(\"Python nodes have no tf.data code.\")\n";
  if (last != nullptr) {
    body = writer.body(*last);
  } else {
    for (const auto& [node, callable] : job.python_nodes())
      job.note(node, fmt::format("tf.data code cannot be made for a pipeline that calls {}.", callable),
               true);
  }
  const std::filesystem::path folder =
      last != nullptr ? std::filesystem::current_path() / last->parameters.directory() / "" : "";
  const std::string code =
      fmt::format(R"(
# Relative paths start here.
FOLDER = {}
EPOCHS = {}


def dataset():
    """One epoch, as dicts of tensors."""
{}{})",
                  python_string(folder.lexically_normal().string()), job.epochs(), body, writer.functions());
  const tf::Helpers helpers = tf::helpers_for(code + "tf\n");

  std::string heading =
      comment_lines(fmt::format("The tf.data form of {}, exported from Headrace.", job.title()));
  for (const ExportNote& note : job.notes) {
    heading += comment_lines(fmt::format("{}: {}{}{}", note.untranslated ? "NOT TRANSLATED" : "Note",
                                         note.node, note.node.empty() ? "" : ": ", note.text));
  }
  return fmt::format(R"({}
{}{}{}

if __name__ == "__main__":
    elements = dataset()
    print(elements.element_spec)
    print("Read", sum(1 for _ in elements.take(100)), "of the first 100 elements.")
)",
                     heading, helpers.imports, code, helpers.definitions);
}

}  // namespace headrace
