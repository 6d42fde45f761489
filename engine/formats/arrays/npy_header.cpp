#include "formats/arrays/npy_header.h"

#include <array>
#include <charconv>

#include "core/characters.h"
#include "core/count.h"
#include "core/error.h"
#include "core/text.h"

namespace headrace {
namespace {

constexpr uint32_t kMaxHeaderBytes = 1 << 20;
constexpr int kMaxDepth = 16;
constexpr size_t kMaxNameBytes = 4096;

// A Python literal. A dict's items are its keys and values, alternating.
struct Literal {
  enum class Kind { Text, Word, Sequence, Dict };

  Kind kind = Kind::Word;
  std::string text;
  std::vector<Literal> items;
};

// The header is a Python dict, such as {'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }.
class HeaderParser {
 public:
  HeaderParser(std::string_view text, const std::string& name) : rest_(text), name_(name) {}

  NpyHeader parse(const std::string& field, const std::string& member_prefix) {
    const Literal dict = literal(0);
    NpyHeader header{.layout = {.name = name_}};
    ArrayLayout& array = header.layout;
    const Literal& type = entry(dict, "descr");
    if (type.kind == Literal::Kind::Text) {
      array.fields.push_back({field, stored_type(type.text)});
      array.item_bytes = array.fields.front().stored.bytes;
    } else {
      add_members(type, member_prefix, array);
    }
    if (array.fields.empty()) fail("{} holds records with no fields.", name_);

    const std::string& order = entry(dict, "fortran_order").text;
    if (order != "True" && order != "False") fail_as_damaged();
    header.fortran_order = order == "True";

    const Shape shape = shape_of(entry(dict, "shape"));
    if (shape.rank() == 0) fail("{} holds a single value, and so has no rows.", name_);
    array.rows = shape[0];
    array.row_shape = shape.without_leading();
    array.check_limits();
    array.stride = array.row_bytes();
    return header;
  }

 private:
  [[noreturn]] void fail_as_damaged() const {
    fail("{} is damaged: its header is not as NumPy writes it.", name_);
  }

  bool accept(char mark) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  Literal literal(int depth) {
    if (depth > kMaxDepth) fail_as_damaged();
    if (accept('{')) return items_up_to('}', Literal::Kind::Dict, depth);
    if (accept('[')) return items_up_to(']', Literal::Kind::Sequence, depth);
    if (accept('(')) return items_up_to(')', Literal::Kind::Sequence, depth);
    if (rest_.starts_with("u'")) rest_.remove_prefix(1);  // Python 2
    if (accept('\'')) return text_up_to('\'');
    if (accept('"')) return text_up_to('"');
    const std::string_view word = rest_.substr(0, rest_.find_first_of(",:)]} "));
    if (word.empty()) fail_as_damaged();
    rest_.remove_prefix(word.size());
    return {Literal::Kind::Word, std::string(word)};
  }

  Literal items_up_to(char closer, Literal::Kind kind, int depth) {
    Literal whole{kind};
    for (bool may_follow = true; !accept(closer); may_follow = accept(',')) {
      if (!may_follow) fail_as_damaged();
      whole.items.push_back(literal(depth + 1));
      if (kind != Literal::Kind::Dict) continue;
      if (!accept(':')) fail_as_damaged();
      whole.items.push_back(literal(depth + 1));
    }
    return whole;
  }

  Literal text_up_to(char quote) {
    Literal text{Literal::Kind::Text};
    for (; !rest_.starts_with(quote); rest_.remove_prefix(1)) {
      if (rest_.size() < 2) fail_as_damaged();
      // Other escapes are left as written, which can only affect a field's name.
      if (rest_[0] == '\\' && (rest_[1] == quote || rest_[1] == '\\')) rest_.remove_prefix(1);
      text.text += rest_.front();
    }
    rest_.remove_prefix(1);
    return text;
  }

  const Literal& entry(const Literal& dict, std::string_view key) const {
    for (size_t index = 0; dict.kind == Literal::Kind::Dict && index < dict.items.size(); index += 2) {
      if (dict.items[index].text == key) return dict.items[index + 1];
    }
    fail_as_damaged();
  }

  int64_t size_of_text(std::string_view text) const {
    if (text.ends_with('L')) text.remove_suffix(1);  // Python 2
    int64_t size = -1;
    if (std::from_chars(text.begin(), text.end(), size).ptr != text.end() || size < 0) fail_as_damaged();
    return size;
  }

