#include <fstream>
#include <set>

#include "io/listing.h"
#include "io/remote/download.h"
#include "io/remote/files.h"
#include "io/remote/services/json_answers.h"
#include "io/remote/stores.h"

namespace headrace::remote {
namespace {

struct Place {
  std::string repository;
  std::string revision = "main";
  std::string path;

  explicit Place(const Url& url) {
    std::string_view rest = url.path;
    const auto next = [&] {
      const std::string_view part = rest.substr(0, rest.find('/', 1));
      rest.remove_prefix(part.size());
      return std::string(part);
    };
    const std::string owner = next();
    std::string name = next();
    if (const size_t at = name.find('@'); at != name.npos) {
      revision = name.substr(at + 1);
      name.erase(at);
    }
    // The hub's own branches have slashes in their names.
    for (int more = revision == "refs" ? 2 : 0; more > 0; --more) revision += next();
    if (revision == "~parquet") revision = "refs/convert/parquet";
    repository = owner + name;
    path = rest.substr(rest.empty() ? 0 : 1);
    if (url.host != "datasets" || !url.user.empty() || owner.size() < 2 || name.size() < 2 ||
        revision.empty() || (repository + revision).find_first_of("*?[") != std::string::npos) {
      fail("{} is not of the form hf://datasets/OWNER/NAME[@REVISION]/PATH. Only PATH may have wildcards.",
           hidden(url.text()));
    }
  }

  std::string address(std::string_view prefix, std::string_view action) const {
    return fmt::format("{}/datasets{}/{}/{}{}{}", prefix, percent_encoded(repository, "/"), action,
                       percent_encoded(percent_decoded(revision)), path.empty() ? "" : "/",
                       percent_encoded(path, "/"));
  }
};

std::string endpoint() {
  const std::string given = setting({"HF_ENDPOINT"});
  return given.empty() ? "https://huggingface.co" : given.substr(0, given.find_last_not_of('/') + 1);
}

// Where `hf auth login` leaves it, unless the environment has one.
std::string token() {
  std::string text = setting({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  const auto either = [](const char* name, const std::string& usual) {
    const std::string path = setting({name});
    return path.empty() ? usual : path.starts_with("~/") ? setting({"HOME"}) + path.substr(1) : path;
  };
  const std::string home =
      either("HF_HOME", either("XDG_CACHE_HOME", setting({"HOME"}) + "/.cache") + "/huggingface");
  if (text.empty()) std::ifstream(either("HF_TOKEN_PATH", home + "/token")) >> text;
  return text;
}

// The token goes to the hub alone. libcurl drops it where a redirect leads elsewhere.
Request request_at(const std::string& address) {
  Request request{
      .url = address,
      .advice = "Check its name. If it is private or gated, set HF_TOKEN to a token that may read it"};
  if (const std::string text = token();
      !text.empty() && split_url(address).origin() == split_url(endpoint()).origin()) {
    request.headers.push_back("Authorization: Bearer " + text);
    request.has_credentials = true;
  }
  return request;
}

// Where the hub last sent each file's reader. Asking it again for every range would use up its rate limit.
class Addresses {
 public:
  struct Resolved {
    std::string url;
    std::string tag;
  };

  Resolved find(const std::string& file) {
    const std::lock_guard lock(mutex_);
    const auto found = by_file_.find(file);
    return found == by_file_.end() ? Resolved{file, ""} : found->second;
  }
  void keep(const std::string& file, Resolved resolved) {
    const std::lock_guard lock(mutex_);
    if (by_file_.size() == kMost) by_file_.clear();
    by_file_[file] = std::move(resolved);
  }
  void clear() {
    const std::lock_guard lock(mutex_);
    by_file_.clear();
  }

 private:
  static constexpr size_t kMost = 4096;
  std::mutex mutex_;
  std::map<std::string, Resolved> by_file_;
};

Addresses& addresses() {
  static Addresses instance;
  return instance;
}

}  // namespace

void check_hub_url(const Url& url) { static_cast<void>(Place(url)); }
void forget_hub_addresses() { addresses().clear(); }

Request hub_request(const Url& url) {
  const std::string file = Place(url).address(endpoint(), "resolve");
  const Addresses::Resolved known = addresses().find(file);
  Request request = request_at(known.url);
  request.linked_tag = known.tag;
  request.note = [file](const Transfer& answer) {
    addresses().keep(file, {answer.last_url(), answer.header(kLinkedTag)});
  };
  request.correct = [file, was_resolved = known.url != file](const Transfer& refusal) {
    const bool has_expired = was_resolved && refusal.status() < 500 && refusal.status() != 429;
    if (has_expired) addresses().keep(file, {file, ""});
    return has_expired;
  };
  return request;
}

std::vector<std::string> list_hub(const std::string& folder, bool one_level) {
  Place place(split_url(folder));
  const std::string prefix = place.path;
  if (!prefix.empty()) place.path.pop_back();
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (std::string page = place.address(endpoint() + "/api", "tree") + (one_level ? "" : "?recursive=true");
       !page.empty();) {
    if (!seen.insert(page).second) fail("cannot list {}: the server gives the same page again.", folder);
    Request request = request_at(page);
    request.note = [&](const Transfer& answer) {
      const std::string links = answer.header("link");
      const size_t end = links.rfind('>', links.find("rel=\"next\""));
      const size_t start = links.rfind('<', end) + 1;
      const bool has_more = links.find("rel=\"next\"") != links.npos && end != links.npos;
      page =
          has_more ? parse_address(request.url, links.substr(start, end - start)).value_or(Url()).text() : "";
    };
    const Json entries =
        Json::parse(fetch_document(split_url(folder).origin(), "list " + folder, [&] { return request; }),
                    nullptr, false);
    if (!entries.is_array())
      fail("cannot list {}: the answer is not the hub's listing. Check HF_ENDPOINT.", folder);
    for (const Json& entry : entries) {
      const std::string path = text_in(entry, "path");
      const bool is_folder = text_in(entry, "type") == "directory";
      if (!path.starts_with(prefix) || (is_folder && !one_level)) continue;
      add_listed(names, path.substr(prefix.size()) + (is_folder ? "/" : ""));
      const int64_t size = number_in(entry, "size");
      const std::string tag = text_in(entry.contains("lfs") ? entry["lfs"] : entry, "oid");
      if (!is_folder) remember_status(folder + names.back(), {size, version_of(size, tag)});
    }
  }
  return names;
}

}  // namespace headrace::remote
