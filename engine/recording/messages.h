#pragma once

#include <optional>

#include "profile/snapshot.h"
#include "profile/trace_export.h"

// The protocol between a watched job and a viewer. Each side first sends the greeting. Then the job sends
// messages, each preceded by its length in eight bytes.
namespace headrace::watching {

inline constexpr std::string_view kGreeting = "headrace watch 1\n";
inline constexpr uint64_t kMaxMessageBytes = uint64_t{1} << 30;

struct Message {
  std::optional<PipelineCopy> new_run;  // set in the first message about a run
  ProfileSnapshot excerpt;
};

// The result starts with the length.
std::string encode(const Message& message);
// `bytes` excludes the length. Throws Error.
Message decode(std::string_view bytes);

}  // namespace headrace::watching