  Shape shape_of(const Literal& sizes) const {
    if (sizes.kind != Literal::Kind::Sequence) fail_as_damaged();
    if (sizes.items.size() > kMaxElementRank + 1)
      fail("{} has {} axes: the limit is {}.", name_, sizes.items.size(), kMaxElementRank + 1);
    Shape shape;
    for (const Literal& size : sizes.items) shape.push_back(size_of_text(size.text));
    return shape;
  }

  // As in <f4: the byte order, the kind and the size.
  StoredType stored_type(std::string_view code) const {
    if (code.size() < 2 || std::string_view("<>|=").find(code[0]) == std::string_view::npos)
      fail_as_damaged();
    const bool big_endian = code[0] == '>';
    const char kind = code[1];
    if (kind == 'O') {
      fail(
          "{} holds pickled Python objects, which could run code and are never loaded. Save arrays of "
          "numbers or "
          "text instead, padded to one length.",
          name_);
    }
    const int64_t size = size_of_text(code.substr(2, code.find('[') - 2));
    if (kind == 'S') return {DType::Bytes, StoredType::Coding::PaddedBytes, size};
    if (kind == 'U')
      return {DType::Bytes, StoredType::Coding::PaddedUtf32, multiply_counts(size, 4), big_endian};
    const std::string family = kind == 'i' || kind == 'M' || kind == 'm' ? "int"
                               : kind == 'u'                             ? "uint"
                               : kind == 'f'                             ? "float"
                               : kind == 'c'                             ? "complex"
                                                                         : "void";
    const std::string type =
        kind == 'b' && size == 1 ? "bool" : family + std::to_string(multiply_counts(size, 8));
    if (auto stored = StoredType::named(type, big_endian)) {
      if (const size_t unit = code.find('[') + 1; unit > 0)
        stored->time_unit = code.substr(unit, code.find(']') - unit);
      return *stored;
    }
    fail("{} holds {} values ({}), which no tensor can. Save them as another type, such as float32.", name_,
         type, code.substr(0, 40));
  }

  // Each is (name, type) or (name, type, shape).
  void add_members(const Literal& members, const std::string& prefix, ArrayLayout& array) const {
    if (members.kind != Literal::Kind::Sequence) fail_as_damaged();
    for (const Literal& member : members.items) {
      const std::vector<Literal>& parts = member.items;
      if (parts.size() != 2 && parts.size() != 3) fail_as_damaged();
      const std::string& name =
          parts[0].items.empty() ? parts[0].text : parts[0].items.back().text;  // it may be (title, name)
      const Literal& type = parts[1];
      if (type.kind != Literal::Kind::Text) {
        if (parts.size() == 3)
          fail("{} has an array of records inside its field {}, which is not read.", name_, name);
        add_members(type, prefix + name + '_', array);
      } else if (name.empty() && type.text.starts_with("|V")) {
        array.item_bytes = add_counts(array.item_bytes, size_of_text(type.text.substr(2)));  // padding
      } else {
        if (prefix.size() + name.size() > kMaxNameBytes) fail_as_damaged();
        const ItemField& field =
            array.fields.emplace_back(ItemField{prefix + name, stored_type(type.text), array.item_bytes,
                                                parts.size() == 3 ? shape_of(parts[2]) : Shape()});
        array.item_bytes =
            add_counts(array.item_bytes, multiply_counts(field.shape.count(), field.stored.bytes));
      }
    }
  }

  std::string_view rest_;
  const std::string& name_;
};

}  // namespace

NpyHeader read_npy_header(Reader& reader, const std::string& name, const std::string& field,
                          const std::string& member_prefix) {
  const auto read = [&](void* out, size_t size) {
    if (reader.read({static_cast<std::byte*>(out), size}) < size)
      fail("{} is cut short: it ends in its header.", name);
  };
  std::array<uint8_t, 2> version{};
  read(version.data(), version.size());
  if (version[0] < 1 || version[0] > 3)
    fail("{} is in version {}.{} of NumPy's format, and only 1 to 3 are known.", name, version[0],
         version[1]);
  const size_t length_bytes = version[0] == 1 ? 2 : 4;
  uint32_t length = 0;
  read(&length, length_bytes);
  if (length > kMaxHeaderBytes)
    fail("{} has a header of {}: the limit is {}.", name, format_bytes(length),
         format_bytes(kMaxHeaderBytes));
  std::string text(length, '\0');
  read(text.data(), text.size());
  if (version[0] < 3) {
    for (const char latin1 : std::exchange(text, {})) append_character(text, static_cast<uint8_t>(latin1));
  }
  NpyHeader header = HeaderParser(text, name).parse(field, member_prefix);
  header.bytes = static_cast<int64_t>(kNpyMark.size() + version.size() + length_bytes + length);
  return header;
}

}  // namespace headrace
