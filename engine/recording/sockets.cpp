#include "recording/sockets.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <cstdlib>

#include "core/error.h"

namespace headrace::watching {
namespace {

namespace fs = std::filesystem;

sockaddr_un address_of(const fs::path& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.native().size() >= sizeof address.sun_path)
    fail("{} is too long a path for a socket. Set XDG_RUNTIME_DIR to a shorter one.", path.string());
  path.native().copy(address.sun_path, sizeof address.sun_path);
  return address;
}

Socket new_socket() {
  return std::make_unique<FileDescriptor>(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

}  // namespace

std::vector<fs::path> socket_folders() {
  std::vector<fs::path> folders;
  const char* login = std::getenv("XDG_RUNTIME_DIR");
  // Slurm passes the variable on to machines that lack the folder.
  if (login != nullptr && access(login, W_OK) == 0) folders.push_back(fs::path(login) / "headrace");
  folders.emplace_back("/tmp/headrace-" + std::to_string(geteuid()));
  return folders;
}

bool is_private_folder(const fs::path& folder) {
  struct stat status {};
  return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

Socket listen_at(const fs::path& path) {
  const fs::path folder = path.parent_path();
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail_with_errno("make", folder);
  if (!is_private_folder(folder))
    fail("cannot be watched: {} must be a folder of yours that others cannot enter.", folder.string());
  const sockaddr_un address = address_of(path);
  Socket listener = new_socket();
  if (bind(listener->number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      chmod(path.c_str(), S_IRUSR | S_IWUSR) != 0 || listen(listener->number(), SOMAXCONN) != 0)
    fail_with_errno("listen at", path);
  return listener;
}

Socket connect_to(const fs::path& path) {
  const sockaddr_un address = address_of(path);
  Socket job = new_socket();
  if (connect(job->number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return job;
  const int reason = errno;
  job.reset();
  errno = reason;
  return nullptr;
}

Socket accept_from(const FileDescriptor& listener) {
  auto viewer = std::make_unique<FileDescriptor>(
      accept4(listener.number(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(viewer->number(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid())
    return nullptr;
  return viewer;
}

}  // namespace headrace::watching
