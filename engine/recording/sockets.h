#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "io/descriptor.h"

// Where watched jobs and their viewers meet: Unix sockets, in a folder that only their user can enter.
namespace headrace::watching {

using Socket = std::unique_ptr<FileDescriptor>;

// A job listens in the first folder. A job started outside the user's login, as by cron, has only the last.
std::vector<std::filesystem::path> socket_folders();
bool is_private_folder(const std::filesystem::path& folder);

// None of these sockets block. Throws Error.
Socket listen_at(const std::filesystem::path& path);
// Returns null, with the reason in errno, if nothing listens there.
Socket connect_to(const std::filesystem::path& path);
// Returns null if no connection is waiting, or if it came from another user.
Socket accept_from(const FileDescriptor& listener);

}  // namespace headrace::watching
