// Python's modules, as far as their members are constants or other built-ins. stdlib/modules.fn,
// numpy.fn and random.fn have the rest.

#include <numbers>
#include <ranges>

#include "function/builtins/arguments.h"
#include "function/builtins/builtin_list.h"
#include "function/syntax/names.h"
#include "function/text/regex.h"
#include "function/trace/conversion.h"
#include "function/trace/operators.h"

namespace headrace::fn {
namespace {

// A module's members, each as NAME or as NAME=BUILTIN. Only what has the same meaning is listed: np.resize
// does not.
constexpr std::pair<const char*, std::string_view> kAliases[] = {
    {"np",
     "abs absolute=abs all amax=np.max amin=np.min any arctan arctan2 argmax argmin argsort around=np.round "
     "asanyarray=np.array "
     "asarray=np.array ascontiguousarray=np.array bincount bool bool_=bool ceil concatenate copy cos cumprod "
     "cumsum diff double=float64 "
     "empty=np.zeros empty_like=zeros_like exp expand_dims fabs=abs flip float16 float32 float64 floor "
     "frombuffer full_like identity=np.eye in1d=isin "
     "int16 int32 int64 int8 int_=int64 intp=int64 isin isnan log log10 log1p log2 long=int64 maximum mean "
     "median minimum nan_to_num nonzero "
     "ones_like percentile prod radians=np.deg2rad degrees=np.rad2deg ravel repeat reshape rint=np.round "
     "roll searchsorted sign sin sort sqrt squeeze stack "
     "std tan tanh tile transpose tril triu uint16 uint8 unique var zeros_like"},
    {"np.random", "random_sample=np.random.random"},
    {"np.random.Generator",
     "choice=np.random.choice integers=np.random.randint normal=np.random.normal "
     "permutation=np.random.permutation random=np.random.random "
     "standard_normal=np.random.standard_normal uniform=np.random.uniform beta=np.random.beta"},
    {"random", "normalvariate=random.gauss betavariate=np.random.beta"},
    {"method", "round=np.round sum=np.sum dot=np.dot take=np.take swapaxes=np.swapaxes"}};

constexpr std::pair<const char*, int64_t> kFlags[] = {
    {"I", Regex::kIgnoreCase}, {"IGNORECASE", Regex::kIgnoreCase},
    {"M", Regex::kMultiline},  {"MULTILINE", Regex::kMultiline},
    {"S", Regex::kDotAll},     {"DOTALL", Regex::kDotAll},
    {"U", Regex::kUnicode},    {"UNICODE", Regex::kUnicode},
    {"X", Regex::kVerbose},    {"VERBOSE", Regex::kVerbose},
    {"A", Regex::kAscii},      {"ASCII", Regex::kAscii}};

constexpr std::pair<const char*, Scalar> kMath[] = {
    {"sqrt", Scalar::Sqrt},   {"exp", Scalar::Exp},  {"log2", Scalar::Log2}, {"log10", Scalar::Log10},
    {"log1p", Scalar::Log1p}, {"sin", Scalar::Sin},  {"cos", Scalar::Cos},   {"tan", Scalar::Tan},
    {"atan", Scalar::Arctan}, {"tanh", Scalar::Tanh}};

}  // namespace

void add_module_builtins(BuiltinList& list) {
  for (const char* module : {"np", "np.linalg", "np.random", "np.random.Generator", "math", "random", "re",
                             "json", "os", "os.path"})
    list.all.push_back({.name = module});
  for (const auto& [module, members] : kAliases) {
    for (const auto range : std::views::split(members, ' ')) {
      const std::string_view word(range.begin(), range.end());
      const size_t sign = word.find('=');
      list.all.push_back({.name = fmt::format("{}.{}", module, word.substr(0, sign)),
                          .alias_of = std::string(word.substr(sign + 1))});
    }
  }

  const auto add_constant = [&](std::string name, Value value) {
    list.all.push_back({.name = std::move(name), .constant = std::move(value)});
  };
  for (const char* module : {"np", "math"}) {
    for (const auto& [name, number] : kNamedNumbers) add_constant(fmt::format("{}.{}", module, name), number);
    add_constant(fmt::format("{}.e", module), std::numbers::e);
  }
  add_constant("np.newaxis", {});
  add_constant("os.sep", std::string("/"));
  add_constant("os.path.sep", std::string("/"));
  for (const auto& [name, flag] : kFlags) add_constant(fmt::format("re.{}", name), flag);

  // As in Python they work in float64, and a literal gives a literal, which may then set a size.
  const auto add_math = [&](std::string name, Scalar function) {
    list.add(std::move(name), "x", "", [function](BuiltinCall& call) {
      return unary(call.builder, function, call_builtin(call, "float", {call["x"]}), true);
    });
  };
  for (const auto& [name, function] : kMath) add_math(fmt::format("math.{}", name), function);
  add_math("_plain_log", Scalar::Log);
}

}  // namespace headrace::fn
