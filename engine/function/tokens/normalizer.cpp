#include "function/tokens/normalizer.h"

#include <algorithm>
#include <map>

#include "core/characters.h"

namespace headrace::fn::tokens {
namespace {

template <void (*kAppend)(int32_t, std::string&)>
void by_character(std::string_view text, std::string& out) {
  for (const char* at = text.begin(); at != text.end();) kAppend(next_character(at), out);
}

void clean(int32_t character, std::string& out) {
  if (character >= ' ' && character < 0x7F) return out.push_back(static_cast<char>(character));
  const bool is_break = character == '\t' || character == '\n' || character == '\r';
  if (!is_break && (character == 0xFFFD || is_among(character, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CO)))
    return;
  append_character(out, is_white_space(character) ? ' ' : character);
}

void set_ideograph_apart(int32_t character, std::string& out) {
  constexpr std::pair<int32_t, int32_t> kBlocks[] = {
      {0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},  {0x20000, 0x2A6DF},
      {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F}};
  const auto holds = [&](const auto& block) { return character >= block.first && character <= block.second; };
  const bool is_ideograph = character >= kBlocks[0].first && std::ranges::any_of(kBlocks, holds);
  if (is_ideograph) out += ' ';
  append_character(out, character);
  if (is_ideograph) out += ' ';
}

template <utf8proc_category_t kLast>
void drop_mark(int32_t character, std::string& out) {
  if (character < 0x80 || !is_among(character, UTF8PROC_CATEGORY_MN, kLast)) append_character(out, character);
}

void lower(int32_t character, std::string& out) { append_lower_case(out, character); }

// No ASCII character changes, or joins the one before it, so only the stretches between them are passed on.
template <int kOptions>
void in_form(std::string_view text, std::string& out) {
  for (const char* at = text.begin(); at != text.end();) {
    const char* first = std::find_if_not(at, text.end(), is_ascii);
    const char* end = std::find_if(first, text.end(), is_ascii);
    if (first != at && first != end && first[-1] != '\0') --first;
    out.append(at, first);
    at = end;
    if (first == end) break;
    uint8_t* made = nullptr;
    const auto size = utf8proc_map(reinterpret_cast<const uint8_t*>(first), end - first, &made,
                                   static_cast<utf8proc_option_t>(kOptions | UTF8PROC_STABLE));
    const std::unique_ptr<uint8_t, void (*)(void*)> owned(made, std::free);
    if (size < 0) fail("cannot normalise the text: {}.", utf8proc_errmsg(size));
    out.append(made, made + size);
  }
}

}  // namespace

Normalizer::Normalizer(const Part& file) {
  static const std::map<std::string_view, Step> kPlain{
      {"NFC", {in_form<UTF8PROC_COMPOSE>}},
      {"NFD", {in_form<UTF8PROC_DECOMPOSE>}},
      {"NFKC", {in_form<UTF8PROC_COMPOSE | UTF8PROC_COMPAT>}},
      {"NFKD", {in_form<UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT>}},
      {"StripAccents", {by_character<drop_mark<UTF8PROC_CATEGORY_ME>>}},
      {"Lowercase", {by_character<lower>, true}}};
  for (const Part& part : file.steps("normalizer", "normalizers")) {
    if (const auto plain = kPlain.find(part.type()); plain != kPlain.end()) {
      steps_.push_back(plain->second);
    } else if (part.type() == "BertNormalizer") {
      add_berts(part);
    } else {
      part.refuse();
    }
  }
}

void Normalizer::add_berts(const Part& part) {
  const bool lowers = part.flag("lowercase");
  if (part.flag("clean_text")) steps_.push_back({by_character<clean>, true});
  if (part.flag("handle_chinese_chars")) steps_.push_back({by_character<set_ideograph_apart>});
  if (part.flag("strip_accents", lowers)) {
    steps_.push_back({in_form<UTF8PROC_DECOMPOSE>});
    steps_.push_back({by_character<drop_mark<UTF8PROC_CATEGORY_MN>>});
  }
  if (lowers) steps_.push_back({by_character<lower>, true});
}

std::string_view Normalizer::apply(std::string_view text, std::string& storage) const {
  if (steps_.empty()) return text;
  const bool all_ascii = std::ranges::all_of(text, is_ascii);
  std::string next;
  for (const Step& step : steps_) {
    if (all_ascii && !step.changes_ascii) continue;
    next.clear();
    next.reserve(text.size());
    step.append(text, next);
    storage.swap(next);
    text = storage;
  }
  return text;
}

}  // namespace headrace::fn::tokens
