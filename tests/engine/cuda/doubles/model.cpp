#include "tests/engine/cuda/doubles/model.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace headrace::testing::cuda_double {

bool Knowledge::covers(const Point& point) const {
  const auto found = find(point.stream);
  return point.count <= (found == end() ? 0 : found->second);
}

void Knowledge::learn(const Knowledge& other) {
  for (const auto& [stream, count] : other) (*this)[stream] = std::max((*this)[stream], count);
}

void Model::violation(const std::string& text) {
  record.violations.push_back(text);
  if (!aborts) return;
  fmt::print(stderr, "the stand-in for CUDA: {}\n", text);
  std::abort();
}

std::map<CUdeviceptr, Model::Allocation>::iterator Model::allocation_at(CUdeviceptr address) {
  auto found = device.upper_bound(address);
  if (found == device.begin()) return device.end();
  --found;
  return address <= found->first + found->second.size ? found : device.end();
}

std::byte* Model::contents_at(CUdeviceptr address) {
  const auto found = allocation_at(address);
  return found == device.end() ? nullptr : found->second.contents.data() + (address - found->first);
}

bool Model::is_pinned(const void* data, size_t size) const {
  const auto* first = static_cast<const std::byte*>(data);
  auto found = pinned.upper_bound(first);
  if (found == pinned.begin()) return false;
  --found;
  return first + size <= found->first + found->second.size();
}

bool Model::is_in_use(const std::vector<std::byte>& host_memory) const {
  return std::ranges::any_of(unseen_, [&](const Unseen& command) {
    const auto* source = reinterpret_cast<const std::byte*>(command.source.data());
    return source >= host_memory.data() && source < host_memory.data() + host_memory.size();
  });
}

CUstream Model::create_stream() {
  constexpr uintptr_t kFirstHandle = 0x100;
  const auto stream = std::bit_cast<CUstream>(kFirstHandle + streams_.size());
  streams_[stream];
  return stream;
}

Point Model::submit(CUstream stream, Command command) {
  stream = canonical(stream);
  Knowledge& before = behind(stream);
  before.learn(host_);
  const Point point{stream, ++before[stream]};
  for (const Access& access : command.accesses) check(access, point, command.name);
  if (!command.source.empty())
    unseen_.push_back({point, command.name, command.source, std::string(command.source), command.seen_over});
  streams_[stream].waiting.push_back(std::move(command));
  maybe_move();
  return point;
}

void Model::check(const Access& access, const Point& point, const std::string& name) {
  const auto found = allocation_at(access.address);
  if (found == device.end() || access.address + access.size > found->first + found->second.size) {
    violation(fmt::format("{} goes outside device memory", name));
    failed = true;
    return;
  }
  auto& uses = found->second.uses;
  std::erase_if(uses, [&](const Allocation::Use& use) { return host_knows(use.point); });
  for (const Allocation::Use& use : uses) {
    const Access& earlier = use.access;
    const bool overlaps =
        earlier.address < access.address + access.size && access.address < earlier.address + earlier.size;
    if (overlaps && (earlier.writes || access.writes) && !behind(point.stream).covers(use.point))
      violation(fmt::format("no event puts {} after {}", name, use.name));
  }
  uses.push_back({access, point, name});
}

void Model::maybe_move() {
  while (settings.order == Order::Shuffled && !streams_.empty() && dice() % 3 == 0) {
    std::vector<Point> ends;
    for (const auto& [handle, stream] : streams_) {
      if (!stream.waiting.empty())
        ends.push_back({handle, stream.ran + 1 + static_cast<int64_t>(dice() % stream.waiting.size())});
    }
    if (ends.empty()) return;
    run_to(ends[dice() % ends.size()]);
  }
}

void Model::run_to(const Point& point) {
  for (Stream& stream = streams_[point.stream]; stream.ran < point.count;) {
    const Command command = std::move(stream.waiting.front());
    stream.waiting.pop_front();
    if (command.waits_for.count > 0) run_to(command.waits_for);
    if (command.run && !failed) command.run();
    ++stream.ran;
  }
}

void Model::finish_all() {
  Knowledge over;
  for (const auto& [handle, stream] : streams_) over.learn(stream.behind);
  for (const auto& [stream, count] : over) run_to({stream, count});
  tell_host(over);
}

void Model::tell_host(const Knowledge& over) {
  host_.learn(over);
  std::erase_if(unseen_, [&](const Unseen& command) {
    if (!host_knows(command.point)) return false;
    if (command.source != command.source_was)
      violation(fmt::format("the host changed the memory of {} before it was over", command.name));
    if (command.seen_over) command.seen_over();
    return true;
  });
}

void Model::drop_work_if_failed() {
  if (!failed) return;
  unseen_.clear();
  for (const auto& [handle, stream] : streams_) {
    run_to({handle, stream.ran + std::ssize(stream.waiting)});
    host_[handle] = stream.ran;
  }
}

Call::Call() {
  // They are never destroyed, as the engine's own statics may call in at exit.
  static auto* const model = new Model;
  static auto* const mutex = new std::mutex;
  model_ = model;
  lock_ = std::unique_lock(*mutex);
  model->drop_work_if_failed();
}

int& context_depth() {
  thread_local int depth = 0;
  return depth;
}

bool has_context(Model& model, std::string_view call) {
  if (context_depth() == 0) model.violation(fmt::format("{} was called without a context", call));
  return context_depth() > 0;
}

std::string cubin_heading(int architecture) { return fmt::format("// source for sm_{}\n", architecture); }

void reset(const Settings& settings) {
  const Call model;
  model->settings = settings;
  model->record = {.live_allocations = model->record.live_allocations,
                   .live_handles = model->record.live_handles};
  model->aborts = false;
  model->failed = false;
  model->dice.seed(settings.seed);
}

Record record() { return Call()->record; }

}  // namespace headrace::testing::cuda_double
