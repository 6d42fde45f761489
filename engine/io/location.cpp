#include "io/location.h"

#include <algorithm>

#include "io/descriptor.h"
#include "io/remote/exchange.h"
#include "io/remote/files.h"
#include "io/remote/url.h"

namespace headrace {
namespace {

bool is_scheme_letter(unsigned char letter) { return std::isalnum(letter) != 0; }

}  // namespace

bool is_remote(std::string_view path) {
  const auto* end = std::find_if_not(path.begin(), path.end(), is_scheme_letter);
  return end != path.begin() && std::string_view(end, path.end()).starts_with("://");
}

void check_url(std::string_view url) {
  const remote::Url parts = remote::split_url(url);
  if (parts.is_web() && parts.scheme != "http" && parts.scheme != "https")
    fail("cannot read {}. Write a local path, or a URL with http://, https://, s3:// or gs://.",
         remote::hidden(url));
  if (parts.host.empty()) fail("{} names no {}.", remote::hidden(url), parts.is_web() ? "server" : "bucket");
  if (parts.is_web()) return;
  if (!parts.user.empty())
    fail("{} holds credentials. Give a bucket's in the environment or its usual files.", remote::hidden(url));
  if (remote::percent_encoded(parts.host) != parts.host)
    fail("{} is not a bucket's name. Only what comes after the bucket may have wildcards.", parts.host);
}

std::string resolve_path(const std::filesystem::path& directory, std::string_view name) {
  if (is_remote(name)) return std::string(name);
  return is_remote(directory.native()) ? remote::join_url(directory.native(), name)
                                       : (directory / name).string();
}

std::string without_credentials(std::string_view text) {
  // A lone URL may hold spaces and quotes.
  if (is_remote(text) && text.find("://") == text.rfind("://") && text.find('\n') == std::string_view::npos)
    return remote::hidden(text);
  std::string shown;
  for (size_t mark = 0; (mark = text.find("://")) != std::string_view::npos;) {
    size_t begin = mark;
    while (begin > 0 && is_scheme_letter(text[begin - 1])) --begin;
    size_t end = std::min(text.find_first_of(" \t\r\n\"'", mark), text.size());
    if (std::string_view(".,:").find(text[end - 1]) != std::string_view::npos) --end;  // the sentence's own
    shown.append(text.substr(0, begin)).append(remote::hidden(text.substr(begin, end - begin)));
    text.remove_prefix(end);
  }
  return shown.append(text);
}

FileStatus file_status(const std::string& path) {
  if (is_remote(path)) return remote::status_of(path);
  FileStatus status = local_status(path);
  if (status.size < 0) fail_with_errno("read", path);
  return status;
}

std::vector<FileStatus> file_statuses(const std::vector<std::string>& paths) {
  std::vector<FileStatus> statuses(paths.size(), {.size = -1});
  std::vector<size_t> unknown;
  for (size_t index = 0; index < paths.size(); ++index) {
    if (!is_remote(paths[index])) {
      statuses[index] = local_status(paths[index]);
    } else if (const auto known = remote::remembered_status(paths[index])) {
      statuses[index] = *known;
    } else {
      unknown.push_back(index);
    }
  }
  remote::wait_for_all(unknown.size(), [&](size_t index) {
    try {
      statuses[unknown[index]] = remote::status_of(paths[unknown[index]]);
    } catch (const remote::NotFound&) {  // NOLINT(bugprone-empty-catch): it stays gone
    }
  });
  return statuses;
}

void forget_file_statuses() { remote::forget_statuses(); }

}  // namespace headrace
