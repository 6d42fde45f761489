#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>

namespace headrace {

// A JSON string, quotes included, in which bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

// As json_string(), but returns nothing if the text is not UTF-8.
std::optional<std::string> exact_json_string(std::string_view text);

// Appends JSON to a string as it goes. It is for output that is too large to build as an nlohmann::json tree,
// or whose layout and spelling of numbers are fixed.
class JsonWriter {
 public:
  // Readable has a space after each comma and colon, and indents members that are on lines of their own.
  enum class Style { Compact, Readable };
  enum class Layout { OneLine, LinePerMember };
  struct Raw {
    std::string_view json;
  };
  struct Fixed {
    double number;
    int decimals;
  };

  explicit JsonWriter(Style style = Style::Compact) : style_(style) {}

  // Writes an integer, a boolean, a string, a Raw or a Fixed. A range becomes an array, and a function is
  // called to write one value itself.
  template <typename T>
  void value(const T& item) {
    if constexpr (std::invocable<T>) {
      item();
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      string(item);
    } else if constexpr (std::ranges::range<T>) {
      list(item, [this](const auto& each) { this->value(each); });
    } else if constexpr (std::same_as<T, bool>) {
      value(Raw{item ? "true" : "false"});
    } else {
      std::array<char, 24> digits;
      value(Raw{{digits.data(), std::to_chars(digits.begin(), digits.end(), item, 10).ptr}});
    }
  }
  void value(Raw raw) {
    separate();
    text += raw.json;
  }
  void value(Fixed fixed);

  // Adds to the object that is open. The arguments are a name and a value, in turn.
  template <typename T, typename... Rest>
  void members(std::string_view name, const T& item, const Rest&... rest) {
    key(name);
    value(item);
    if constexpr (sizeof...(rest) > 0) members(rest...);
  }

  // `write` adds the members or values.
  void object(const std::invocable auto& write, Layout layout = Layout::OneLine) {
    nest("{}", write, layout);
  }
  void array(const std::invocable auto& write, Layout layout = Layout::OneLine) { nest("[]", write, layout); }

  void object_of(const auto&... names_and_values) {
    object([&] { members(names_and_values...); });
  }
  // The same object as a member's value. It refers to its arguments, so use it within the same statement.
  auto nested(const auto&... names_and_values) {
    return [&, this] { object_of(names_and_values...); };
  }
  void array_of(const auto&... items) {
    array([&] { (value(items), ...); });
  }
  // An array in which `write` makes a value of each item.
  void list(const auto& items, const auto& write, Layout layout = Layout::OneLine) {
    const auto write_all = [&] {
      for (const auto& item : items) write(item);
    };
    array(write_all, layout);
  }

  // Ends a document, after which another may follow.
  void end_line();

  std::string text;  // the caller may take what has been written at any time

 private:
  enum class Next { First, Later, AfterKey };

  void nest(std::string_view brackets, const auto& write, Layout layout) {
    separate();
    text += brackets[0];
    const Layout outer = std::exchange(layout_, layout);
    ++depth_;
    next_ = Next::First;
    write();
    --depth_;
    if (layout == Layout::LinePerMember) break_line();
    text += brackets[1];
    layout_ = outer;
    next_ = Next::Later;
  }
  // Writes what goes before a value or a key. It is inline because printing an image calls it for every
  // pixel.
  [[gnu::always_inline]] void separate() {
    const Next next = std::exchange(next_, Next::Later);
    if (next == Next::AfterKey) return;
    const bool on_lines = layout_ == Layout::LinePerMember;
    if (next == Next::Later) text.append(", ", style_ == Style::Readable && !on_lines ? 2 : 1);
    if (on_lines) break_line();
  }
  void string(std::string_view content);
  void key(std::string_view name);
  void break_line();

  Style style_;
  Layout layout_ = Layout::OneLine;
  size_t depth_ = 0;
  Next next_ = Next::First;
};

}  // namespace headrace
