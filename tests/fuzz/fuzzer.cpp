// libFuzzer's entry points. HEADRACE_FUZZ names the target, and HEADRACE_FUZZ_SEEDS a folder to put its seeds
// in.
#include <algorithm>
#include <fstream>

#include "tests/fuzz/targets/target.h"

namespace {

const headrace::fuzz::Target* target = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): libFuzzer and the linker choose
// these
extern "C" {

// In place of cache::checksum_of, which mutation would never get past.
uint64_t __wrap__ZN8headrace5cache11checksum_ofESt17basic_string_viewIcSt11char_traitsIcEE(
    std::string_view /*bytes*/) {
  return 0;
}

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const auto& all = headrace::fuzz::targets();
  const char* name = std::getenv("HEADRACE_FUZZ");
  const auto found = std::ranges::find(all, name != nullptr ? name : "", &headrace::fuzz::Target::name);
  if (found == all.end()) {
    for (const auto& each : all) fmt::print("{}\n", each.name);
    std::exit(name != nullptr ? 2 : 0);
  }
  target = &*found;
  if (const char* folder = std::getenv("HEADRACE_FUZZ_SEEDS")) {
    int number = 0;
    for (const std::string& seed : target->seeds())
      std::ofstream(fmt::format("{}/seed-{}", folder, number++), std::ios::binary) << seed;
  }
  return 0;
}

int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  headrace::fuzz::try_input(*target, {data, size});
  return 0;
}
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
