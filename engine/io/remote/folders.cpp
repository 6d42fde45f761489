#include <expat.h>

#include <algorithm>
#include <set>

#include "core/text.h"
#include "core/work.h"
#include "io/listing.h"
#include "io/remote/download.h"
#include "io/remote/files.h"
#include "io/remote/stores.h"
#include "profile/activity.h"

namespace headrace::remote {
namespace {

constexpr int kDeepestWebFolder = 32;

// One page of the answer to ListObjectsV2, which Google's storage gives too.
class BucketPage {
 public:
  struct Entry {
    std::string key;
    int64_t size = 0;
    std::string tag;
  };

  explicit BucketPage(std::string_view xml) {
    const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser(XML_ParserCreate(nullptr),
                                                                         XML_ParserFree);
    XML_SetUserData(parser.get(), this);
    XML_SetElementHandler(
        parser.get(),
        [](void* page, const char* name, const char**) { static_cast<BucketPage*>(page)->enter(name); },
        [](void* page, const char*) { static_cast<BucketPage*>(page)->leave(); });
    XML_SetCharacterDataHandler(parser.get(), [](void* page, const char* text, int size) {
      static_cast<BucketPage*>(page)->text_.append(text, size);
    });
    valid = XML_Parse(parser.get(), xml.data(), static_cast<int>(xml.size()), 1) == XML_STATUS_OK && valid;
    if (!escaped_) return;
    for (Entry& entry : entries) {
      std::replace(entry.key.begin(), entry.key.end(), '+', ' ');
      entry.key = percent_decoded(entry.key);
    }
  }

  std::vector<Entry> entries;  // folders too, which end in a slash
  bool valid = false;
  bool truncated = false;
  std::string next_page;

 private:
  void enter(const char* name) {
    path_.append("/").append(name);
    text_.clear();
  }

  void leave() {
    constexpr std::string_view kRoot = "/ListBucketResult";
    if (path_.starts_with(kRoot)) take(std::string_view(path_).substr(kRoot.size()));
    path_.erase(path_.rfind('/'));
  }

  void take(std::string_view element) {
    if (element.empty()) valid = true;
    if (element == "/Contents/Key" || element == "/CommonPrefixes/Prefix") entry_.key = text_;
    if (element == "/Contents/Size") entry_.size = std::strtoll(text_.c_str(), nullptr, 10);
    if (element == "/Contents/ETag") entry_.tag = text_;
    if (element == "/Contents" || element == "/CommonPrefixes") entries.push_back(std::exchange(entry_, {}));
    if (element == "/IsTruncated") truncated = text_ == "true";
    if (element == "/NextContinuationToken") next_page = text_;
    if (element == "/EncodingType") escaped_ = text_ == "url";
  }

