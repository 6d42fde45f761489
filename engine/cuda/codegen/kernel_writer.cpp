#include "cuda/codegen/kernel_writer.h"

#include <algorithm>
#include <cctype>

#include "core/text.h"

namespace headrace::cuda {
namespace {

// Computing a value this cheap again costs less than storing it.
constexpr int64_t kCheap = 4;
// Past this a value is stored, which bounds what the compiler has to inline.
constexpr int64_t kCostly = 256;

constexpr int64_t kMostSerialValues = 1024;
// The driver sets this much aside for every thread that the GPU can hold.
constexpr int64_t kMostLocalBytes = 2048;

bool all_known(const Sizes& sizes) {
  return std::all_of(sizes.begin(), sizes.end(), [](const Extent& size) { return size.known(); });
}

}  // namespace

KernelWriter::KernelWriter(const fn::Graph& graph, Blueprint& blueprint)
    : graph_(graph),
      blueprint_(blueprint),
      uses_(fn::count_uses(graph)),
      constants_(graph.types.size()),
      values_(graph.types.size()) {
  fn::for_each_node(graph.body, [&](const Node& node) {
    if (node.constant) constants_[node.outputs[0]] = node.constant.get();
  });
}

void KernelWriter::enter(const Node& node) {
  if (is_serial()) return;
  step_name_ = fn::name_of(node);
  local_bytes_ = 0;
}

const Tensor* KernelWriter::constant(ValueId id) const {
  return id < std::ssize(constants_) ? constants_[id] : nullptr;
}

KernelWriter::Value& KernelWriter::value(ValueId id) {
  if (values_[id].storage == Storage::Unseen) import_value(id);
  return values_[id];
}

void KernelWriter::import_value(ValueId id) {
  const TensorType& type = graph_.types[id];
  if (type.shape.is_known() && type.shape.count() > kMostDeviceValues)
    throw Unsupported{"it reads more than 2^31 values"};
  Value& own = values_[id];
  own.dtype = type.dtype;
  own.storage = constant(id) != nullptr ? Storage::Constant : Storage::Upload;
  own.sizes = sizes_for(constant(id) != nullptr ? constant(id)->shape() : type.shape);
  if (all_known(own.sizes)) return;
  on_host([field = host_field(id), sizes = own.sizes](const HostRow& row) {
    set_sizes(sizes, row.value(field).shape(), row);
  });
}

size_t KernelWriter::host_field(ValueId id) {
  const size_t field = std::find(host_values_.begin(), host_values_.end(), id) - host_values_.begin();
  if (field == host_values_.size()) host_values_.push_back(id);
  return field;
}

std::string KernelWriter::at(ValueId id, const std::string& place) {
  if (count(id).is(0)) return zero_of(dtype(id));
  if (!count(id).is(1)) return fmt::format("{}({})", name(id), place);
  return constant(id) != nullptr ? literal_of(*constant(id)) : name(id) + "(0)";
}

std::string KernelWriter::broadcast_at(ValueId id, const Sizes& wider, const std::string& place) {
  if (count(id) != product(wider)) keep(id);
  return at(id, broadcast_place(sizes(id), wider, place));
}

void KernelWriter::keep(ValueId id) {
  if (values_[id].storage == Storage::Inline && values_[id].cost > kCheap) store(id);
}

void KernelWriter::store(ValueId id) {
  values_[id].storage = values_[id].serial ? Storage::Local : Storage::Scratch;
}

void KernelWriter::declare(ValueId id, Sizes sizes) {
  if (is_serial() && !all_known(sizes)) throw Unsupported{"a size inside it depends on the data"};
  if (all_known(sizes)) {
    const int64_t count = shape_in(sizes, {}).count();
    if (count > kMostDeviceValues) throw Unsupported{"it gives more than 2^31 values"};
    if (is_serial() && count > kMostSerialValues) {
      throw Unsupported{fmt::format("one thread would run each pass, over more than {} values",
                                    format_count(kMostSerialValues))};
    }
  }
  Value& own = values_[id];
  own.storage = Storage::Inline;
  own.serial = is_serial();
  own.sizes = std::move(sizes);
  if (id < std::ssize(graph_.types)) own.dtype = graph_.types[id].dtype;
}

ValueId KernelWriter::add_value(DType dtype, Sizes sizes) {
  values_.push_back({.dtype = dtype});
  const auto id = static_cast<ValueId>(values_.size() - 1);
  declare(id, std::move(sizes));
  return id;
}

void KernelWriter::define(ValueId id, std::string expression, int64_t cost, int64_t reads) {
  Value& own = values_[id];
  assert(own.storage == Storage::Inline);
  for (const ValueId read : values_in(expression))
    cost += reads * (values_[read].storage == Storage::Inline ? values_[read].cost : 1);
  own.cost = cost = std::max<int64_t>(cost, 1);
  own.expression = std::move(expression);
  scopes_.back().push_back(
      {.name = step_name_, .guard = guard_, .items = count(id), .value = id, .cost = cost});
  if (cost > kCostly) store(id);
  if (id < std::ssize(uses_) && uses_[id] > 1) keep(id);
}

void KernelWriter::define_stored(ValueId id, std::string expression, bool block_for_each) {
  define(id, std::move(expression));
  store(id);
  scopes_.back().back().block_for_each = block_for_each;
}

void KernelWriter::reserve(ValueId id) { define_stored(id, {}); }

int KernelWriter::expect_upload(ValueId id) {
  const int word = add_words(1);
  values_[id].storage = Storage::Upload;
  values_[id].address = fmt::format("upload + record[{}]", word);
  return word;
}

void KernelWriter::add_step(Extent items, std::string code) {
  const auto cost = static_cast<int64_t>(code.size());
  scopes_.back().push_back({.name = step_name_,
                            .guard = guard_,
                            .items = std::move(items),
                            .code = std::move(code),
                            .cost = cost});
}

void KernelWriter::flag_row_if(Extent items, const std::string& condition) {
  blueprint_.has_flags = true;
  add_step(std::move(items), fmt::format("if ({}) progress.flag_row();\n", condition));
}

std::string KernelWriter::next_pass() {
  blueprint_.has_flags = true;
  return "progress.next_pass()";
}

void KernelWriter::guarded(const std::string& condition, const std::function<void()>& write) {
  const std::string outer = std::exchange(guard_, guard_.empty() ? condition : guard_ + " && " + condition);
  write();
  guard_ = outer;
}

std::string KernelWriter::serially(const std::function<void()>& write) {
  const std::string guard = std::exchange(guard_, {});
  scopes_.emplace_back();
  write();
  std::string code;
  for (Step& step : scopes_.back()) {
    if (step.value >= 0) code += declaration(step.value);
    if (step.value >= 0 && values_[step.value].storage == Storage::Local && step.items.fixed > 1)
      local_bytes_ += step.items.fixed * static_cast<int64_t>(size_of(dtype(step.value)));
    if (complete(step)) code += loop(step, "0", "1");
  }
  if (local_bytes_ > kMostLocalBytes) {
    throw Unsupported{
        fmt::format("one thread would run each pass, and hold more than {}", format_bytes(kMostLocalBytes))};
  }
  scopes_.pop_back();
  guard_ = guard;
  return code;
}

std::string KernelWriter::serial_pass(const std::string& number, bool draws,
                                      const std::function<void()>& write) {
  if (!draws) return serially(write);
  const std::string outer = std::exchange(path_, fmt::format("path{}", scopes_.size()));
  std::string code = fmt::format("const u64 {} = derive({}, {});\n", path_, outer, number);
  code += serially(write);
  path_ = outer;
  return code;
}

std::string KernelWriter::draws(uint64_t stream) {
  if (position_word_ < 0) {
    position_word_ = add_words(1);
    on_host([word = position_word_](const HostRow& row) { row.record[word] = row.position; });
  }
  return fmt::format("Draws{{derive(key, {}ull){}, u64(record[{}])}}", stream,
                     path_ == "0" ? "" : " ^ " + path_, position_word_);
}

int KernelWriter::add_words(int count) {
  return static_cast<int>(std::exchange(blueprint_.record_words, blueprint_.record_words + count));
}

KernelWriter::HostValue KernelWriter::host_value(ValueId id) {
  if (constant(id) != nullptr) return [tensor = *constant(id)](const HostRow&) { return tensor; };
  if (values_[id].storage != Storage::Unseen && values_[id].storage != Storage::Upload)
    throw Unsupported{"a size inside it depends on the data", id};
  read_on_host_.push_back(id);
  return [field = host_field(id)](const HostRow& row) { return row.value(field); };
}

Sizes KernelWriter::sizes_for(const Shape& shape, const std::vector<std::optional<Extent>>& known) {
  Sizes sizes;
  for (const int64_t size : shape) {
    const size_t axis = sizes.size();
    if (size != kUnknownSize) {
      sizes.push_back({size});
    } else {
      sizes.push_back(axis < known.size() && known[axis] ? *known[axis] : Extent{1, {add_words(1)}});
    }
  }
  return sizes;
}

void KernelWriter::set_sizes(const Sizes& sizes, const Shape& shape, const HostRow& row) {
  if (shape.count() > kMostDeviceValues) throw Error("too many values for a kernel.");
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] > kMostDeviceValues) throw Error("too long an axis for a kernel.");
    if (!sizes[axis].known()) row.record[sizes[axis].words[0]] = shape[axis];
  }
}

