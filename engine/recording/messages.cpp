#include "recording/messages.h"

#include <cstring>

namespace headrace::watching {
namespace {

// A job encodes these ten times a second, so structs are copied as raw bytes. The greeting ensures that both
// sides have the same layout.
static_assert(sizeof(Span) == 40 && sizeof(Visit) == 48 && sizeof(FlowSample) == 24,
              "change the greeting too");

template <typename T>
concept Plain = std::is_trivially_copyable_v<T>;

// One description of the layout serves for both encoding and decoding.
template <typename Archive, typename T>
void transfer_members(Archive& archive, T& value) {
  using Type = std::remove_const_t<T>;
  if constexpr (std::is_same_v<Type, Lane>) {
    archive(value.rows, value.node, value.gpu);
  } else if constexpr (std::is_same_v<Type, ThreadLane>) {
    archive(value.spans);
  } else if constexpr (std::is_same_v<Type, MemorySample>) {
    archive(value.seconds, value.bytes, value.gpu, value.resident, value.flow);
  } else if constexpr (std::is_same_v<Type, PipelineCopy>) {
    archive(value.text, value.path);
  } else {
    archive(value.timeline.lanes, value.timeline.epochs, value.threads, value.samples, value.visits);
  }
}

class Writer {
 public:
  void operator()(const auto&... values) { (put(values), ...); }

  std::string finish() {
    const uint64_t length = bytes_.size() - sizeof length;
    std::memcpy(bytes_.data(), &length, sizeof length);
    return std::move(bytes_);
  }

 private:
  template <typename T>
  void put(const T& value) {
    if constexpr (Plain<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.size(); }) {
      put(uint64_t{value.size()});
      for (const auto& item : value) put(item);
    } else {
      transfer_members(*this, value);
    }
  }

  std::string bytes_ = std::string(sizeof(uint64_t), 0);
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  void operator()(auto&... values) { (get(values), ...); }

 private:
  template <typename T>
  void get(T& value) {
    if constexpr (Plain<T>) {
      if (bytes_.size() < sizeof value) fail("a message is cut short.");
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): these are bytes
      std::memcpy(&value, bytes_.data(), sizeof value);
      bytes_.remove_prefix(sizeof value);
    } else if constexpr (requires { value.size(); }) {
      uint64_t count = 0;
      for (get(count); count > 0; --count) {
        value.push_back({});
        get(value.back());
      }
    } else {
      transfer_members(*this, value);
    }
  }

  std::string_view bytes_;
};

}  // namespace

std::string encode(const Message& message) {
  Writer write;
  write(uint8_t{message.new_run.has_value()}, uint8_t{message.excerpt.finished},
        message.new_run.value_or(PipelineCopy()), encode_report(message.excerpt.report), message.excerpt);
  return write.finish();
}

Message decode(std::string_view bytes) {
  Message message;
  uint8_t is_new = 0;
  uint8_t finished = 0;
  PipelineCopy pipeline;
  std::string report;
  Reader read(bytes);
  read(is_new, finished, pipeline, report, message.excerpt);
  if (is_new != 0) message.new_run = std::move(pipeline);
  message.excerpt.finished = finished != 0;
  message.excerpt.report = decode_report(report);
  return message;
}

}  // namespace headrace::watching
