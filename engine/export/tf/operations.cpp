#include "export/tf/operations.h"

#include <fmt/ranges.h>

#include <map>
#include <numeric>
#include <regex>

#include "core/text.h"
#include "export/python_text.h"
#include "function/builtins/lookup.h"
#include "function/image/image_chain.h"
#include "function/image/random_erasing.h"
#include "function/ops/effects.h"
#include "function/ops/elementwise.h"
#include "function/ops/index.h"
#include "function/ops/layout.h"
#include "function/ops/numeric.h"
#include "function/ops/roll.h"

namespace headrace::tf {
namespace {

using fn::Scalar;
using fn::Setting;
using Inputs = std::span<const Code>;

template <typename... Parts>
Code call(std::string_view function, const Parts&... arguments) {
  std::vector<std::string> parts{fmt::format("{}", arguments)...};
  std::erase(parts, "");
  return {fmt::format("{}({})", function, join(parts, ", "))};
}

std::string listed(Inputs inputs, bool plainly = false) {
  std::vector<std::string> texts;
  for (const Code& input : inputs) texts.push_back(plainly ? input.shortest() : input.text);
  return join(texts, ", ");
}

std::string text_of(const Setting& setting, Inputs inputs) {
  return setting.kind == Setting::Kind::Input ? inputs[setting.value].shortest() : to_string(setting);
}

std::string text_of(std::span<const Setting> settings, Inputs inputs) {
  std::vector<std::string> texts;
  for (const Setting& setting : settings) texts.push_back(text_of(setting, inputs));
  return '[' + join(texts, ", ") + ']';
}

// An operation's "scale=[0.1,1] method=bilinear exact" as Python's keyword arguments.
std::string keywords(const std::string& attributes) {
  std::string text = std::regex_replace(attributes, std::regex("=([a-z]+)"), "=\"$1\"");
  text = std::regex_replace(text, std::regex(" ([a-z_]+)$"), " $1=True");
  return std::regex_replace(text, std::regex("[ ,]"), ", ");
}

// TensorFlow lacks many kernels for bools and narrow numbers.
DType widened(DType dtype) {
  if (dtype == DType::Float16 || dtype == DType::BFloat16) return DType::Float32;
  return dtype < DType::Int32 ? DType::Int32 : dtype;
}

Code infix(const Code& a, std::string_view sign, const Code& b, Binding binding) {
  const auto tighter = static_cast<Binding>(static_cast<int>(binding) + 1);
  const bool chains = binding != Binding::Comparison && binding != Binding::Power;
  const bool plain_right = !b.plain.empty() && a.plain.empty() && b.type.shape.rank() == 0;
  const bool plain_left = !a.plain.empty() && b.plain.empty() && a.type.shape.rank() == 0 && chains;
  return {fmt::format("{} {} {}", plain_left ? a.plain : a.at_least(chains ? binding : tighter), sign,
                      plain_right ? b.plain : b.at_least(tighter)),
          binding};
}

Code scalar_function(Scalar function, Inputs in) {
  static const std::map<Scalar, std::pair<std::string_view, Binding>> signs{
      {Scalar::Add, {"+", Binding::Sum}},
      {Scalar::Subtract, {"-", Binding::Sum}},
      {Scalar::Multiply, {"*", Binding::Product}},
      {Scalar::Divide, {"/", Binding::Product}},
      {Scalar::Modulo, {"%", Binding::Product}},
      {Scalar::FloorDivide, {"//", Binding::Product}},
      {Scalar::Power, {"**", Binding::Power}},
      {Scalar::And, {"&", Binding::And}},
      {Scalar::Or, {"|", Binding::Or}},
      {Scalar::Xor, {"^", Binding::Xor}},
      {Scalar::Equal, {"==", Binding::Comparison}},
      {Scalar::NotEqual, {"!=", Binding::Comparison}},
      {Scalar::Less, {"<", Binding::Comparison}},
      {Scalar::LessEqual, {"<=", Binding::Comparison}}};
  if (const auto sign = signs.find(function); sign != signs.end()) {
    // `x > 0` is traced as `0 < x`.
    const bool mirrored = !in[0].plain.empty() && (function == Scalar::Less || function == Scalar::LessEqual);
    if (mirrored) return infix(in[1], function == Scalar::Less ? ">" : ">=", in[0], Binding::Comparison);
    return infix(in[0], sign->second.first, in[1], sign->second.second);
  }
  switch (function) {
    case Scalar::Negate:
      return {'-' + in[0].at_least(Binding::Unary), Binding::Unary};
    case Scalar::Invert:
      return {'~' + in[0].at_least(Binding::Unary), Binding::Unary};
    case Scalar::Log10:
      return {fmt::format("tf.math.log({}) / math.log(10)", in[0].text), Binding::Product};
    case Scalar::Log:
    case Scalar::Log1p:
    case Scalar::Ceil:
      return call(fmt::format("tf.math.{}", name_of(function)), in[0].text);
    case Scalar::ShiftLeft:
      return call("tf.bitwise.left_shift", listed(in));
    case Scalar::ShiftRight:
      return call("tf.bitwise.right_shift", listed(in));
    case Scalar::Minimum:
    case Scalar::Maximum:
      return call(fmt::format("tf.{}", name_of(function)), in[0].text, in[1].shortest());
    default:
      return call(fmt::format("tf.{}", name_of(function)), listed(in));
  }
}

// Computes it on widened operands, and narrows the result.
template <typename Compute>
Code through_wider(Inputs inputs, const TensorType& result, bool keeps_type, Compute compute) {
  std::vector<Code> wide;
  for (const Code& input : inputs) wide.push_back(cast(input, widened(input.type.dtype)));
  Code code = compute(wide);
  code.type = {keeps_type ? wide[0].type.dtype : result.dtype, result.shape};
  return cast(code, result.dtype);
}

Code elementwise(const fn::Elementwise& operation, Inputs in, const TensorType& result) {
  const Scalar function = operation.instructions().front().function;
  if (function == Scalar::Cast) return cast(in[0], result.dtype);
  const bool is_logic = function == Scalar::Invert || (function >= Scalar::And && function <= Scalar::Xor);
  const bool is_equality = function == Scalar::Equal || function == Scalar::NotEqual;
  if (is_logic || is_equality || function == Scalar::Where) return scalar_function(function, in);
  return through_wider(in, result, function < Scalar::Equal,
                       [&](Inputs wide) { return scalar_function(function, wide); });
}

Code reduce(const fn::Reduce& operation, Inputs in, const TensorType& result) {
  const bool is_position = operation.reduction >= fn::Reduction::ArgMin;
  const std::string function = fmt::format("tf.{}{}", is_position ? "" : "reduce_", operation.name());
  const Shape& shape = in[0].type.shape;
  std::vector<int> axes(operation.last - operation.first);
  std::iota(axes.begin(), axes.end(), operation.first);
  if (is_position) {
    std::string x = cast(in[0], widened(in[0].type.dtype)).text;
    if (axes.size() != 1) x = call("tf.reshape", x, "[-1]").text;
    Code found = call(function, x, operation.first);
    for (size_t i = 0; operation.keep_axes && i < axes.size(); ++i)
      found = call("tf.expand_dims", found.text, operation.first);
    return found;
  }
  const std::string over = std::ssize(axes) == shape.rank() ? "" : fmt::format("[{}]", fmt::join(axes, ", "));
  const std::string_view keep = operation.keep_axes ? "keepdims=True" : "";
  if (result.dtype == DType::Bool)
    return call(operation.reduction == fn::Reduction::Min ? "tf.reduce_all" : "tf.reduce_any", in[0].text,
                over, keep);
  return call(function, cast(in[0], result.dtype).text, over, keep);
}

std::string indexed(const fn::Index& index, const std::string& whole, Inputs in) {
  using Kind = fn::IndexItem::Kind;
  const bool by_arrays = std::any_of(index.items.begin(), index.items.end(), [&](const fn::IndexItem& item) {
    return item.kind == Kind::Pick && item.start.kind == Setting::Kind::Input &&
           in[item.start.value].type.shape.rank() > 0;
  });
  std::vector<std::string> slices;
  std::vector<std::string> picks;
  for (const fn::IndexItem& item : index.items) {
    const std::string start = text_of(item.start, in);
    if (item.kind == Kind::NewAxis) {
      slices.emplace_back("None");
    } else if (item.kind == Kind::Slice) {
      const std::string step = text_of(item.step, in);
      slices.push_back(start + ':' + text_of(item.stop, in) + (step.empty() ? "" : ':' + step));
    } else if (by_arrays) {
      picks.push_back(fmt::format("{}: {}", slices.size(), start));
      slices.emplace_back(":");
    } else {
      slices.push_back(item.start.kind == Setting::Kind::Input
                           ? cast(in[item.start.value], DType::Int64).shortest()
                           : start);
    }
  }
  while (!slices.empty() && slices.back() == ":") slices.pop_back();
  std::string sliced = slices.empty() ? whole : fmt::format("{}[{}]", whole, join(slices, ", "));
  if (!by_arrays) return sliced;
  return call("pick", sliced, '{' + join(picks, ", ") + '}',
              index.picks_first ? "in_front=True" : "in_front=False")
      .text;
}

Code require(const fn::Require& operation, Inputs in) {
  const std::string limit = dtype_name(operation.limit);
  if (operation.rule == fn::Require::Rule::Fit)
    return call("checked", in[0].text, limit + ".min", limit + ".max");
  if (operation.rule != fn::Require::Rule::Class) return in[0];  // TensorFlow makes these checks itself
  return call("checked", in[0].text, 0,
              (in[1].plain.empty() ? in[1].at_least(Binding::Sum) : in[1].plain) + " - 1");
}

Code image_chain(const fn::Recipe& recipe, Inputs in) {
  Code image = in[0];
  if (recipe.decoding) image = call("decode_image", image.text, recipe.decoding->options.channels);
  for (const fn::Recipe::Link& link : recipe.links) {
    const std::string_view name = link.step->name();
    const std::string attributes = link.step->attributes();
    if (link.shared || !link.follower.empty()) throw Untranslated{fmt::format("{} of a whole sample", name)};
    if (attributes.starts_with('[')) {
      image = {image.at_least(Binding::Atom) + attributes};
      continue;
    }
    std::string target;
    if (link.target_is_input) {
      target = call("tf.reshape", in[1].text, "[-1]").text;
    } else if (link.target) {
      const image::Size size = link.target->size;
      target = link.target->single ? fmt::format("[{}]", size.height)
                                   : fmt::format("[{}, {}]", size.height, size.width);
    }
    image = call(name, image.text, target, keywords(attributes));
  }
  return image;
}

Code formatted(const fn::TextTemplate& text, Inputs in) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < text.texts.size(); ++i) {
    if (!text.texts[i].empty() || in.empty()) parts.push_back(python_string(text.texts[i]));
    if (i == in.size()) break;
    const std::string how = text.formats[i].empty() ? "" : python_string(text.formats[i]);
    const bool is_text = in[i].type == TensorType{DType::Bytes, {}} && how.empty();
    parts.push_back(is_text ? in[i].text : call("as_text", in[i].text, how).text);
  }
  return call("tf.strings.join", '[' + join(parts, ", ") + ']');
}

