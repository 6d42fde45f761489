#include "export/tf/translation.h"

#include <fmt/ranges.h>

#include <map>
#include <numeric>

#include "core/text.h"
#include "export/python_text.h"
#include "function/operations.h"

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
  return setting.is_input() ? inputs[setting.value].shortest() : to_string(setting);
}

std::string text_of(std::span<const Setting> settings, Inputs inputs) {
  std::vector<std::string> texts;
  for (const Setting& setting : settings) texts.push_back(text_of(setting, inputs));
  return '[' + join(texts, ", ") + ']';
}

// The attributes as Python's keyword arguments. A flag that is not set is left out.
std::string keywords(const fn::Attributes& attributes) {
  std::vector<std::string> parts;
  for (const fn::Attribute& each : attributes) {
    if (const bool* flag = std::get_if<bool>(&each.value); flag != nullptr && !*flag) continue;
    const auto* text = std::get_if<std::string>(&each.value);
    parts.push_back(fmt::format("{}={}", each.name,
                                std::holds_alternative<bool>(each.value) ? "True"
                                : text != nullptr                        ? python_string(*text)
                                                                         : each.value_text(", ")));
  }
  return join(parts, ", ");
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
    case Scalar::Log2:
      return {fmt::format("tf.math.log({}) / math.log(2)", in[0].text), Binding::Product};
    case Scalar::Arctan:
      return call("tf.atan", in[0].text);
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

std::string indexed(const fn::Index& index, const std::string& whole, Inputs in) {
  using Kind = fn::IndexItem::Kind;
  const bool by_arrays = std::any_of(index.items.begin(), index.items.end(), [&](const fn::IndexItem& item) {
    return item.kind == Kind::Pick && item.start.is_input() && in[item.start.value].type.shape.rank() > 0;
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
      slices.push_back(item.start.is_input() ? cast(in[item.start.value], DType::Int64).shortest() : start);
    }
  }
  while (!slices.empty() && slices.back() == ":") slices.pop_back();
  std::string sliced = slices.empty() ? whole : fmt::format("{}[{}]", whole, join(slices, ", "));
  if (!by_arrays) return sliced;
  return call("pick", sliced, '{' + join(picks, ", ") + '}',
              index.picks_first ? "in_front=True" : "in_front=False")
      .text;
}

// Has an overload for each class in AllOperations.
struct Translator {
  Inputs in;
  const TensorType& result;

  // These are not translated. The last two arise only in optimised and eager graphs, which are not exported.
  Code operator()(
      const fn::OneOf<fn::DecodeVideo, fn::EncodeJpeg, fn::Epoch, fn::GaussianBlur, fn::MoveKeypoints,
                      fn::TextParts, fn::Tokenize, fn::DecodeAudio, fn::MelSpectrogram, fn::DecodeMask,
                      fn::RandAugment, fn::MoveBoxes, fn::VisibleRows, fn::ImageSize, fn::FusedNormalize,
                      fn::LineEnd> auto& op) const {
    throw Untranslated{std::string(op.name())};
  }

  Code operator()(const fn::OneOf<fn::Load, fn::RequireLength> auto&) const { return in[0]; }
  Code operator()(const fn::Elementwise& op) const {
    const Scalar function = op.instructions().front().function;
    if (function == Scalar::Cast) return cast(in[0], result.dtype);
    const bool is_logic = function == Scalar::Invert || (function >= Scalar::And && function <= Scalar::Xor);
    const bool is_equality = function == Scalar::Equal || function == Scalar::NotEqual;
    if (is_logic || is_equality || function == Scalar::Where) return scalar_function(function, in);
    return through_wider(in, result, function < Scalar::Equal,
                         [&](Inputs wide) { return scalar_function(function, wide); });
  }
  Code operator()(const fn::Reduce& op) const {
    const bool is_position = op.reduction >= fn::Reduction::ArgMin;
    const std::string function = fmt::format("tf.{}{}", is_position ? "" : "reduce_", op.name());
    const Shape& shape = in[0].type.shape;
    std::vector<int> axes(op.last - op.first);
    std::iota(axes.begin(), axes.end(), op.first);
    if (is_position) {
      std::string x = cast(in[0], widened(in[0].type.dtype)).text;
      if (axes.size() != 1) x = call("tf.reshape", x, "[-1]").text;
      Code found = call(function, x, op.first);
      for (size_t i = 0; op.keep_axes && i < axes.size(); ++i)
        found = call("tf.expand_dims", found.text, op.first);
      return found;
    }
    const std::string over =
        std::ssize(axes) == shape.rank() ? "" : fmt::format("[{}]", fmt::join(axes, ", "));
    const std::string_view keep = op.keep_axes ? "keepdims=True" : "";
    if (result.dtype == DType::Bool)
      return call(op.reduction == fn::Reduction::Min ? "tf.reduce_all" : "tf.reduce_any", in[0].text, over,
                  keep);
    return call(function, cast(in[0], result.dtype).text, over, keep);
  }
  Code operator()(const fn::Require& op) const {
    const std::string limit = dtype_name(op.limit);
    if (op.rule == fn::Require::Rule::Fit) return call("checked", in[0].text, limit + ".min", limit + ".max");
    if (op.rule != fn::Require::Rule::Class) return in[0];  // TensorFlow makes these checks itself
    return call("checked", in[0].text, 0,
                (in[1].plain.empty() ? in[1].at_least(Binding::Sum) : in[1].plain) + " - 1");
  }
  Code operator()(const fn::Sort& op) const {
    if (in[0].type.dtype == DType::Bytes) throw Untranslated{"sorting text"};
    if (!op.gives_positions)
      return through_wider(in, result, true, [](Inputs wide) { return call("tf.sort", wide[0].text); });
    return call("tf.cast",
                call("tf.argsort", cast(in[0], widened(in[0].type.dtype)).text, "stable=True").text,
                "tf.int64");
  }
  Code operator()(const fn::SearchSorted& op) const {
    if (in[0].type.dtype == DType::Bytes) throw Untranslated{"searching text"};
    const DType dtype = widened(in[0].type.dtype);
    const Code found = call("tf.searchsorted", cast(in[0], dtype).text,
                            call("tf.reshape", cast(in[1], dtype).text, "[-1]").text,
                            keywords(op.attributes()), "out_type=tf.int64");
    return call("tf.reshape", found.text, call("tf.shape", in[1].text).text);
  }
  Code operator()(const fn::Accumulate& op) const {
    return call(fmt::format("tf.math.{}", op.name()), in[0].text, op.axis);
  }
  Code operator()(const fn::Bincount&) const {
    return call("tf.math.bincount", cast(in[0], DType::Int32).text, in.size() > 2 ? in[2].text : "None",
                cast(in[1], DType::Int32).text, "dtype=" + dtype_name(result.dtype));
  }
  Code operator()(const fn::Arange&) const { return call("arange", listed(in)); }
  Code operator()(const fn::Random& op) const {
    return call(op.name(), in[0].text, in[1].text, text_of(op.sizes, in));
  }
  Code operator()(const fn::Matmul&) const {
    return through_wider(in, result, true, [](Inputs wide) {
      const bool has_vector = wide[0].type.shape.rank() == 1 || wide[1].type.shape.rank() == 1;
      return has_vector ? call("matmul", listed(wide)) : infix(wide[0], "@", wide[1], Binding::Product);
    });
  }

  Code operator()(const fn::SizeOf& op) const { return call("size", in[0].text, op.axis); }
  Code operator()(const fn::Reshape& op) const {
    return call("tf.reshape", in[0].text, text_of(op.sizes, in));
  }
  Code operator()(const fn::InsertAxis& op) const { return call("tf.expand_dims", in[0].text, op.axis); }
  Code operator()(const fn::Fill& op) const { return call("tf.fill", text_of(op.sizes, in), in[0].text); }
  Code operator()(const fn::Transpose& op) const {
    return call("tf.transpose", in[0].text, shape_list(op.order));
  }
  Code operator()(const fn::Concatenate& op) const {
    return call("tf.concat", '[' + listed(in) + ']', op.axis);
  }
  Code operator()(const fn::Roll& op) const { return call("tf.roll", listed(in, true), op.axis); }
  Code operator()(const fn::RollPatch& op) const { return call("roll_patch", listed(in), op.axis); }
  Code operator()(const fn::Index& op) const { return {indexed(op, in[0].at_least(Binding::Atom), in)}; }
  Code operator()(const fn::Assign& op) const {
    return call("assigned", in[0].text, "lambda whole: " + indexed(op, "whole", in), in.back().text);
  }
  Code operator()(const fn::TruePositions& op) const {
    return {fmt::format("tf.where({})[:, {}]", in[0].text, op.mask_axis)};
  }
  Code operator()(const fn::Pad& op) const {
    std::vector<std::string> axes;
    for (size_t i = 0; i < op.widths.size(); i += 2)
      axes.push_back(text_of(std::span(op.widths).subspan(i, 2), in));
    return call("tf.pad", in[0].text, '[' + join(axes, ", ") + ']', "constant_values=" + in[1].text);
  }
  Code operator()(const fn::Placeholder&) const {
    return call("tf.zeros", shape_list(fn::blank(result).shape()), dtype_name(result.dtype));
  }

  Code operator()(const fn::ImageChain& op) const {
    const fn::Recipe& recipe = op.recipe();
    Code image = in[0];
    if (recipe.decoding && (recipe.decoding->options.channels == 0 || result.dtype != DType::UInt8))
      throw Untranslated{"decode_image with dtype, or with channels=None"};
    if (recipe.decoding) image = call("decode_image", image.text, recipe.decoding->options.channels);
    for (const fn::Recipe::Link& link : recipe.links) {
      const std::string_view name = link.step->name();

      if (link.step->warps()) throw Untranslated{std::string(name)};
      if (name == "random_flip" && link.step->attributes().size() > 1)
        throw Untranslated{"random_flip with axis=0"};
      if (link.shared || !link.follower.empty())
        throw Untranslated{fmt::format("{} of a whole sample", name)};

      std::string target;
      if (link.target_is_input) {
        target = call("tf.reshape", in[1].text, "[-1]").text;
      } else if (link.target) {
        const image::Size size = link.target->size;
        target = link.target->single ? fmt::format("[{}]", size.height)
                                     : fmt::format("[{}, {}]", size.height, size.width);
      }
      image = call(name, image.text, target, keywords(link.step->attributes()));
    }
    return image;
  }
  Code operator()(const fn::OneOf<fn::Normalize, fn::ColorJitter, fn::RandomErasing> auto& op) const {
    return call(op.name(), in[0].text, keywords(op.attributes()));
  }

  Code operator()(const fn::TextFunction& op) const {
    using enum fn::TextFunction::Kind;
    const std::string dtype = dtype_name(result.dtype);
    const auto in_python = [&](std::string_view function) {
      return call("on_texts", function, dtype, listed(in));
    };
    switch (op.kind) {
      case Equal:
        return infix(in[0], "==", in[1], Binding::Comparison);
      case NotEqual:
        return infix(in[0], "!=", in[1], Binding::Comparison);
      case Less:
        return in_python("bytes.__lt__");
      case LessEqual:
        return in_python("bytes.__le__");
      case Contains:
        return in_python("bytes.__contains__");
      case Length:
        return call("tf.cast", call("tf.strings.length", in[0].text).text, dtype);
      case JoinText:
        return infix(in[0], "+", in[1], Binding::Sum);
      case Lower:
        return call("tf.strings.lower", in[0].text, R"("utf-8")");
      case Strip:
        return in_python(fmt::format("lambda text: text.decode().strip({}).encode()",
                                     python_string(op.attributes()[0].value_text())));
      case ToNumber:
        return call("tf.strings.to_number", in[0].text, dtype);
      case HashBucket:
        return call("hash_bucket", in[0].text, op.attributes()[0].value_text());
      case Upper:
        return call("tf.strings.upper", in[0].text, R"("utf-8")");
      case Find:
        return in_python(std::get<bool>(op.attributes()[0].value) ? "bytes.rfind" : "bytes.find");
      case Substitute:
      case ParseTime:
      case Exists:
      case FromJson:
        throw Untranslated{std::string(op.name())};
      case ReadFile:
        return call("tf.io.read_file", call("within_folder", "FOLDER", in[0].text).text);
      case StartsWith:
      case EndsWith:
      case Replace:
        break;
    }
    return in_python(fmt::format("bytes.{}", op.name()));
  }
  Code operator()(const fn::Format& op) const {
    const fn::TextTemplate& text = op.text;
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
  Code operator()(const fn::Utf8Bytes& op) const {
    return call("tf.io.decode_raw", in[0].text, dtype_name(op.dtype));
  }
  Code operator()(const fn::Split& op) const {
    return call("tf.strings.split", listed(in, true), keywords(op.attributes()));
  }
  Code operator()(const fn::JoinTexts&) const {
    return call("tf.strings.reduce_join", in[1].text, "separator=" + in[0].shortest());
  }
  Code operator()(const fn::SliceText& op) const {
    const auto bound = [&](const Setting& each) { return each.is_absent() ? "None" : text_of(each, in); };
    return call("slice_text", in[0].text, bound(op.start), bound(op.stop));
  }
  Code operator()(const fn::Lookup& op) const {
    if (is_float(op.vocabulary.dtype())) throw Untranslated{"lookup of floats"};
    const Code found = call("lookup", in[0].text, plain_value(op.vocabulary));
    return op.must_find ? call("checked", found.text, 0, op.vocabulary.count()) : found;
  }

  Code operator()(const fn::Count&) const { return {}; }
  Code operator()(const fn::Print&) const { return call("tf.print", in[0].shortest()); }
  Code operator()(const fn::Fail&) const {
    return call("tf.Assert", "tf.constant(False)", '[' + in[0].shortest() + ']');
  }
  Code operator()(const fn::OneOf<fn::Sleep, fn::Spin> auto&) const { return call("wait", in[0].shortest()); }
};

}  // namespace

Code translate(const fn::Operation& operation, std::span<const Code> inputs, const TensorType& result) {
  Code code = fn::AllOperations::visit(operation, Translator{inputs, result});
  code.type = result;
  return code;
}

}  // namespace headrace::tf
