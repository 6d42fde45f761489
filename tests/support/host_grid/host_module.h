#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace headrace::testing {

// Generated CUDA source, compiled for this CPU with a stand-in for the grid. Addresses are host pointers.
class HostModule {
 public:
  // `sanitized` adds AddressSanitizer and UBSan, which the executable must be linked with. Throws Error with
  // the compiler's output. It takes about half a second.
  explicit HostModule(std::string_view source, bool sanitized = false);
  ~HostModule();
  HostModule(const HostModule&) = delete;
  HostModule& operator=(const HostModule&) = delete;

  bool has_kernel(const std::string& name) const;
  // How many parameters it has, each of eight bytes.
  size_t parameters(const std::string& name) const;
  // Runs a whole grid on this thread; `backwards` takes its blocks and threads in the opposite order, which
  // shows up races. Throws Error for what a GPU would refuse or hang on: a grid past its limits, or a barrier
  // that only some of a block's threads reach.
  void launch(const std::string& name, uint32_t blocks, uint32_t threads, const uint64_t* arguments,
              bool backwards = false) const;

 private:
  void* library_ = nullptr;
};

}  // namespace headrace::testing