Code text_function(const fn::Operation& operation, Inputs in, const TensorType& result) {
  const std::string name(operation.name());
  const std::string dtype = dtype_name(result.dtype);
  if (name == "read_file") return call("tf.io.read_file", call("within_folder", "FOLDER", in[0].text).text);
  if (name == "lower") return call("tf.strings.lower", in[0].text, R"("utf-8")");
  if (name == "length") return call("tf.cast", call("tf.strings.length", in[0].text).text, dtype);
  if (name == "join_text") return infix(in[0], "+", in[1], Binding::Sum);
  if (name == "to_number") return call("tf.strings.to_number", in[0].text, dtype);
  if (name == "hash_bucket") return call(name, in[0].text, operation.attributes());
  if (name == "less") return call("on_texts", "bytes.__lt__", dtype, listed(in));
  if (name == "less_equal") return call("on_texts", "bytes.__le__", dtype, listed(in));
  if (name == "equal") return infix(in[0], "==", in[1], Binding::Comparison);
  if (name == "not_equal") return infix(in[0], "!=", in[1], Binding::Comparison);
  if (name == "strip") {
    const std::string strip =
        fmt::format("lambda text: text.decode().strip({}).encode()", operation.attributes());
    return call("on_texts", strip, dtype, in[0].text);
  }
  if (name == "replace" || name == "startswith" || name == "endswith")
    return call("on_texts", "bytes." + name, dtype, listed(in));
  if (name == "contains") return call("on_texts", "bytes.__contains__", dtype, listed(in));
  throw Untranslated{name};
}

