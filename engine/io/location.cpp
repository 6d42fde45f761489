#include "io/location.h"

#include <algorithm>
#include <cstring>

#include "core/work.h"
#include "io/descriptor.h"
#include "io/remote/files.h"
#include "io/remote/retrying_request.h"
#include "io/remote/stores.h"
#include "io/remote/url.h"

namespace headrace {
namespace {

bool is_scheme_letter(unsigned char letter) { return std::isalnum(letter) != 0; }

constexpr size_t kNowhere = std::string_view::npos;

// Where the URL whose "://" is at `mark` ends, within a text. Its password may hold quotes.
size_t end_of_url(std::string_view text, size_t mark) {
  // The search stops at the next URL, or a list of URLs with no spaces would take quadratic time.
  const std::string_view own = text.substr(0, text.find("://", mark + 3));
  const size_t at = own.find_first_of("@ \t\r\n", mark);
  const size_t colon = own.find_first_of(":/\"'", mark + 3);
  const bool has_password = at != kNowhere && own[at] == '@' && colon < at && own[colon] == ':';
  const size_t end = std::min(text.find_first_of(" \t\r\n\"'", has_password ? at : mark), text.size());
  // Trailing punctuation belongs to the sentence.
  return end - (std::string_view(".,:").find(text[end - 1]) != kNowhere ? 1 : 0);
}

// Hides the password in a URL whose scheme is missing or mistyped, and which is therefore taken for a file,
// such as https:/bob:pw@host.org/a.
std::string without_stray_passwords(std::string text) {
  for (size_t at = 0; (at = text.find('@', at)) != kNowhere; ++at) {
    const auto is_in_host = [](unsigned char letter) {
      return std::isalnum(letter) != 0 || letter == '.' || letter == '-' || letter == ':';
    };
    const auto host_end =
        std::find_if_not(text.begin() + static_cast<ptrdiff_t>(at) + 1, text.end(), is_in_host);
    const std::string_view host(text.begin() + static_cast<ptrdiff_t>(at) + 1, host_end);
    if (host_end == text.end() || *host_end != '/' ||
        (host.find_first_of(".:") == kNowhere && host != "localhost"))
      continue;
    const size_t word = text.find_last_of(" \t\r\n\"@", at - 1) + 1;
    for (size_t colon = word + 1; colon + 1 < at; ++colon) {
      if (text[colon] != ':' || text[colon + 1] == '/' || text[colon + 1] == '\\') continue;
      constexpr std::string_view kHidden = "hidden";
      text.replace(colon + 1, at - colon - 1, kHidden);
      at = colon + 1 + kHidden.size();
      break;
    }
  }
  return text;
}

}  // namespace

bool is_remote(std::string_view path) {
  const auto* end = std::find_if_not(path.begin(), path.end(), is_scheme_letter);
  return end != path.begin() && std::string_view(end, path.end()).starts_with("://");
}

void check_url(std::string_view url) {
  const remote::Url parts = remote::split_url(url);
  if (parts.scheme == "hf") return remote::check_hub_url(parts);
  if (parts.is_web() && !parts.is_hdfs() && parts.scheme != "http" && parts.scheme != "https")
    fail(
        "cannot read {}. Write a local path, or a URL with http://, https://, s3://, gs://, hf:// or "
        "webhdfs://.",
        remote::hidden(url));
  if (parts.host.empty()) fail("{} names no {}.", remote::hidden(url), parts.is_web() ? "server" : "bucket");
  if (parts.is_web()) return;
  if (!parts.user.empty())
    fail("{} holds credentials. Give a bucket's in the environment or its usual files.", remote::hidden(url));
  const auto is_allowed = [](char letter) {
    return is_scheme_letter(letter) || std::strchr("-._~", letter) != nullptr;
  };
  if (!std::ranges::all_of(parts.host, is_allowed))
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
    const size_t end = end_of_url(text, mark);
    shown.append(text.substr(0, begin)).append(remote::hidden(text.substr(begin, end - begin)));
    text.remove_prefix(end);
  }
  return without_stray_passwords(shown.append(text));
}

FileStatus file_status(const std::string& path) {
  if (is_remote(path)) return remote::status_of(path);
  FileStatus status = local_status(path);
  if (status.size < 0) fail_with_errno("read", path);
  return status;
}

int64_t readable_size(const std::string& path) {
  if (is_remote(path) && remote::split_url(path).scheme == "gs")
    return remote::open_random_access(path)->size();
  return file_status(path).size;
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
  wait_for_all(unknown.size(), [&](size_t index) {
    try {
      statuses[unknown[index]] = remote::status_of(paths[unknown[index]]);
    } catch (const remote::NotFound&) {  // NOLINT(bugprone-empty-catch): it stays gone
    }
  });
  return statuses;
}

std::optional<FileStatus> listed_status(std::string_view path) {
  return remote::remembered_status(path, true);
}

void forget_file_statuses() {
  remote::forget_statuses();
  remote::forget_hub_addresses();
}

}  // namespace headrace
