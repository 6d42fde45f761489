#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>

#include "tests/engine/cuda/doubles/cuda_double.h"

namespace headrace::testing::cuda_double {

// A stream's command, counted from 1.
struct Point {
  CUstream stream = nullptr;
  int64_t count = 0;
};

// How many of each stream's commands are sure to be over.
struct Knowledge : std::map<CUstream, int64_t> {
  bool covers(const Point& point) const;
  void learn(const Knowledge& other);
};

struct Access {
  CUdeviceptr address = 0;
  size_t size = 0;
  bool writes = false;
};

struct Command {
  std::string name;
  std::vector<Access> accesses;  // of device memory
  std::function<void()> run;
  // Called when the host first learns that it is over.
  std::function<void()> seen_over;
  // Host memory that must stay as it is until then.
  std::string_view source;
  Point waits_for;
};

// What all three libraries share. Every call holds its lock.
class Model {
 public:
  struct Allocation {
    struct Use {
      Access access;
      Point point;
      std::string name;
    };

    size_t size = 0;
    std::vector<std::byte> contents;
    std::vector<Use> uses;
  };

  Settings settings;
  Record record;
  bool aborts = true;
  bool failed = false;
  std::mt19937 dice{settings.seed};
  std::map<CUdeviceptr, Allocation> device;
  std::map<const std::byte*, std::vector<std::byte>> pinned;

  void violation(const std::string& text);

  // The allocation that an address lies in or just past; device.end() if none.
  std::map<CUdeviceptr, Allocation>::iterator allocation_at(CUdeviceptr address);
  std::byte* contents_at(CUdeviceptr address);
  bool is_pinned(const void* data, size_t size) const;
  bool is_in_use(const std::vector<std::byte>& host_memory) const;

  CUstream create_stream();
  Point submit(CUstream stream, Command command);
  // What is over once a stream's latest command is.
  Knowledge& behind(CUstream stream) { return streams_[canonical(stream)].behind; }

  void maybe_move();
  void run_to(const Point& point);
  // Every stream's work, as the host then knows.
  void finish_all();
  bool has_run(const Point& point) { return streams_[point.stream].ran >= point.count; }
  bool host_knows(const Point& point) const { return host_.covers(point); }
  void tell_host(const Knowledge& over);
  // A GPU that has failed runs nothing more, and so uses no memory.
  void drop_work_if_failed();

 private:
  struct Stream {
    std::deque<Command> waiting;
    int64_t ran = 0;
    Knowledge behind;
  };

  // A command that the host does not yet know to be over.
  struct Unseen {
    Point point;
    std::string name;
    std::string_view source;
    std::string source_was;
    std::function<void()> seen_over;
  };

  static CUstream canonical(CUstream stream) { return stream == nullptr ? CU_STREAM_LEGACY : stream; }

  void check(const Access& access, const Point& point, const std::string& name);

  std::map<CUstream, Stream> streams_;
  Knowledge host_;
  std::vector<Unseen> unseen_;
};

// The model, locked.
class Call {
 public:
  Call();

  Model* operator->() const { return model_; }
  Model& operator*() const { return *model_; }

 private:
  Model* model_;
  std::unique_lock<std::mutex> lock_;
};

// How many times the calling thread has the context pushed.
int& context_depth();
// Notes a violation if it is none.
bool has_context(Model& model, std::string_view call);

// What the stand-in for NVRTC puts before the source, to make a "cubin".
std::string cubin_heading(int architecture);

}  // namespace headrace::testing::cuda_double