// The operations whose settings only their attributes tell.
Code by_name(const fn::Operation& operation, Inputs in, const TensorType& result) {
  const std::string_view name = operation.name();
  const std::string attributes = operation.attributes();
  if (name == "load" || name == "require_length") return in[0];
  if (name == "count") return {};
  if (name == "print") return call("tf.print", in[0].shortest());
  if (name == "fail") return call("tf.Assert", "tf.constant(False)", '[' + in[0].shortest() + ']');
  if (name == "sleep" || name == "spin") return call("wait", in[0].shortest());
  if (name == "arange") return call(name, listed(in));
  if (name == "utf8_bytes") return call("tf.io.decode_raw", in[0].text, "tf.uint8");
  if (name == "split") return call("tf.strings.split", listed(in, true), attributes);
  if (name == "join") return call("tf.strings.reduce_join", in[1].text, "separator=" + in[0].shortest());
  if (name == "normalize" || name == "color_jitter") return call(name, in[0].text, keywords(attributes));
  if (name == "true_positions") return {fmt::format("tf.where({})[:, {}]", in[0].text, attributes.back())};
  if (name == "placeholder") {
    Shape shape = result.shape;
    for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = std::max<int64_t>(shape[axis], 0);
    return call("tf.zeros", shape_list(shape), dtype_name(result.dtype));
  }
  throw Untranslated{std::string(name)};
}

