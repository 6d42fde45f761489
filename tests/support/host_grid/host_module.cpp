#include "tests/support/host_grid/host_module.h"

#include <dlfcn.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

#include "core/error.h"
#include "io/file.h"

namespace headrace::testing {
namespace {

// These two are as in shim.cuh.
struct HostGrid {
  unsigned block;
  unsigned thread;
  void (*barrier)(int line);
};

struct HostEntry {
  void (*kernel)();
  void (*call)(void (*kernel)(), const uint64_t* arguments);
  uint64_t parameters;
};

// A block's threads take turns on fibers. swapcontext would make a system call for each of millions of turns.
struct Fiber {
  static constexpr size_t kStackBytes = size_t{512} << 10;

  std::unique_ptr<char[]> stack;
  void* resume[5] = {};
  bool started = false;
  unsigned thread = 0;
  int barrier = 0;  // the line that it waits at; 0 when it has no thread
};

struct Block {
  HostGrid* grid = nullptr;
  const HostEntry* entry = nullptr;
  const uint64_t* arguments = nullptr;
  unsigned threads = 0;
  bool backwards = false;
  unsigned begun = 0;
  unsigned ended = 0;
};

std::mutex grid_mutex;  // for all of these
Block block;
Fiber scheduler;
Fiber* running = nullptr;
std::vector<std::unique_ptr<Fiber>> fibers;

void run_threads();

[[gnu::noinline]] void enter(Fiber& fiber) {
  if (std::exchange(fiber.started, true)) __builtin_longjmp(fiber.resume, 1);
  static ucontext_t context;
  getcontext(&context);
  fiber.stack = std::make_unique_for_overwrite<char[]>(Fiber::kStackBytes);
  context.uc_stack = {.ss_sp = fiber.stack.get(), .ss_size = Fiber::kStackBytes};
  makecontext(&context, run_threads, 0);
  setcontext(&context);
}

[[gnu::noinline]] void switch_fibers(Fiber& from, Fiber& to) {
  from.started = true;
  if (__builtin_setjmp(from.resume) == 0) enter(to);
}

// A fiber takes one thread after another, until one of them waits.
void run_threads() {
  for (;;) {
    while (block.begun < block.threads) {
      const unsigned turn = block.begun++;
      block.grid->thread = running->thread = block.backwards ? block.threads - 1 - turn : turn;
      block.entry->call(block.entry->kernel, block.arguments);
      ++block.ended;
    }
    running->barrier = 0;
    switch_fibers(*running, scheduler);
  }
}

void wait_at_barrier(int line) {
  running->barrier = line;
  switch_fibers(*running, scheduler);
}

void resume(Fiber& fiber) {
  running = &fiber;
  block.grid->thread = fiber.thread;
  switch_fibers(scheduler, fiber);
}

// False when the threads part ways at a barrier.
bool run_block() {
  block.begun = block.ended = 0;
  for (size_t used = 0; block.begun < block.threads; ++used) {
    if (used == fibers.size()) fibers.push_back(std::make_unique<Fiber>());
    resume(*fibers[used]);
  }
  while (block.ended == 0) {
    const auto elsewhere = [](const auto& fiber) { return fiber->barrier != fibers[0]->barrier; };
    if (std::any_of(fibers.begin(), fibers.begin() + block.threads, elsewhere)) return false;
    for (unsigned i = 0; i < block.threads; ++i) resume(*fibers[i]);
  }
  return block.ended == block.threads;
}

std::string with_entries(std::string_view source) {
  std::string text = fmt::format("{}\n{}\n", read_file(HOST_GRID_SHIM).view(), source);
  for (size_t at = 0; (at = source.find("__global__", at)) != std::string_view::npos;) {
    at = source.find('(', at);
    if (source.substr(0, at).ends_with("__launch_bounds__")) at = source.find('(', at + 1);
    const size_t start = source.find_last_of(" \n", at) + 1;
    text += fmt::format("extern \"C\" const HostEntry {0}_entry = host_entry({0});\n",
                        source.substr(start, at - start));
  }
  return text;
}

// Kept in the build folder, since many tests compile the same kernels.
std::string compiled(const std::string& text, bool sanitized) {
  const std::string options = fmt::format(
      "-std=c++17 -shared -fPIC -w -ffp-contract=off {}",
      sanitized ? "-fsanitize=address,undefined,float-cast-overflow,bounds-strict "
                  "-fno-sanitize=null,pointer-overflow "
                  "-fno-sanitize-recover=all -fno-sanitize-address-use-after-scope --param=asan-stack=0"
                : "-O1");
  const std::string stem =
      fmt::format("{}/{:016x}", HOST_GRID_CACHE, std::hash<std::string>()(options + text));
  if (std::filesystem::exists(stem + ".so")) return stem + ".so";
  std::filesystem::create_directories(HOST_GRID_CACHE);
  write_file_atomically(stem + ".cpp", text, Durability::Unsynced);
  const std::string own = fmt::format("{}.{}", stem, gettid());
  const std::string command =
      fmt::format("'{}' {} '{}.cpp' -o '{}' 2> '{}.log'", HOST_COMPILER, options, stem, own, stem);
  // NOLINTNEXTLINE(bugprone-command-processor): every part of it comes from the build.
  if (std::system(command.c_str()) != 0)
    fail("the host compiler failed:\n{}", read_file(stem + ".log").view().substr(0, 4000));
  std::filesystem::rename(own, stem + ".so");
  return stem + ".so";
}

const HostEntry* find_entry(void* library, const std::string& name) {
  return static_cast<const HostEntry*>(dlsym(library, (name + "_entry").c_str()));
}

}  // namespace

HostModule::HostModule(std::string_view source, bool sanitized)
    : library_(dlopen(compiled(with_entries(source), sanitized).c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (library_ == nullptr) fail("cannot load the kernels: {}", dlerror());
}

HostModule::~HostModule() { dlclose(library_); }

bool HostModule::has_kernel(const std::string& name) const { return find_entry(library_, name) != nullptr; }

size_t HostModule::parameters(const std::string& name) const {
  return find_entry(library_, name)->parameters;
}

void HostModule::launch(const std::string& name, uint32_t blocks, uint32_t threads, const uint64_t* arguments,
                        bool backwards) const {
  if (blocks < 1 || blocks > INT32_MAX || threads < 1 || threads > 1024)
    fail("no GPU would launch {} with {} blocks of {} threads.", name, blocks, threads);
  const std::lock_guard lock(grid_mutex);
  block = {static_cast<HostGrid*>(dlsym(library_, "host_grid")), find_entry(library_, name), arguments,
           threads, backwards};
  block.grid->barrier = wait_at_barrier;
  for (uint32_t turn = 0; turn < blocks; ++turn) {
    block.grid->block = backwards ? blocks - 1 - turn : turn;
    if (run_block()) continue;
    fibers.clear();
    fail("only some of a block's threads reach a barrier in {}.", name);
  }
}

}  // namespace headrace::testing
