#pragma once

#include "cuda/codegen/kernel_writer.h"
#include "function/ops/numeric.h"

// The code for each kind of node. All of these may throw Unsupported.
namespace headrace::cuda {

void write_node(KernelWriter& writer, const Node& node);

// The operations that have kernels. write_control.cpp lists those that have none.
void write_operation(KernelWriter&, const Node&, const fn::Arange&);
void write_operation(KernelWriter&, const Node&, const fn::Assign&);
void write_operation(KernelWriter&, const Node&, const fn::ColorJitter&);
void write_operation(KernelWriter&, const Node&, const fn::Concatenate&);
void write_operation(KernelWriter&, const Node&, const fn::Elementwise&);
void write_operation(KernelWriter&, const Node&, const fn::Fill&);
void write_operation(KernelWriter&, const Node&, const fn::GaussianBlur&);
void write_operation(KernelWriter&, const Node&, const fn::ImageChain&);
void write_operation(KernelWriter&, const Node&, const fn::Index&);
void write_operation(KernelWriter&, const Node&, const fn::InsertAxis&);
void write_operation(KernelWriter&, const Node&, const fn::Matmul&);
void write_operation(KernelWriter&, const Node&, const fn::Normalize&);
void write_operation(KernelWriter&, const Node&, const fn::Pad&);
void write_operation(KernelWriter&, const Node&, const fn::Placeholder&);
void write_operation(KernelWriter&, const Node&, const fn::RandAugment&);
void write_operation(KernelWriter&, const Node&, const fn::Random&);
void write_operation(KernelWriter&, const Node&, const fn::RandomErasing&);
void write_operation(KernelWriter&, const Node&, const fn::Reduce&);
void write_operation(KernelWriter&, const Node&, const fn::Require&);
void write_operation(KernelWriter&, const Node&, const fn::RequireLength&);
void write_operation(KernelWriter&, const Node&, const fn::Reshape&);
void write_operation(KernelWriter&, const Node&, const fn::Roll&);
void write_operation(KernelWriter&, const Node&, const fn::RollPatch&);
void write_operation(KernelWriter&, const Node&, const fn::SizeOf&);
void write_operation(KernelWriter&, const Node&, const fn::Transpose&);

// Whether it is an effect other than a failed assert.
bool is_visible_effect(const Node& node);
// Whether the region's only outcome is a failed assert. A kernel then only flags the row.
bool only_fails(const fn::Region& region);

// Declares the node's result, with the sizes that KernelWriter::infer finds, and returns them.
Sizes declare_result(KernelWriter& writer, const Node& node, KernelWriter::ShapeRule rule = {},
                     const std::vector<std::optional<Extent>>& known = {});

// Combines `length` terms for each place of a value.
struct Fold {
  fn::Reduction kind = fn::Reduction::Sum;
  Extent length;
  Extent neighbours;  // how many places in a row read terms that lie side by side
  // The term `k` of the given place.
  std::function<std::string(const std::string& place)> term;
};
void define_fold(KernelWriter& writer, ValueId result, const Fold& fold);

}  // namespace headrace::cuda
