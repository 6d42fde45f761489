// Whatever the text, the optimised function gives the unoptimised one's elements.
#include "function/function.h"

#include "core/data/digest.h"
#include "core/work.h"
#include "pipeline/running/dry_run.h"
#include "tests/fuzz/targets/target.h"

namespace headrace::fuzz {
namespace {

const Chunk& element() {
  static const Chunk made = [] {
    Chunk first;
    const CheckedPipeline pipeline = checked(
        " a: {type: values, fields: {n: [-3, 1], v: [[4, 0, -2, 9], [1]], s: [' Ab,c', ''], f: [[[0.5, -1], "
        "[2, 8]], [[0, 0], [0, 0]]]}}\n"
        " b: {type: map, input: a, fn: 'lambda **all: {**all, \"image\": uint8(reshape(arange(90), [5, 6, "
        "3]))}'}\n");
    const WorkScope uncharged({});
    show_first_elements(*pipeline.find("b")->setup, [&](const Chunk& chunk) {
      first = chunk;
      return true;
    });
    return first;
  }();
  return made;
}

std::string outcome(std::string_view source, bool optimize) {
  Function function(source, {.optimize = optimize});
  const Chunk result = function.program_for(element().signature)->run(element(), {.key = RandomKey(1)}).at(0);
  return result.failed() ? "an error" : digest(result, 0);
}

void feed(std::string_view source) {
  if (source.find("read_file") != std::string_view::npos) return;  // it could name any file
  const std::string plain = outcome(source, false);
  promise(outcome(source, true) == plain, "optimising changes no result");
}

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long ones are wrapped
Seeds seeds() {
  return {
      "lambda n, v, **rest: {'a': v[v > 0] // n % 5, 'b': -n ** 2 << 1, **rest}",
      "def f(v, n):\n  t = 0\n  for x in v:\n    if x < 0 or not x:\n      continue\n    elif x > 5:\n      "
      "break\n"
      "    t += x\n  while t > n:\n    t -= 2\n  assert t < 9, f'{t:03d}'\n  v[1:] = t\n  return v",
      "def g(r, k=2.0):\n  '''doc'''\n  return exp(r - max(r)) / k\ndef f(f):\n  h, w = f.shape\n"
      "  return map_fn(lambda r: g(r, k=h) @ f.T, f)[::-1, None, ...]",
      "lambda f, v: {'a': concatenate([pad(f, [[1, 0], [0, 0]]), eye(2)], axis=0), 'b': one_hot(v % 3, 3), "
      "'c': [float16(x) for x in [1, 2] if x], 'd': where(isnan(f), 0, clip(f, 0, 1)), 'e': roll(v, 1, 0)}",
      "lambda s: {'a': split(lower(strip(s)), ','), 'b': lookup(s, ['x'], 0), 'c': utf8_bytes(s[1:]), "
      "'d': to_number('1'), 'j': from_json('{\"a\": [1]}', 'a[0]'), 'e': hash_bucket(replace(s, 'b', 'c'), "
      "7)}",
      "lambda image: "
      "random_erasing(normalize(color_jitter(rand_augment(random_flip(random_resized_crop(image, 4))), "
      "0.4), [1, 2, 3], 5))",
      "lambda image, f: random_crop({'image': resize(center_crop(image, 5), 6, method='bicubic'), "
      "'boxes': reshape(f, [1, 4])}, 4, padding=1)",
      "def f(image, f):\n  a, b = cutmix(float32(stack([image, image])), f)\n  a, b = mixup(a, b)\n"
      "  return {'a': sum(a, axis=1) * random_beta(1, 2) + random_int(0, 9, [3]), 'b': argmax(b)}",
      "lambda s, v: {'a': re.sub(r'(b),?', r'\\1x', s), 'b': re.findall(r'\\w+', upper(s)), 'c': "
      "os.path.splitext(s)[0], "
      "'d': int(json.loads('{\"k\": [1, {\"m\": 2}]}')['k'][0]), 't': parse_time('2020-02-29 1', '%Y-%m-%d "
      "%H'), "
      "'e': np.cumsum(np.unique(v)), 'f': np.percentile(v, 30), 'g': np.searchsorted(np.sort(v), 1)}",
      "lambda image: letterbox(gaussian_blur(random_perspective(random_affine(rotate(image, 30, "
      "expand=True), 9, shear=5)), 3), 7)",
      "lambda n: mel_spectrogram(sin(arange(99) * 0.5), 8000, 16, 8, 4)"};
}
// NOLINTEND(bugprone-suspicious-missing-comma)

}  // namespace

Target function_target() { return {"function", feed, seeds}; }

}  // namespace headrace::fuzz
