#include "tests/support/kernel_cases/kernel_cases.h"

#include <atomic>
#include <thread>

#include "cuda/device/gpu_program.h"
#include "cuda/device/submission.h"
#include "cuda/device/transfer.h"
#include "runtime/host/machine.h"

using namespace headrace;

namespace {

std::string difference_on_gpu(const testing::KernelCase& each) {
  const Call call{RandomKey(7), 100};
  cuda::GpuProgram program(Function(each.source, {}).program_for(each.input.signature));
  cuda::GpuClient user(cuda::Gpu::shared(), each.name, nullptr);
  std::vector<Chunk> results = program.run(user, program.plan().prepare(each.input, call), nullptr).chunks;
  for (Chunk& result : results) cuda::download(user, result);
  return testing::difference_between(program.plan().program().run(each.input, call), results, each.tolerance);
}

}  // namespace

// Runs the cases that test the generated kernels on the GPU, against the CPU. An argument keeps only those
// whose names contain it.
int main(int count, char** arguments) try {
  const auto gpu = cuda::Gpu::shared();
  std::vector<testing::KernelCase> cases = testing::kernel_cases();
  if (count > 1)
    std::erase_if(cases, [&](const auto& each) { return each.name.find(arguments[1]) == std::string::npos; });

  std::atomic<size_t> next = 0;
  std::atomic<size_t> agreed = 0;
  const auto work = [&] {
    for (size_t index = 0; (index = next++) < cases.size();) {
      std::string difference;
      try {
        difference = difference_on_gpu(cases[index]);
      } catch (const Error& error) {
        difference = error.what();
      }
      if (difference.empty()) {
        ++agreed;
      } else {
        fmt::print("{}: {}\n", cases[index].name, difference);
      }
    }
  };
  {
    std::vector<std::jthread> threads(usable_cpus());
    for (std::jthread& thread : threads) thread = std::jthread(work);
  }
  fmt::print("{} of {} agree\n", agreed.load(), cases.size());
  return agreed == cases.size() ? 0 : 1;
} catch (const Error& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
