#include "formats/annotations/json_lists.h"

#include <cstring>
#include <string>

#include "core/error.h"
#include "core/text.h"
#include "core/work.h"

namespace headrace {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 20;
constexpr size_t kPadding = 64;

class Scanner {
 public:
  explicit Scanner(Reader& file) : file_(file) {}

  void run(const JsonItemVisitor& visit) {
    if (next_of("{[") != '{') fail("it is not a JSON object.");
    std::string key;
    for (int depth = 1; depth > 0;) {
      if (depth <= 2) kept_ = place_;
      const char mark = next_of("\"{}[]");
      if (mark == '\0') fail("it ends before its JSON does. It may be only partly downloaded.");
      if (depth <= 2) kept_ = place_ - 1;
      if (mark == '"') {
        for (char end = 0; (end = next_of("\"\\")) == '\\';) place_ += place_ < size_ || read_more() ? 1 : 0;
        if (depth == 1) key = kept().substr(1, kept().size() - 2);
      } else if (mark == '{' || mark == '[') {
        ++depth;
      } else if (--depth == 2 && mark == '}') {
        visit(key, kept(), offset_ + static_cast<int64_t>(kept_));
      }
    }
    file_.discard(INT64_MAX);  // which verifies a compressed file
  }

 private:
  std::string_view kept() const { return std::string_view(text_).substr(kept_, place_ - kept_); }

  // Moves past the next of these characters and returns it, or 0 at the end.
  char next_of(const char* marks) {
    do {
      place_ += std::strcspn(text_.c_str() + place_, marks);
      if (place_ < size_ && text_[place_] == '\0')
        fail("it is not UTF-8 text: byte {} is zero.", format_count(offset_ + static_cast<int64_t>(place_)));
      if (place_ < size_) return text_[place_++];
    } while (read_more());
    return '\0';
  }

  bool read_more() {
    throw_if_cancelled();
    if (size_ - kept_ > kMaxJsonItemBytes)
      fail("one of its values is larger than the limit of {}.", format_bytes(kMaxJsonItemBytes));
    text_.erase(0, kept_);
    offset_ += static_cast<int64_t>(kept_);
    size_ = place_ -= std::exchange(kept_, 0);
    text_.resize(size_ + kBlockBytes + kPadding);
    const size_t got = file_.read(std::as_writable_bytes(std::span(text_).subspan(size_, kBlockBytes)));
    text_[size_ += got] = '\0';
    return got > 0;
  }

  Reader& file_;
  std::string text_;
  int64_t offset_ = 0;  // of the text in the file
  size_t size_ = 0;
  size_t kept_ = 0;  // where the key or item that is being read starts
  size_t place_ = 0;
};

}  // namespace

void for_each_listed_object(Reader& file, const JsonItemVisitor& visit) { Scanner(file).run(visit); }

}  // namespace headrace