  std::string path_;
  std::string text_;
  Entry entry_;
  bool escaped_ = false;
};

std::vector<std::string> list_bucket(const std::string& folder, const RemoteObject& object,
                                     const std::string& start, bool one_level) {
  const std::string prefix = object.url().path.substr(1);
  std::vector<std::string> names;
  std::set<std::string> pages;
  for (std::string token;;) {
    Url url{.scheme = object.url().scheme, .host = object.url().host};
    url.query = fmt::format("{}{}encoding-type=url&list-type=2&prefix={}",
                            token.empty() ? "" : "continuation-token=" + percent_encoded(token) + '&',
                            one_level ? "delimiter=%2F&" : "", percent_encoded(prefix + start));
    const BucketPage page(
        fetch_document(url.origin(), "list " + object.name(), [&] { return request_for(url); }));
    if (!page.valid)
      fail("cannot list {}: the answer is not a bucket's listing. Check the endpoint.", object.name());
    for (const BucketPage::Entry& entry : page.entries) {
      // An object whose key ends in a slash only stands for a folder.
      const bool is_folder = entry.key.ends_with('/');
      if (entry.key == prefix || !entry.key.starts_with(prefix) || (is_folder && !one_level)) continue;
      add_listed(names, entry.key.substr(prefix.size()));
      if (!is_folder) remember_status(folder + names.back(), {entry.size, version_of(entry.size, entry.tag)});
    }
    if (!page.truncated) return names;
    token = page.next_page;
    if (token.empty() || !pages.insert(token).second)
      fail("cannot list {}: the server says that there is more, but gives no next page.", object.name());
  }
}

// The name of the file or sub-folder that a link leads to, or "" if that is not directly in `folder`.
std::string linked_name(std::string link, const Url& folder) {
  for (const auto& [entity, letter] : {std::pair{"&#39;", "'"}, {"&#x27;", "'"}, {"&amp;", "&"}}) {
    for (size_t place = 0; (place = link.find(entity, place)) != std::string::npos; ++place)
      link.replace(place, std::string_view(entity).size(), letter);
  }
  const std::optional<Url> target = parse_address(folder.text(), link);
  if (!target || target->origin() != folder.origin() || link.find_first_of("?#") != std::string::npos)
    return {};
  const std::string here = percent_decoded(folder.path);
  const std::string path = percent_decoded(target->path);
  const std::string name = path.starts_with(here) ? path.substr(here.size()) : "";
  const std::string_view bare = std::string_view(name).substr(0, name.size() - (name.ends_with('/') ? 1 : 0));
  return bare.empty() || bare == "." || bare == ".." || bare.find('/') != std::string_view::npos ? "" : name;
}

// What the index page of a web server links to.
std::set<std::string> read_index(const RemoteObject& object) {
  const std::string page = fetch_document(object.url().origin(), "list " + object.name(), [&] {
    Request request = request_for(object.url());
    request.advice =
        "If it shows no index of its folders, name the files with a list or a range such as {000..127}";
    return request;
  });
  const Url folder = parse_address(request_for(object.url()).url, "./").value_or(Url());
  const std::string lower = lower_ascii(page);
  std::set<std::string> names;
  for (size_t tag = 0; (tag = lower.find("<a ", tag)) != std::string::npos;) {
    const std::string_view attributes = std::string_view(lower).substr(tag, lower.find('>', tag) - tag);
    if (const size_t href = attributes.find("href=");
        href != std::string_view::npos && href + 6 < attributes.size()) {
      const size_t end = attributes.find(attributes[href + 5], href + 6);
      if (end != std::string_view::npos)
        names.insert(linked_name(page.substr(tag + href + 6, end - href - 6), folder));
    }
    tag += attributes.size();
  }
  names.erase("");
  return names;
}

std::vector<std::string> list_web_folder(const std::string& folder, const std::string& start, int depth) {
  std::vector<std::string> names;
  std::vector<std::string> level{""};
  for (int reached = 1; reached <= depth && !level.empty(); ++reached) {
    if (reached > kDeepestWebFolder)
      fail("cannot list {}: its folders go deeper than {} levels.", hidden(folder), kDeepestWebFolder);
    std::vector<std::set<std::string>> pages(level.size());
    wait_for_all(level.size(), [&](size_t index) {
      const std::string each = resolve_path(folder, level[index]);
      pages[index] = split_url(each).is_hdfs() ? list_hdfs(each) : read_index(RemoteObject(each));
    });
    std::vector<std::string> deeper;
    for (size_t index = 0; index < level.size(); ++index) {
      for (const std::string& name : pages[index]) {
        const bool descends = name.ends_with('/') && depth > 1;
        if (reached > 1 || name.starts_with(start))
          add_listed(descends ? deeper : names, level[index] + name);
      }
    }
    level = std::move(deeper);
  }
  return names;
}

}  // namespace

std::vector<std::string> list(const std::string& folder, const std::string& start, int depth) {
  const Activity opening = Activity::relabelled(SpanKind::Open);
  const std::string ended = resolve_path(folder, "");
  const RemoteObject object(ended);
  if (object.url().scheme == "hf") return list_hub(ended, depth == 1);
  return object.url().is_web() ? list_web_folder(ended, start, depth)
                               : list_bucket(ended, object, start, depth == 1);
}

}  // namespace headrace::remote
