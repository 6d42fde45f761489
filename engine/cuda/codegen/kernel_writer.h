#pragma once

#include <deque>

#include "cuda/codegen/blueprint.h"
#include "function/graph/graph.h"

namespace headrace::cuda {

using fn::Node;
using fn::ValueId;

// Thrown when a step cannot run on the GPU, or not until the CPU computes the value `needed`.
struct Unsupported {
  std::string reason;
  ValueId needed = -1;
};

// Gathers a function's steps on the GPU, and makes kernels of them.
//
// Each value is defined by an expression for its place `i`. Most are never stored: their readers call them,
// which is all the fusion there is. One that is costly and read often, or is an output, becomes a step that
// stores it. A value that was never defined comes from the CPU, or is a constant.
//
// Its parts are kernel_writer.cpp and kernel_assembly.cpp.
class KernelWriter {
 public:
  using HostValue = std::function<Tensor(const HostRow&)>;
  using ShapeRule = std::function<Shape(fn::InputTypes, const HostRow&)>;

  KernelWriter(const fn::Graph& graph, Blueprint& blueprint);

  const fn::Graph& graph() const { return graph_; }
  // Starts a node. The steps that follow are named after it.
  void enter(const Node& node);

  DType dtype(ValueId id) { return value(id).dtype; }
  const Sizes& sizes(ValueId id) { return value(id).sizes; }
  Extent count(ValueId id) { return product(sizes(id)); }
  const Tensor* constant(ValueId id) const;
  bool is_from_cpu(ValueId id) { return value(id).storage == Storage::Upload; }

  static std::string name(ValueId id) { return fmt::format("v{}", id); }
  std::string at(ValueId id, const std::string& place = "i");
  // The same, where `place` is an index into the `wider` sizes that the value is broadcast to.
  std::string broadcast_at(ValueId id, const Sizes& wider, const std::string& place = "i");
  // Stores the value unless it is cheap to recompute. Call it when each entry is read many times.
  void keep(ValueId id);

  // A value of the graph gets its sizes, or one is added; then it is defined, or reserved for a step to fill.
  void declare(ValueId id, Sizes sizes);
  ValueId add_value(DType dtype, Sizes sizes);
  // `cost` estimates the expression's instructions, and `reads` how often it evaluates each value in it.
  void define(ValueId id, std::string expression, int64_t cost = 1, int64_t reads = 1);
  void define_stored(ValueId id, std::string expression, bool block_for_each = false);
  void reserve(ValueId id);
  // Marks a value as uploaded by a host step, and returns the record word for its offset.
  int expect_upload(ValueId id);

  // Runs `code` for each `i` below `items`.
  void add_step(Extent items, std::string code);
  void flag_row_if(Extent items, const std::string& condition);
  std::string next_pass();

  // The steps that `write` adds run only for rows where the condition holds.
  void guarded(const std::string& condition, const std::function<void()>& write);

  // Returns the steps that `write` adds, as code for a single thread.
  std::string serially(const std::function<void()>& write);
  bool is_serial() const { return scopes_.size() > 1; }
  // The same for one pass of a loop or map_fn, which has its own draws.
  std::string serial_pass(const std::string& number, bool draws, const std::function<void()>& write);
  std::string draws(uint64_t stream);

  int add_words(int count);
  void on_host(HostStep step) { blueprint_.host_steps.push_back(std::move(step)); }
  // Lets a host step read a value. Throws Unsupported unless the CPU has it.
  HostValue host_value(ValueId id);
  // The values that host_value() was asked for.
  const std::vector<ValueId>& read_on_host() const { return read_on_host_; }
  // Gives each `?` size a new record word, unless `known` has an entry for its axis.
  Sizes sizes_for(const Shape& shape, const std::vector<std::optional<Extent>>& known = {});
  static void set_sizes(const Sizes& sizes, const Shape& shape, const HostRow& row);
  // Has the CPU check each row's input shapes and fill in these sizes, if any of them vary. The rule
  // defaults to the operation's result_type.
  void infer(const Node& node, const Sizes& result, ShapeRule rule = {});

  // Completes the blueprint, and returns the values that its cpu_part must give.
  std::vector<ValueId> finish();

 private:
  enum class Storage : uint8_t { Unseen, Inline, Local, Scratch, Output, Upload, Constant };

  struct Value {
    Storage storage = Storage::Unseen;
    bool serial = false;  // it is declared within its step's code
    DType dtype = DType::UInt8;
    Sizes sizes;
    std::string expression;
    int64_t cost = 1;
    size_t output = 0;
    std::string address;
  };

  // A value's step does nothing unless it is stored.
  struct Step {
    std::string name;
    std::string guard;
    Extent items;
    bool block_for_each = false;
    ValueId value = -1;
    std::string code;
    int64_t cost = 1;
  };

  struct Group;

  Value& value(ValueId id);
  void import_value(ValueId id);
  size_t host_field(ValueId id);
  void store(ValueId id);
  static std::vector<ValueId> values_in(std::string_view code);
  // Fills in the step's code. Returns false when the step has nothing to do.
  bool complete(Step& step) const;
  std::string declaration(ValueId id) const;
  static std::string loop(const Step& step, std::string_view first, std::string_view stride);

  void bind_outputs();
  std::vector<Group> group_steps();
  void gather(std::string_view code, std::vector<bool>& seen, std::vector<ValueId>& found) const;
  void give_addresses(const std::vector<Group>& groups);
  std::string address_for(ValueId id);
  void add_kernel(const Group& group);

  const fn::Graph& graph_;
  Blueprint& blueprint_;
  std::vector<int> uses_;
  std::vector<const Tensor*> constants_;
  std::deque<Value> values_;
  std::vector<ValueId> host_values_;
  std::vector<ValueId> read_on_host_;
  std::vector<std::vector<Step>> scopes_{1};
  std::string step_name_;
  std::string guard_;
  std::string path_ = "0";
  int64_t local_bytes_ = 0;
  int position_word_ = -1;
};

}  // namespace headrace::cuda
