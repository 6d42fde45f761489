#pragma once

#include "cuda/codegen/gpu_plan.h"

// Functions that between them use every kind of kernel, for the host's stand-in for a grid and for real GPUs.
namespace headrace::testing {

struct KernelCase {
  std::string name;
  std::string source;
  Chunk input;
  // The steps that stay on the CPU, joined by spaces; "?" when the case does not say.
  std::string cpu_steps;
  // Unless it is 0, floats may differ from the CPU's by this share of their size, or of 1 if that is more.
  double tolerance = 0;
};

// Those of cases.txt, and so many random programs. They need no files.
std::vector<KernelCase> kernel_cases(int random_programs = 12);

// The calls in builtins.txt that kernels compute in full, or else the others.
std::vector<KernelCase> builtin_cases(bool on_gpu);

cuda::GpuPlan plan_of(std::string_view source, const Chunk& input, FunctionOptions options = {});
// An Error names the case.
std::vector<cuda::GpuPlan> plans_of(const std::vector<KernelCase>& cases);

// Many plans' kernels as one source, so that a compiler starts only once. Plan n's names end in `_n`.
std::string joined_source(std::span<const cuda::GpuPlan> plans);

// The first difference in values, shapes, errors or origins between two results in host memory; else nothing.
std::string difference_between(const std::vector<Chunk>& expected, const std::vector<Chunk>& actual,
                               double tolerance);

}  // namespace headrace::testing