void KernelWriter::infer(const Node& node, const Sizes& result, ShapeRule rule) {
  std::vector<std::pair<DType, Sizes>> inputs;
  bool varies = rule || !all_known(result);
  for (const ValueId input : node.inputs) {
    inputs.emplace_back(dtype(input), sizes(input));
    varies = varies || !all_known(sizes(input));
  }
  if (!varies) return;
  on_host([inputs, result, rule = std::move(rule), operation = node.operation](const HostRow& row) {
    std::vector<TensorType> types;
    types.reserve(inputs.size());
    for (const auto& [dtype, sizes] : inputs) types.push_back({dtype, shape_in(sizes, row.record)});
    set_sizes(result, rule ? rule(types, row) : operation->result_type(types).shape, row);
  });
}

std::vector<ValueId> KernelWriter::values_in(std::string_view code) {
  const auto is_letter = [](char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  std::vector<ValueId> found;
  for (size_t start = 0; start + 1 < code.size(); ++start) {
    if (code[start] != 'v' || (start > 0 && is_letter(code[start - 1]))) continue;
    if (std::isdigit(code[start + 1]) != 0)
      found.push_back(std::stoi(std::string(code.substr(start + 1, 10))));
  }
  return found;
}

bool KernelWriter::complete(Step& step) const {
  if (step.value < 0) return true;
  const Value& own = values_[step.value];
  if (own.storage == Storage::Inline || own.expression.empty()) return false;
  step.code = step.block_for_each
                  ? fmt::format("const auto result = {};\nif (threadIdx.x == 0) {}(i) = result;\n",
                                own.expression, name(step.value))
                  : fmt::format("{}(i) = {};\n", name(step.value), own.expression);
  return true;
}

std::string KernelWriter::declaration(ValueId id) const {
  const Value& own = values_[id];
  const std::string_view type = device_type(own.dtype);
  if (own.storage == Storage::Inline)
    return fmt::format("const auto {} = [&](u32 i) -> {} {{ return {}; }};\n", name(id), type,
                       own.expression);
  if (own.storage == Storage::Local)
    return fmt::format("Local<{}, {}> {};\n", type, std::max<int64_t>(product(own.sizes).fixed, 1), name(id));
  const bool read_only = own.storage == Storage::Upload || own.storage == Storage::Constant;
  return fmt::format("const auto {} = stored_at<{}{}>({});\n", name(id), read_only ? "const " : "", type,
                     own.address);
}

std::string KernelWriter::loop(const Step& step, std::string_view first, std::string_view stride) {
  const std::string head =
      first == "0" && step.items.is(1)
          ? "{\n  const u32 i = 0;\n"
          : fmt::format("for (u32 i = {}; i < {}; i += {}) {{\n", first, step.items.text(), stride);
  return fmt::format("{}{}{}}}\n", step.guard.empty() ? "" : fmt::format("if ({}) ", step.guard), head,
                     indented(step.code));
}

}  // namespace headrace::cuda
