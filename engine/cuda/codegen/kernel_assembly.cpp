// Groups a writer's steps into kernels, and gives their values memory.
#include <algorithm>
#include <map>

#include "cuda/codegen/kernel_writer.h"

namespace headrace::cuda {
namespace {

// Which threads work on one row. Steps that a thread or a block can do share a kernel, as no other row's work
// lies between them.
enum class Parallelism : uint8_t { Thread, Block, Grid };

constexpr int64_t kMostThreadItems = 16;
constexpr int64_t kMostThreadCost = 512;
constexpr int64_t kMostBlockItems = 4096;
constexpr int64_t kMostBlockFolds = 4;
constexpr size_t kRecordAlignment = 8;
// NVRTC's time grows faster than a kernel's length, and it unrolls all that a single thread does.
constexpr size_t kMostKernelSteps = 128;
constexpr int64_t kMostUnrolledItems = 128;

constexpr std::string_view kKernelStart = R"(extern "C" __global__ void __launch_bounds__(kBlock) {}(
    const u8* __restrict__ upload, const i64* __restrict__ records, const u8* __restrict__ constants,
    u8* scratch, u8* flags, u64 rows, u64 key{}) {{
{}  const u64 thread = u64(blockIdx.x) * kBlock + threadIdx.x;
  const u64 row = thread / lanes;
  const u32 lane = thread % lanes;
  if (row >= rows) return;
  const i64* const record = records + row * {};
)";

}  // namespace

int64_t Blueprint::Kernel::lanes(int64_t mean_items) const {
  constexpr int64_t kItemsPerThread = 4;
  constexpr int64_t kMostBlocks = 4096;
  const int64_t count = std::max<int64_t>(mean_items, 1);
  if (block_for_each) return std::min(count, kMostBlocks) * kBlockThreads;
  if (count <= kItemsPerThread * kBlockThreads) return count;
  return std::min((count - 1) / (kItemsPerThread * kBlockThreads) + 1, kMostBlocks) * kBlockThreads;
}

struct KernelWriter::Group {
  Parallelism level = Parallelism::Thread;
  std::vector<Step> steps;
  std::vector<ValueId> values;  // each after those that it calls
};

std::vector<ValueId> KernelWriter::finish() {
  bind_outputs();
  const std::vector<Group> groups = group_steps();
  give_addresses(groups);
  for (const Group& group : groups) add_kernel(group);
  return host_values_;
}

void KernelWriter::bind_outputs() {
  for (ValueId id : graph_.body.results) {
    const Storage storage = values_[id].storage;
    if (storage == Storage::Unseen || storage == Storage::Upload || storage == Storage::Constant) {
      blueprint_.sources.push_back({false, host_field(id)});
      continue;
    }
    if (storage == Storage::Output) {
      const ValueId copy = add_value(dtype(id), sizes(id));
      define(copy, at(id));
      id = copy;
    }
    Value& own = values_[id];
    own.storage = Storage::Output;
    own.output = blueprint_.outputs.size();
    own.address = fmt::format("output{} + ", own.output);
    const bool fixed = graph_.types[graph_.body.results[blueprint_.sources.size()]].shape.is_known();
    const int word = fixed ? -1 : add_words(1);
    own.address += fixed ? fmt::format("row * {}", count(id).fixed * size_of(own.dtype))
                         : fmt::format("record[{}]", word);
    blueprint_.outputs.push_back({own.dtype, own.sizes, word});
    blueprint_.sources.push_back({true, own.output});
  }
}

std::vector<KernelWriter::Group> KernelWriter::group_steps() {
  const auto level_for = [](const Step& step) {
    if (step.block_for_each)
      return step.items.at_most(kMostBlockFolds) ? Parallelism::Block : Parallelism::Grid;
    if (step.items.at_most(std::clamp<int64_t>(kMostThreadCost / step.cost, 1, kMostThreadItems)))
      return Parallelism::Thread;
    return step.items.at_most(kMostBlockItems) ? Parallelism::Block : Parallelism::Grid;
  };
  std::vector<Group> groups;
  for (Step& step : scopes_[0]) {
    if (!complete(step)) continue;
    const Parallelism level = level_for(step);
    if (groups.empty() || level == Parallelism::Grid || groups.back().level == Parallelism::Grid ||
        groups.back().steps.size() == kMostKernelSteps) {
      groups.emplace_back();
    }
    groups.back().level = std::max(groups.back().level, level);
    groups.back().steps.push_back(std::move(step));
  }
  for (Group& group : groups) {
    int64_t unrolled = 0;
    for (const Step& step : group.steps) unrolled += step.items.fixed - 1;
    if (group.level == Parallelism::Thread && unrolled > kMostUnrolledItems) group.level = Parallelism::Block;
    if (group.steps.size() == 1) group.level = Parallelism::Grid;
    std::vector<bool> seen(values_.size());
    for (const Step& step : group.steps) gather(step.guard + " " + step.code, seen, group.values);
  }
  return groups;
}

void KernelWriter::gather(std::string_view code, std::vector<bool>& seen, std::vector<ValueId>& found) const {
  for (const ValueId id : values_in(code)) {
    if (seen[id] || values_[id].serial) continue;
    seen[id] = true;
    if (values_[id].storage == Storage::Inline) gather(values_[id].expression, seen, found);
    found.push_back(id);
  }
}

void KernelWriter::give_addresses(const std::vector<Group>& groups) {
  std::vector<size_t> last_kernel(values_.size());
  for (size_t kernel = 0; kernel < groups.size(); ++kernel) {
    for (const ValueId id : groups[kernel].values) last_kernel[id] = kernel;
  }
  // Scratch memory passes to a value of the same size, once no later kernel reads it.
  std::multimap<size_t, std::string> unused;
  for (size_t kernel = 0; kernel < groups.size(); ++kernel) {
    std::multimap<size_t, std::string> freed;
    for (const ValueId id : groups[kernel].values) {
      Value& own = values_[id];
      const bool reusable = own.storage == Storage::Scratch && count(id).known();
      const size_t bytes = rounded_up(count(id).fixed * size_of(own.dtype), kRecordAlignment);
      if (own.address.empty() && own.storage != Storage::Inline)
        own.address = reusable && unused.contains(bytes) ? unused.extract(bytes).mapped() : address_for(id);
      if (reusable && last_kernel[id] == kernel) freed.emplace(bytes, own.address);
    }
    unused.merge(freed);
  }
}

std::string KernelWriter::address_for(ValueId id) {
  const Value& own = values_[id];
  if (own.storage == Storage::Constant) {
    std::vector<std::byte>& all = blueprint_.constants;
    const size_t offset = rounded_up(all.size(), kRecordAlignment);
    all.resize(offset);
    all.insert(all.end(), constant(id)->data(), constant(id)->data() + constant(id)->byte_size());
    return fmt::format("constants + {}", offset);
  }
  const bool uploaded = own.storage == Storage::Upload;
  if (!count(id).known()) {
    const int word = add_words(1);
    if (uploaded) {
      on_host([word, field = host_field(id)](const HostRow& row) { row.upload(word, row.value(field)); });
    } else {
      blueprint_.ragged_scratch.push_back({own.dtype, own.sizes, word});
    }
    return fmt::format("{} + record[{}]", uploaded ? "upload" : "scratch", word);
  }
  const size_t bytes = count(id).fixed * size_of(own.dtype);
  const size_t padded = rounded_up(bytes, kRecordAlignment);
  size_t& total = uploaded ? blueprint_.upload_row_bytes : blueprint_.scratch_row_bytes;
  const size_t offset = std::exchange(total, total + padded);
  if (uploaded) blueprint_.uploads.push_back({host_field(id), offset, bytes});
  return fmt::format("{} + rows * {} + row * {}", uploaded ? "upload" : "scratch", offset,
                     uploaded ? bytes : padded);
}

// Only what no kernel writes is __restrict__, since that lets a compiler move reads across a barrier.
void KernelWriter::add_kernel(const Group& group) {
  const Step& last = group.steps.back();
  Blueprint::Kernel kernel{.block_for_each = group.level == Parallelism::Block};
  if (group.level == Parallelism::Grid) kernel = {last.items, last.block_for_each};

  std::string parameters = kernel.items.known() ? "" : ", u64 lanes";
  std::string body = blueprint_.has_flags ? "Progress progress{flags + row, 0};\n" : "";
  for (const ValueId id : group.values) {
    body += declaration(id);
    if (values_[id].storage != Storage::Output) continue;
    kernel.outputs.push_back(values_[id].output);
    parameters += fmt::format(", u8* output{}", values_[id].output);
  }
  for (const Step& step : group.steps) {
    // All of a block's threads are on one row, so they reach every barrier together.
    if (group.level == Parallelism::Block && &step != group.steps.data()) body += "__syncthreads();\n";
    body += fmt::format("// {}\n", step.name);
    body += group.level == Parallelism::Thread ? loop(step, "0", "1")
            : step.block_for_each              ? loop(step, "lane / kBlock", "lanes / kBlock")
                                               : loop(step, "lane", "lanes");
  }

  std::string name = fmt::format("headrace_{}_{}", blueprint_.kernels.size(), last.name);
  std::replace(name.begin(), name.end(), '+', '_');
  const std::string lanes =
      kernel.items.known() ? fmt::format("  constexpr u32 lanes = {};\n", kernel.lanes(kernel.items.fixed))
                           : "";
  blueprint_.source += fmt::format(kKernelStart, name, parameters, lanes, blueprint_.record_words);
  blueprint_.source += indented(body) + "}\n\n";
  blueprint_.kernel_names.push_back(std::move(name));
  blueprint_.kernels.push_back(std::move(kernel));
}

}  // namespace headrace::cuda
