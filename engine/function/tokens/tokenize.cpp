#include "function/tokens/tokenize.h"

#include <xxhash.h>

#include "core/work.h"
#include "function/tokens/added_tokens.h"
#include "function/tokens/normalizer.h"
#include "function/tokens/word_cache.h"
#include "function/tokens/word_splitter.h"
#include "io/file.h"

namespace headrace::fn {
namespace tokens {

class Tokenizer {
 public:
  explicit Tokenizer(std::string_view json) : file_(parser_.parse(json.data(), json.size()), "file") {
    if (file_.has("added_tokens")) {
      for (const simdjson::dom::element token : file_.json["added_tokens"].get_array())
        add({token, "added token"});
    }
    for (const Part& part : file_.steps("post_processor", "processors")) read_special_tokens(part);
    // The parsed file takes about twice its size, and the tables about 100 bytes a token.
    charge_.set(2 * json.size() + 100 * model_->size() + WordCache::kBytes);
  }

  void encode(std::string_view text, bool adds_special_tokens, std::vector<int32_t>& ids) const {
    if (!simdjson::validate_utf8(text)) fail("the text is not UTF-8, so it has no tokens.");
    if (adds_special_tokens) ids.insert(ids.end(), before_.begin(), before_.end());
    raw_tokens_.split(text, [&](std::string_view raw, int32_t raw_id) {
      std::string storage;
      normalized_tokens_.split(normalizer_.apply(raw, storage), [&](std::string_view plain, int32_t id) {
        if (!plain.empty()) encode_words(plain, ids);
        if (id >= 0) ids.push_back(id);
      });
      if (raw_id >= 0) ids.push_back(raw_id);
    });
    if (adds_special_tokens) ids.insert(ids.end(), after_.begin(), after_.end());
  }

  std::optional<std::string> text_of(int64_t id) const {
    if (const auto added = added_texts_.find(id); added != added_texts_.end())
      return std::string(added->second);
    std::call_once(is_reversed_, [this] {
      for (const auto& [token, its_id] : model_->ids()) tokens_[its_id] = token;
    });
    const auto token = tokens_.find(id);
    return token == tokens_.end() ? std::nullopt : std::optional(model_->text_of(token->second));
  }

 private:
  void encode_words(std::string_view text, std::vector<int32_t>& ids) const {
    thread_local std::vector<std::string_view> words;
    std::string storage;
    splitter_.split(text, words, storage);
    const size_t first = ids.size();
    ids.resize(first + text.size() + storage.size() + WordCache::kMostIds);
    ids.resize(cache_.encode(*model_, words, storage.empty() ? text.end() : nullptr, &ids[first]) -
               ids.data());
  }

  void add(const Part& token) {
    if (token.flag("single_word")) token.refuse("single_word");
    const std::string_view content = token.text("content");
    const int32_t known = model_->id_of(content);
    const int32_t id = known >= 0 ? known : id_in(token.json["id"]);
    added_texts_[id] = content;
    const bool is_normalized = token.flag("normalized");
    std::string storage;
    (is_normalized ? normalized_tokens_ : raw_tokens_)
        .add({std::string(is_normalized ? normalizer_.apply(content, storage) : content), id,
              token.flag("lstrip"), token.flag("rstrip")});
  }

  void read_special_tokens(const Part& part) {
    if (part.type() == "ByteLevel") return;  // it changes only offsets
    if (!before_.empty() || !after_.empty()) part.refuse("another before it");
    if (part.type() == "BertProcessing" || part.type() == "RobertaProcessing") {
      before_ = {id_in(part.json["cls"].at(1))};
      after_ = {id_in(part.json["sep"].at(1))};
      return;
    }
    if (part.type() != "TemplateProcessing") part.refuse();
    int texts = 0;
    for (const simdjson::dom::element piece : part.json["single"].get_array()) {
      if (!Part(piece, "").has("SpecialToken")) {
        ++texts;
        continue;
      }
      const std::string_view name = piece["SpecialToken"]["id"];
      for (const simdjson::dom::element id : part.json["special_tokens"][name]["ids"].get_array())
        (texts == 0 ? before_ : after_).push_back(id_in(id));
    }
    if (texts != 1) part.refuse("that template");
  }

  simdjson::dom::parser parser_;
  Part file_;
  Normalizer normalizer_{file_};
  WordSplitter splitter_{file_};
  std::unique_ptr<Model> model_ = Model::of(file_, splitter_.is_byte_level());
  AddedTokens raw_tokens_;
  AddedTokens normalized_tokens_;
  std::vector<int32_t> before_;
  std::vector<int32_t> after_;
  std::unordered_map<int64_t, std::string_view> added_texts_;
  mutable std::once_flag is_reversed_;
  mutable std::unordered_map<int64_t, std::string_view> tokens_;
  WordCache cache_;
  MemoryCharge charge_;
};

}  // namespace tokens

Tokenize::Tokenize(const std::string& path, bool adds_special_tokens)
    : ElementOperation({.heavy = true, .ragged = true}), adds_special_tokens_(adds_special_tokens) {
  constexpr int64_t kMostFileBytes = 256 << 20;
  const Bytes json = read_file_up_to(path, kMostFileBytes);
  digest_ = XXH3_64bits(json.view().data(), json.view().size());
  // Calls share one, since a function may make many, and is traced again as its loops settle.
  static std::mutex mutex;
  static std::map<uint64_t, std::weak_ptr<const tokens::Tokenizer>> in_use;
  const std::lock_guard lock(mutex);
  tokenizer_ = in_use[digest_].lock();
  if (tokenizer_) return;
  try {
    in_use[digest_] = tokenizer_ = std::make_shared<tokens::Tokenizer>(json.view());
  } catch (const simdjson::simdjson_error&) {
    fail("tokenize: {} is damaged, or is not the tokenizer.json that save_pretrained() writes.", path);
  } catch (const Error& error) {
    fail("tokenize: {}: {}.", path, error.what());
  }
}

std::optional<std::string> Tokenize::text_of(int64_t id) const { return tokenizer_->text_of(id); }

Column Tokenize::encode(const Tensor& texts) const {
  const Tensor offsets = Tensor::empty(DType::Int64, {texts.count() + 1});
  int64_t* end = offsets.values<int64_t>().data();
  *end = 0;
  std::vector<int32_t> ids;
  for (const BytesView& text : texts.values<BytesView>()) {
    throw_if_cancelled();
    tokenizer_->encode(text.view(), adds_special_tokens_, ids);
    *++end = std::ssize(ids);
  }
  const Tensor values = Tensor::empty(DType::Int32, {*end});
  std::ranges::copy(ids, values.values<int32_t>().begin());
  return {values, offsets};
}

}  // namespace headrace::fn
