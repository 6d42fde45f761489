#pragma once

#include "cuda/codegen/kernel_writer.h"

// The code for each kind of node. All of these may throw Refusal.
namespace headrace::cuda {

void write_node(KernelWriter& writer, const Node& node);

// Each is false for an operation of another family.
bool write_numeric(KernelWriter& writer, const Node& node);
bool write_layout(KernelWriter& writer, const Node& node);
bool write_indexing(KernelWriter& writer, const Node& node);
bool write_image(KernelWriter& writer, const Node& node);

// Whether all that comes of running it is a failed assert. A kernel then only flags the row.
bool only_fails(const fn::Region& region);

// Declares the node's result, with the sizes that KernelWriter::infer finds, and returns them.
const Sizes& declare_result(KernelWriter& writer, const Node& node, KernelWriter::ShapeRule rule = {},
                            const std::vector<std::optional<Extent>>& known = {});

// Combines `length` terms for each place of a value.
struct Fold {
  enum class Kind : uint8_t { Sum, Min, Max, ArgMin, ArgMax };

  Kind kind = Kind::Sum;
  Extent length;
  Extent neighbours;  // how many places in a row read terms that lie side by side
  // The term `k` of the given place.
  std::function<std::string(const std::string& place)> term;
};
void define_fold(KernelWriter& writer, ValueId result, const Fold& fold);

}  // namespace headrace::cuda
