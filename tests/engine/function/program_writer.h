#pragma once

#include <array>
#include <random>
#include <string>

namespace headrace::testing {

// Writes a random, well-typed function over integer scalars, a vector of four, a ragged vector and floats.
// Some of its elements fail, on a division, an index or an assert.
class ProgramWriter {
 public:
  // Makes an element for such a function from a number.
  static constexpr const char* kInput =
      "lambda i: {'a': i - 5, 'v': random_int(-9, 9, [4]), 'r': arange(i % 4), 'g': random_normal(0, 2, "
      "[4])}";

  explicit ProgramWriter(unsigned seed) : random_(seed) {}

  std::string program() {
    return "def f(a, v, r, g):\n  b = a * 3 - 7\n" + block(1, false) + "  return " + result() + "\n";
  }

 private:
  int below(int bound) { return static_cast<int>(random_() % bound); }

  // Expands the letters after $: a scalar, vector, ragged vector, floats, condition or small number.
  std::string fill(std::initializer_list<const char*> forms, int leaves, int depth) {
    const std::string_view form = forms.begin()[below(depth <= 0 ? leaves : static_cast<int>(forms.size()))];
    std::string text;
    for (size_t i = 0; i < form.size(); ++i)
      text += form[i] == '$' ? expression(form[++i], depth - 1) : std::string(1, form[i]);
    return text;
  }

  std::string expression(char kind, int depth) {
    switch (kind) {
      case 's':
        return fill({"a",
                     "b",
                     "v[1]",
                     "(a + $n)",
                     "($s + $s)",
                     "($s * $s)",
                     "($s - $s)",
                     "($s // 4)",
                     "($s % 8)",
                     "($s % -3)",
                     "($s * 1)",
                     "($s // $s)",
                     "$v[$s % 5]",
                     "sum($v)",
                     "sum($r)",
                     "argmax($g)",
                     "int64(len(r))",
                     "($s if $c else $s)",
                     "int64(uint8($s) * 3)",
                     "random_int(0, 9)",
                     "int64(sum($g))",
                     "($v @ $v)"},
                    4, depth);
      case 'v':
        return fill({"v", "arange(4)", "($v + $s)", "($v * $v)", "($v % 7)", "flip($v)",
                     "where($v > $s, $v, $s)", "($v if $c else $v)",
                     "map_fn(lambda e: e * $s if e > $s else e - 1, $v)", "stack([$s, $s, a, b])",
                     "gather($v, $v % 4)", "reshape(pad($r, [0, 4])[:4], [4])", "random_int(0, 9, [4])"},
                    2, depth);
      case 'r':
        return fill({"r", "($r * $s)", "$r[1:]", "v[v > $s]", "arange($s % 4)", "concatenate([$r[:3], $v])",
                     "($r if $c else $v)", "map_fn(lambda e: e + random_int(0, 9) + $s, $r)"},
                    1, depth);
      case 'g':
        return fill({"g", "($g * $g)", "($g + $v)", "($g / 4)", "tanh($g)", "(uint8(v) / 255 + $g)",
                     "(uint8(v) * $g - uint8($v))", "(uint8(v) - $g)", "exp(-abs($g))", "($g - mean($g))",
                     "($g if $c else $g)", "float32(float16($g) * 3)", "random_normal(0, 1, [4])",
                     "sum($g[:, None] * $g, 0)"},
                    1, depth);
      case 'c':
        return fill({"(a % 2 == 0)", "(b > $n)", "($s < $s)", "($c and $c)", "($c or $c)", "(not $c)",
                     "any($v > $s)", "(random_uniform() < 0.5)"},
                    2, depth);
      default:
        return std::to_string(below(5));
    }
  }

  std::string result() { return "{'a': a, 'b': b + " + expression('s', 1) + ", 'v': v, 'r': r, 'g': g}"; }

  std::string block(int level, bool in_loop) {
    const std::string indent(level * size_t{2}, ' ');
    const auto line = [&](const char* form) { return indent + fill({form}, 1, 3) + "\n"; };
    std::string text;
    for (int count = 1 + below(level == 1 ? 6 : 3); count > 0; --count) {
      const int kind = below(level < 4 ? 12 : 7);
      if (kind < 7) {
        text += line(std::array{"a = $s % 50", "b += $s % 9", "v = $v % 20", "r = $r % 9",
                                "g = clip($g, -9, 9)", "v[$s % 4] = $s % 20", "assert $s != 5"}[kind]);
      } else if (kind < 9) {
        text += line("if $c:");
        text += block(level + 1, in_loop);
        const int exit = below(in_loop ? 5 : 3);
        if (exit >= 2)
          text += indent + "  " +
                  (exit == 2   ? "return " + result()
                   : exit == 3 ? "break"
                               : "continue") +
                  "\n";
        if (kind == 8) text += indent + "else:\n" + block(level + 1, in_loop);
      } else {
        text +=
            line(std::array{"for k in range(2):", "for k in range($s % 4):", "for k in $r[:3]:"}[kind - 9]);
        text += indent + "  b += k\n" + block(level + 1, true);
      }
    }
    return text;
  }

  std::mt19937 random_;
};

}  // namespace headrace::testing
