#pragma once

#include <unordered_map>

#include "function/tokens/part.h"

namespace headrace::fn::tokens {

// Turns one word into ids. It keeps views of the file's JSON.
class Model {
 public:
  // Throws Error for a kind that is not built in.
  static std::unique_ptr<Model> of(const Part& file, bool is_byte_level);
  virtual ~Model() = default;

  // Writes no more ids than the word has bytes, and returns their end.
  virtual int32_t* encode(std::string_view word, int32_t* out) const = 0;
  // -1 if there is none.
  int32_t id_of(std::string_view token) const;
  const std::unordered_map<std::string_view, int32_t>& ids() const { return ids_; }
  // The bytes that a token of the vocabulary stands for, with a space where a word begins.
  virtual std::string text_of(std::string_view token) const = 0;
  size_t size() const { return ids_.size(); }

 protected:
  explicit Model(const Part& part);

  int32_t required_id(std::string_view token) const;

 private:
  std::unordered_map<std::string_view, int32_t> ids_;
};

}  // namespace headrace::fn::tokens
