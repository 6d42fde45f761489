#pragma once

#include <curl/curl.h>

#include "core/late_library.h"

namespace headrace::remote {

// NOLINTBEGIN(bugprone-macro-parentheses): it declares a member
#define HEADRACE_CURL(name)       \
  decltype(&::curl_##name) name = \
      library_function<decltype(::curl_##name)>("libcurl.so.4", "curl_" #name, "remote files need libcurl")
// NOLINTEND(bugprone-macro-parentheses)

// The functions of libcurl. Loading it takes 7 ms, so that waits until a pipeline uses the network.
struct Curl {
  Curl() { global_init(CURL_GLOBAL_DEFAULT); }

  HEADRACE_CURL(global_init);
  HEADRACE_CURL(easy_init);
  HEADRACE_CURL(easy_setopt);
  HEADRACE_CURL(easy_getinfo);
  HEADRACE_CURL(easy_pause);
  HEADRACE_CURL(easy_strerror);
  HEADRACE_CURL(easy_cleanup);
  HEADRACE_CURL(multi_init);
  HEADRACE_CURL(multi_add_handle);
  HEADRACE_CURL(multi_remove_handle);
  HEADRACE_CURL(multi_perform);
  HEADRACE_CURL(multi_poll);
  HEADRACE_CURL(multi_info_read);
  HEADRACE_CURL(multi_cleanup);
  HEADRACE_CURL(slist_append);
  HEADRACE_CURL(slist_free_all);
  HEADRACE_CURL(easy_escape);
  HEADRACE_CURL(easy_unescape);
  HEADRACE_CURL(url);
  HEADRACE_CURL(url_set);
  HEADRACE_CURL(url_get);
  HEADRACE_CURL(url_cleanup);
  HEADRACE_CURL(free);
};

inline const Curl& curl() {
  static const Curl library;
  return library;
}

}  // namespace headrace::remote