Code untyped(const fn::Operation& operation, Inputs in, const TensorType& result) {
  const auto as = [&]<typename T>(std::type_identity<T>) { return dynamic_cast<const T*>(&operation); };
  using std::type_identity;
  if (const auto* op = as(type_identity<fn::Elementwise>{})) return elementwise(*op, in, result);
  if (const auto* op = as(type_identity<fn::Reduce>{})) return reduce(*op, in, result);
  if (const auto* op = as(type_identity<fn::Require>{})) return require(*op, in);
  if (const auto* op = as(type_identity<fn::ImageChain>{})) return image_chain(op->recipe(), in);
  if (const auto* op = as(type_identity<fn::Format>{})) return formatted(op->text(), in);
  if (const auto* op = as(type_identity<fn::TextFunction>{})) return text_function(*op, in, result);
  if (const auto* op = as(type_identity<fn::SizeOf>{})) return call("size", in[0].text, op->axis);
  if (const auto* op = as(type_identity<fn::Reshape>{}))
    return call("tf.reshape", in[0].text, text_of(op->sizes, in));
  if (const auto* op = as(type_identity<fn::InsertAxis>{}))
    return call("tf.expand_dims", in[0].text, op->axis);
  if (const auto* op = as(type_identity<fn::Fill>{}))
    return call("tf.fill", text_of(op->sizes, in), in[0].text);
  if (const auto* op = as(type_identity<fn::Transpose>{}))
    return call("tf.transpose", in[0].text, shape_list(op->order));
  if (const auto* op = as(type_identity<fn::Concatenate>{}))
    return call("tf.concat", '[' + listed(in) + ']', op->axis);
  if (const auto* op = as(type_identity<fn::Roll>{})) return call("tf.roll", listed(in, true), op->axis);
  if (const auto* op = as(type_identity<fn::RollPatch>{})) return call("roll_patch", listed(in), op->axis);
  if (const auto* op = as(type_identity<fn::SliceText>{})) {
    const auto bound = [&](const Setting& setting) {
      return setting.is_absent() ? "None" : text_of(setting, in);
    };
    return call("slice_text", in[0].text, bound(op->start), bound(op->stop));
  }
  if (const auto* op = as(type_identity<fn::Assign>{}))
    return call("assigned", in[0].text, "lambda whole: " + indexed(*op, "whole", in), in.back().text);
  if (const auto* op = as(type_identity<fn::Index>{}))
    return {indexed(*op, in[0].at_least(Binding::Atom), in)};
  if (const auto* op = as(type_identity<fn::Random>{}))
    return call(op->name(), in[0].text, in[1].text, text_of(op->sizes, in));
  if (const auto* op = as(type_identity<fn::Pad>{})) {
    std::vector<std::string> axes;
    for (size_t i = 0; i < op->widths.size(); i += 2)
      axes.push_back(text_of(std::span(op->widths).subspan(i, 2), in));
    return call("tf.pad", in[0].text, '[' + join(axes, ", ") + ']', "constant_values=" + in[1].text);
  }
  if (const auto* op = as(type_identity<fn::RandomErasing>{})) {
    const fn::RandomErasing::Settings& with = op->settings;
    return {fmt::format("random_erasing({}, p={}, scale=[{}, {}], ratio=[{}, {}], noise={})", in[0].text,
                        with.probability, with.scale.low, with.scale.high, with.ratio.low, with.ratio.high,
                        python_bool(with.noise))};
  }
  if (as(type_identity<fn::Matmul>{})) {
    return through_wider(in, result, true, [](Inputs wide) {
      const bool has_vector = wide[0].type.shape.rank() == 1 || wide[1].type.shape.rank() == 1;
      return has_vector ? call("matmul", listed(wide)) : infix(wide[0], "@", wide[1], Binding::Product);
    });
  }
  if (const std::optional<fn::LookupTable> table = fn::lookup_table(operation)) {
    if (is_float(table->vocabulary.dtype())) throw Untranslated{"lookup of floats"};
    const Code found = call("lookup", in[0].text, plain_value(table->vocabulary));
    return table->must_find ? call("checked", found.text, 0, table->vocabulary.count()) : found;
  }
  return by_name(operation, in, result);
}

}  // namespace

Code translate(const fn::Operation& operation, std::span<const Code> inputs, const TensorType& result) {
  Code code = untyped(operation, inputs, result);
  code.type = result;
  return code;
}

}  // namespace headrace::tf
