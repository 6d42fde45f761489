#include "function/builtins/arguments.h"
#include "function/ops/numeric.h"

namespace headrace::fn {
namespace {

using Distribution = Random::Distribution;

std::function<Value(BuiltinCall&)> drawing(Distribution distribution, const char* first, const char* second) {
  return [=](BuiltinCall& call) -> Value {
    std::vector<ValueId> inputs;
    for (const char* name : {first, second}) {
      inputs.push_back(distribution == Distribution::Integer ? integers_argument(call, name)
                                                             : call.tensor(name, DType::Float32));
    }
    std::vector<Setting> sizes = sizes_argument(call, "shape", inputs);
    return Symbol{call.builder.emit<Random>(std::move(inputs), distribution, call.new_random_stream(),
                                            std::move(sizes))};
  };
}

}  // namespace

void add_random_builtins(BuiltinList& list) {
  list.add("random_uniform", "low=0, high=1, shape=[]",
           "float32 from `low` to below `high`. In this family the parameters may be tensors, and "
           "broadcast against `shape`.",
           drawing(Distribution::Uniform, "low", "high"));
  list.add("random_normal", "mean=0, std=1, shape=[]", "float32 from a normal distribution.",
           drawing(Distribution::Normal, "mean", "std"));
  list.add("random_int", "low, high, shape=[]", "int64 from `low` to below `high`.",
           drawing(Distribution::Integer, "low", "high"));
  list.add("random_beta", "a, b, shape=[]", "float32 from a beta distribution, as mixup uses.",
           drawing(Distribution::Beta, "a", "b"));
}

}  // namespace headrace::fn
