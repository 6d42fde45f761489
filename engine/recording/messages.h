#pragma once

#include <optional>

#include "profile/excerpt.h"
#include "profile/trace_export.h"

// What a watched job sends. Each side first says the greeting; then the job sends messages, each after its
// length in eight bytes.
namespace headrace::watching {

inline constexpr std::string_view kGreeting = "headrace watch 1\n";
inline constexpr uint64_t kMaxMessageBytes = uint64_t{1} << 30;

struct Message {
  std::optional<PipelineCopy> new_run;  // if the excerpt is a run's first
  Excerpt excerpt;
};

// With its length.
std::string encode(const Message& message);
// Without it. Throws Error.
Message decode(std::string_view bytes);

}  // namespace headrace::watching
