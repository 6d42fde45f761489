"""The built-ins of map and filter. Written by generate.py."""

from typing import Any

def bool(x: Any) -> Any:
    """True where `x` is not zero.
    """

def uint8(x: Any) -> Any:
    """Integers wrap. Floats are truncated and saturate, and NaN gives 0.
    """

def int8(x: Any) -> Any:
    """Integers wrap. Floats are truncated and saturate, and NaN gives 0.
    """

def int16(x: Any) -> Any:
    """Integers wrap. Floats are truncated and saturate, and NaN gives 0.
    """

def uint16(x: Any) -> Any:
    """Integers wrap. Floats are truncated and saturate, and NaN gives 0.
    """

def int32(x: Any) -> Any:
    """Integers wrap. Floats are truncated and saturate, and NaN gives 0.
    """

def int64(x: Any) -> Any:
    """Integers wrap. Floats are truncated and saturate, and NaN gives 0.
    """

def float16(x: Any) -> Any:
    """Rounds to the nearest value.
    """

def bfloat16(x: Any) -> Any:
    """Rounds to the nearest value.
    """

def float32(x: Any) -> Any:
    """Rounds to the nearest value.
    """

def float64(x: Any) -> Any:
    """Rounds to the nearest value.
    """

def bytes(x: Any) -> Any:
    """A scalar as the text that `print` shows.
    """

def astype(x: Any, dtype: Any) -> Any:
    """Casts to a type given as a value, as in `x.astype(y.dtype)`.
    """

def abs(x: Any) -> Any:
    """The absolute value.
    """

def minimum(a: Any, b: Any) -> Any:
    """The smaller of each pair; NaN if either is.
    """

def maximum(a: Any, b: Any) -> Any:
    """The larger of each pair; NaN if either is.
    """

def where(condition: Any, a: Any, b: Any) -> Any:
    """`a` where the condition holds, else `b`. Both are computed in full.
    """

def sqrt(x: Any) -> Any:
    """The square root. Here and down to `sigmoid`, integers give float32.
    """

def exp(x: Any) -> Any:
    """e to the power `x`.
    """

def log(x: Any) -> Any:
    """The natural logarithm.
    """

def log2(x: Any) -> Any:
    """The logarithm to base 2.
    """

def log10(x: Any) -> Any:
    """The logarithm to base 10.
    """

def log1p(x: Any) -> Any:
    """`log(1 + x)`, accurate for small `x`.
    """

def sin(x: Any) -> Any:
    """The sine of radians.
    """

def cos(x: Any) -> Any:
    """The cosine of radians.
    """

def tan(x: Any) -> Any:
    """The tangent of radians.
    """

def arctan(x: Any) -> Any:
    """The angle in radians whose tangent is `x`.
    """

def tanh(x: Any) -> Any:
    """The hyperbolic tangent.
    """

def sigmoid(x: Any) -> Any:
    """`1 / (1 + exp(-x))`.
    """

def floor(x: Any) -> Any:
    """Rounds down, keeping the type.
    """

def ceil(x: Any) -> Any:
    """Rounds up, keeping the type.
    """

def clip(x: Any, min: Any = ..., max: Any = ...) -> Any:
    """Limits `x` to the bounds that are given.
    """

def round(x: Any, decimals: Any = ...) -> Any:
    """Rounds to the nearest, halves to even. One number with no `decimals` becomes an integer, as in Python, and
    NaN then fails. Anything else keeps its type.
    """

def sign(x: Any) -> Any:
    """-1, 0 or 1, in the type of `x`.
    """

def arctan2(y: Any, x: Any) -> Any:
    """The angle of the point `(x, y)`, from `-pi` to `pi`.
    """

def nan_to_num(x: Any, copy: Any = ..., nan: Any = ..., posinf: Any = ..., neginf: Any = ...) -> Any:
    """Replaces NaN, and each infinity with the largest finite value unless another is given.
    """

def isnan(x: Any) -> Any:
    """True where `x` is NaN.
    """

def relu(x: Any) -> Any:
    """`maximum(x, 0)`.
    """

def sum(x: Any, axis: Any = ..., keepdims: Any = ...) -> Any:
    """The total, over one axis, a list of them, or all. Integers and bools give int64.
    """

def min(x: Any, axis: Any = ..., keepdims: Any = ...) -> Any:
    """The smallest value; an error if there is none. For scalars, `min(a, b)` is Python's.
    """

def max(x: Any, axis: Any = ..., keepdims: Any = ...) -> Any:
    """The largest value; an error if there is none. For scalars, `max(a, b)` is Python's.
    """

def argmin(x: Any, axis: Any = ..., keepdims: Any = ...) -> Any:
    """The position of the first smallest value.
    """

def argmax(x: Any, axis: Any = ..., keepdims: Any = ...) -> Any:
    """The position of the first largest value.
    """

def mean(x: Any, axis: Any = ..., keepdims: Any = ...) -> Any:
    """The average. Integers give float32.
    """

def var(x: Any, axis: Any = ..., keepdims: Any = ..., ddof: Any = ...) -> Any:
    """The variance: of the population, or with `ddof=1` of a sample. Integers give float32.
    """

def std(x: Any, axis: Any = ..., keepdims: Any = ..., ddof: Any = ...) -> Any:
    """The square root of `var`.
    """

def median(x: Any, axis: Any = ..., keepdims: Any = ...) -> Any:
    """The middle value, or the mean of the middle two. Integers give float32.
    """

def percentile(x: Any, q: Any, axis: Any = ..., keepdims: Any = ...) -> Any:
    """The value below which `q` per cent lie, interpolated. A list of `q` adds a first axis.
    """

def prod(x: Any, axis: Any = ..., keepdims: Any = ...) -> Any:
    """The product. Integers and bools give int64.
    """

def any(x: Any, axis: Any = ..., keepdims: Any = ...) -> Any:
    """Whether some value is not zero.
    """

def all(x: Any, axis: Any = ..., keepdims: Any = ...) -> Any:
    """Whether no value is zero.
    """

def reshape(x: Any, shape: Any) -> Any:
    """The same values in another shape. One size may be -1. Literal sizes also settle a `?`.
    """

def transpose(x: Any, axes: Any = ...) -> Any:
    """Reorders the axes; by default, reverses them.
    """

def flip(x: Any, axis: Any = ...) -> Any:
    """Reverses the values along one axis, a list of them, or all.
    """

def stack(tensors: Any, axis: Any = ...) -> Any:
    """Joins tensors of one shape along a new axis.
    """

def concatenate(tensors: Any, axis: Any = ...) -> Any:
    """Joins tensors along an axis that they have.
    """

def gather(x: Any, indices: Any, axis: Any = ...) -> Any:
    """The entries of `x` at these positions along an axis. One out of range is an error.
    """

def full(shape: Any, value: Any, dtype: Any = ...) -> Any:
    """A tensor of one value.
    """

def arange(start: Any, stop: Any = ..., step: Any = ..., dtype: Any = ...) -> Any:
    """Counts from `start` to below `stop`; `arange(n)` counts from 0.
    """

def map_fn(f: Any, x: Any) -> Any:
    """Applies `f` to each row of `x` and stacks the results. Many rows run at once, in tiles. `f` may return a
    tuple or dict.
    """

def roll(x: Any, shift: Any, axis: Any = ...) -> Any:
    """Moves the values `shift` places along one axis, or through them all. Those that pass the end come back at
    the start.
    """

def pad(x: Any, widths: Any, mode: Any = ..., constant_values: Any = ...) -> Any:
    """`widths` is a number, a `[before, after]` pair, or a pair for each axis. The other modes are `edge`,
    `reflect`, `symmetric` and `wrap`.
    """

def one_hot(x: Any, n: Any, dtype: Any = ...) -> Any:
    """Adds a last axis of size `n`, with 1 at each value of `x`. A class out of range is an error.
    """

def zeros(shape: Any, dtype: Any = ...) -> Any:
    """A tensor of zeros.
    """

def ones(shape: Any, dtype: Any = ...) -> Any:
    """A tensor of ones.
    """

def eye(n: Any, m: Any = ..., dtype: Any = ...) -> Any:
    """The identity matrix, with `m` columns if that is given.
    """

def zeros_like(x: Any, dtype: Any = ...) -> Any:
    """Zeros, with the shape and type of `x`.
    """

def ones_like(x: Any, dtype: Any = ...) -> Any:
    """Ones, with the shape and type of `x`.
    """

def full_like(x: Any, fill_value: Any, dtype: Any = ...) -> Any:
    """One value, with the shape and type of `x`.
    """

def linspace(start: Any, stop: Any, num: Any = ..., endpoint: Any = ..., dtype: Any = ...) -> Any:
    """`num` evenly spaced numbers.
    """

def array(x: Any, dtype: Any = ...) -> Any:
    """A list, a range or a tensor as a tensor. Text is read as numbers if `dtype` asks for them.
    """

def copy(x: Any) -> Any:
    """`x` itself, since changing one variable never changes another.
    """

def frombuffer(data: Any, dtype: Any = ..., count: Any = ..., offset: Any = ...) -> Any:
    """The bytes of one value as a vector of little-endian numbers.
    """

def squeeze(x: Any, axis: Any = ...) -> Any:
    """Removes these axes, which must have size 1, or else all whose size is known to be 1.
    """

def expand_dims(x: Any, axis: Any) -> Any:
    """Adds axes of size 1.
    """

def ravel(x: Any) -> Any:
    """All the values as a vector.
    """

def flatten(x: Any) -> Any:
    """The same as `ravel`.
    """

def tile(x: Any, reps: Any) -> Any:
    """Repeats the whole of `x`, so many times along each axis.
    """

def repeat(x: Any, repeats: Any, axis: Any = ...) -> Any:
    """Repeats each entry: all as often, or each by its own count.
    """

def tril(x: Any, k: Any = ...) -> Any:
    """Zeros above diagonal `k` of the last two axes.
    """

def triu(x: Any, k: Any = ...) -> Any:
    """Zeros below diagonal `k` of the last two axes.
    """

def searchsorted(a: Any, v: Any, side: Any = ...) -> Any:
    """Where each of `v` belongs in the sorted vector `a`: before its equals, or with `"right"` after them.
    """

def bincount(x: Any, weights: Any = ..., minlength: Any = ...) -> Any:
    """How often each integer from 0 up occurs in a vector, or its total weight. The length is `?`.
    """

def sort(x: Any, axis: Any = ..., kind: Any = ...) -> Any:
    """Numbers or texts in rising order, with NaN last.
    """

def argsort(x: Any, axis: Any = ..., kind: Any = ...) -> Any:
    """The positions that sort `x`. Equal values keep their order.
    """

def unique(x: Any, return_index: Any = ..., return_inverse: Any = ..., return_counts: Any = ...) -> Any:
    """The distinct values, in order. Each flag adds a result.
    """

def isin(x: Any, values: Any, invert: Any = ...) -> Any:
    """True where `x` is one of `values`.
    """

def nonzero(x: Any) -> Any:
    """The positions of the values that are not zero, as a tuple with a vector for each axis.
    """

def cumsum(x: Any, axis: Any = ..., dtype: Any = ...) -> Any:
    """Running totals. Integers and bools give int64.
    """

def cumprod(x: Any, axis: Any = ...) -> Any:
    """Running products.
    """

def diff(x: Any, n: Any = ..., axis: Any = ..., prepend: Any = ..., append: Any = ...) -> Any:
    """Each value less the one before it, `n` times over.
    """

def random_uniform(low: Any = ..., high: Any = ..., shape: Any = ...) -> Any:
    """float32 from `low` to below `high`. In this family the parameters may be tensors, and broadcast against
    `shape`.
    """

def random_normal(mean: Any = ..., std: Any = ..., shape: Any = ...) -> Any:
    """float32 from a normal distribution.
    """

def random_int(low: Any, high: Any, shape: Any = ...) -> Any:
    """int64 from `low` to below `high`.
    """

def random_beta(a: Any, b: Any, shape: Any = ...) -> Any:
    """float32 from a beta distribution, as mixup uses.
    """

def decode_image(data: Any, channels: Any = ..., orient: Any = ..., draft: Any = ..., dtype: Any = ...) -> Any:
    """Decodes a JPEG, PNG, WebP, BMP, TIFF, GIF or PNM file to `uint8[height, width, channels]`: grey, RGB or
    RGBA for 1, 3 or 4 channels, or with None all of the file's bands. `dtype` may be [uint16 or
    float32](images.md#more-bits-and-more-bands). `orient` applies the EXIF orientation. `draft` lets a JPEG
    that goes straight into `resize` or `random_resized_crop` be decoded at a smaller scale, which is faster
    and changes pixels slightly.
    """

def decode_mask(data: Any, dtype: Any = ..., orient: Any = ...) -> Any:
    """Decodes a label map to `[height, width]`: a palette's indices or grey levels, as they are stored. `dtype`
    may be uint16, for a PNG of 16 bits.
    """

def decode_video(data: Any, frames: Any = ..., stride: Any = ..., start: Any = ...) -> Any:
    """Decodes a [clip](video.md) to `uint8[frames, height, width, 3]`: every `stride`th frame from `start`,
    which may be `"random"`, or `"spread"` for frames spread over the whole video.
    """

def encode_jpeg(x: Any, quality: Any = ...) -> Any:
    """A uint8 image, grey or RGB, as a JPEG file. `quality` is from 1 to 100.
    """

def resize(x: Any, size: Any, method: Any = ...) -> Any:
    """Resizes to `[height, width]`, or so that the shorter side is `size`. `method` is bilinear or bicubic, both
    antialiased, or nearest. The type is kept. From here to `warp`, and in `random_affine`, `rotate`,
    `random_perspective` and `letterbox`, `x` may be a [dict of an image, its mask and its
    boxes](images.md#masks-and-boxes).
    """

def center_crop(x: Any, size: Any, mask_fill: Any = ...) -> Any:
    """The middle `[height, width]` of an image, or a square for one number. A smaller image is padded with
    zeros.
    """

def random_crop(x: Any, size: Any, padding: Any = ..., pad_if_needed: Any = ..., mask_fill: Any = ...) -> Any:
    """A crop at a random place, after padding with zeros: one number for all sides, `[left and right, top and
    bottom]` or `[left, top, right, bottom]`. It is an error if the image is still too small, unless
    `pad_if_needed`.
    """

def random_resized_crop(x: Any, size: Any, scale: Any = ..., ratio: Any = ..., method: Any = ...) -> Any:
    """Crops a random share `scale` of the area, with a random `ratio` of width to height, and resizes it to
    `[height, width]` or a square.
    """

def random_flip(x: Any, p: Any = ..., axis: Any = ..., flip_order: Any = ...) -> Any:
    """Mirrors an image with probability `p`: left to right, or with `axis=0` top to bottom. `flip_order` names
    each keypoint's mirror image.
    """

def warp(x: Any, matrix: Any, size: Any = ..., method: Any = ..., fill: Any = ..., mask_fill: Any = ...) -> Any:
    """Moves each point `[x, y, 1]` by a 2 × 3 or 3 × 3 matrix, into an image of `[height, width]` or of the same
    size. `method` is nearest or bilinear, and `fill` shows where nothing lands.
    """

def color_jitter(x: Any, brightness: Any = ..., contrast: Any = ..., saturation: Any = ..., hue: Any = ...) -> Any:
    """Changes a uint8 image's colours, in a random order. The first three scale by a factor within that much of
    1, and `hue` turns the colour wheel by up to that share, at most 0.5. Each may be `[low, high]` instead.
    """

def rand_augment(x: Any, num_ops: Any = ..., magnitude: Any = ..., fill: Any = ..., ops: Any = ..., method: Any = ...) -> Any:
    """Applies `num_ops` of [fourteen operations](images.md#randaugment), or of those named in `ops`, to a uint8
    image. `magnitude` is from 0 to 30, and `fill` shows where the image was moved away.
    """

def trivial_augment(x: Any, fill: Any = ..., ops: Any = ..., method: Any = ...) -> Any:
    """Applies one of `rand_augment`'s operations at a random magnitude, as torchvision's TrivialAugmentWide.
    """

def random_erasing(x: Any, p: Any = ..., scale: Any = ..., ratio: Any = ..., value: Any = ...) -> Any:
    """With probability `p`, overwrites a share `scale` of the area, with a `ratio` of height to width. `value`
    is a number, one for each channel, or `"random"` for normal noise.
    """

def normalize(x: Any, mean: Any, std: Any) -> Any:
    """float32 `(x - mean) / std`, with one value or one for each channel. Nothing is divided by 255 first, so a
    uint8 image needs statistics from 0 to 255.
    """

def random_affine(x: Any, degrees: Any, translate: Any = ..., scale: Any = ..., shear: Any = ..., method: Any = ..., fill: Any = ..., mask_fill: Any = ...) -> Any:
    """Turns by up to `degrees` about the centre, shifts by up to `translate`, `[across, down]` as shares of the
    sides, scales within `[low, high]`, and shears by up to `shear` degrees. `degrees` and `shear` may be
    `[low, high]`, and four numbers shear both ways.
    """

def rotate(x: Any, angle: Any, method: Any = ..., expand: Any = ..., fill: Any = ..., mask_fill: Any = ...) -> Any:
    """Turns by `angle` degrees, anticlockwise. With `expand`, the result grows to hold it all.
    """

def random_perspective(x: Any, distortion_scale: Any = ..., p: Any = ..., method: Any = ..., fill: Any = ..., mask_fill: Any = ...) -> Any:
    """With probability `p`, pulls each corner inwards by up to `distortion_scale` of half a side.
    """

def letterbox(x: Any, size: Any, fill: Any = ..., mask_fill: Any = ...) -> Any:
    """Resizes to fit within `[height, width]` or a square, keeping its shape, and pads it evenly to that size,
    by default with YOLO's grey: 114 of 255.
    """

def mosaic(samples: Any, size: Any, fill: Any = ..., mask_fill: Any = ...) -> Any:
    """Four images or samples around a random centre, as YOLO does, on a canvas of twice `size`. `samples` is a
    list, or a dict of batches of four. Boxes and what belongs to them are joined.
    """

def gaussian_blur(x: Any, kernel_size: Any, sigma: Any = ...) -> Any:
    """Blurs with `kernel_size` taps, or `[across, down]`. `sigma` is a number, or `[low, high]` to draw from.
    The edges are reflected.
    """

def grayscale(x: Any, channels: Any = ...) -> Any:
    """The brightness of an RGB image, in its own type, on one channel or repeated on three.
    """

def solarize(x: Any, threshold: Any = ...) -> Any:
    """Inverts the levels from `threshold` up, by default the upper half. Floats run from 0 to 1.
    """

def mixup(x: Any, y: Any, alpha: Any = ...) -> Any:
    """Blends each example of a batch with the one before, by a share drawn from `Beta(alpha, alpha)`. Returns
    `x, y` in their own types; `y` holds one-hot labels or other floats.
    """

def cutmix(x: Any, y: Any, alpha: Any = ..., channels_first: Any = ...) -> Any:
    """As `mixup`, but pastes a rectangle from the image before, and mixes `y` by its area. The channels are the
    axis of at most four, unless you say.
    """

def decode_audio(data: Any, rate: Any) -> Any:
    """Decodes a WAV, FLAC, Ogg, MP3, AAC, AIFF or SPHERE file to `float32[samples]`: the mean of its channels,
    resampled to `rate` samples a second. `None` keeps the file's own rate.
    """

def mel_spectrogram(x: Any, rate: Any, n_fft: Any = ..., hop: Any = ..., n_mels: Any = ..., win_length: Any = ..., fmin: Any = ..., fmax: Any = ..., power: Any = ..., center: Any = ...) -> Any:
    """The power in each of Slaney's mel bands, as `float32[frames, n_mels]`. It is librosa's `melspectrogram`,
    transposed: a Hann window, and frames centred on every `hop`-th sample.
    """

def read_file(path: Any) -> Any:
    """A file's contents. A relative path starts from the pipeline file's folder, unless it came from `--set`.
    """

def split(x: Any, sep: Any = ..., maxsplit: Any = ...) -> Any:
    """One text as a list, `bytes[?]`: cut at `sep`, or else at runs of ASCII white space.
    """

def rsplit(x: Any, sep: Any = ..., maxsplit: Any = ...) -> Any:
    """As `split`, but `maxsplit` counts from the end.
    """

def join(sep: Any, parts: Any) -> Any:
    """One text from many, usually written `" ".join(parts)`.
    """

def lower(x: Any) -> Any:
    """UTF-8 text in lower case.
    """

def upper(x: Any) -> Any:
    """UTF-8 text in upper case.
    """

def find(x: Any, sub: Any) -> Any:
    """The byte at which `sub` first starts, or -1.
    """

def strip(x: Any, chars: Any = ...) -> Any:
    """Removes these characters, or ASCII white space, from both ends.
    """

def replace(x: Any, old: Any, new: Any) -> Any:
    """Replaces every occurrence of `old`.
    """

def startswith(x: Any, prefix: Any) -> Any:
    """Whether the text begins so, or with any of a tuple.
    """

def endswith(x: Any, suffix: Any) -> Any:
    """Whether the text ends so, or with any of a tuple.
    """

def to_number(x: Any, dtype: Any = ...) -> Any:
    """Reads decimal text. Anything else, or an integer that does not fit, is an error.
    """

def from_json(text: Any, path: Any, dtype: Any = ...) -> Any:
    """The part of JSON text at a path such as `"meta.tags[0]"`. As bytes, a string loses its quotes, null is
    empty, and the rest is JSON text. A part that is not there is an error.
    """

def utf8_bytes(x: Any) -> Any:
    """One text as `uint8[?]`.
    """

def tokenize(text: Any, tokenizer: Any, add_special_tokens: Any = ...) -> Any:
    """One text as `int32[?]`: [the ids](tokens.md) that Hugging Face's `tokenizers` gives with this
    `tokenizer.json`.
    """

def parse_time(text: Any, format: Any) -> Any:
    """Seconds since 1970, in UTC unless the format has `%z`. The format is `strptime`'s. The result is int64, or
    float64 with `%f`.
    """

def hash_bucket(x: Any, n: Any) -> Any:
    """The XXH3-64 hash of each text, modulo `n`.
    """

def lookup(x: Any, vocabulary: Any, default: Any = ...) -> Any:
    """Each value's position in a list, or its value in a dict. One that is absent gives `default`, or an error
    without it.
    """

def splitlines(x: Any) -> Any:
    """One text as a list of its lines, without their ends.
    """

def print(*values: Any, sep: Any = ...) -> Any:
    """Writes a line to standard error for each element.
    """

def trace_print(*values: Any, sep: Any = ...) -> Any:
    """Writes a line once for each trace, with each tensor's type in place of its value. Under `--eager` it is
    `print`.
    """

def epoch() -> Any:
    """The epoch under way, from 0, as a plain number. It may set a size, as in `[128, 224][min(epoch() // 10,
    1)]`.
    """

def count(name: Any, n: Any = ...) -> Any:
    """Adds to a counter in the run's report.
    """

def sleep(ms: Any) -> Any:
    """Waits, as slow storage would, without holding a core.
    """

def spin(ms: Any) -> Any:
    """Burns this much CPU time, as heavy work would.
    """

def len(x: Any) -> Any:
    """The size of the first axis, the items of a list or dict, or the bytes of a text.
    """

def range(start: Any, stop: Any = ..., step: Any = ...) -> Any:
    """Integers to loop over. The bounds may depend on the data.
    """

def zip(*sources: Any) -> Any:
    """Tuples with an item from each, to loop over.
    """

def reversed(x: Any) -> Any:
    """A range, list or tensor backwards.
    """

def list(x: Any) -> Any:
    """The items of a range, a tensor or a dict, or the characters of a text.
    """

def tuple(x: Any) -> Any:
    """The items of something whose length is known while tracing.
    """

def int(x: Any) -> Any:
    """A scalar or text as a plain integer, truncated.
    """

def float(x: Any) -> Any:
    """A scalar or text as a plain float.
    """

def str(x: Any) -> Any:
    """The text that `print` shows.
    """

def enumerate(x: Any, start: Any = ...) -> Any:
    """Pairs of a count and an item, to loop over.
    """

def sorted(x: Any, reverse: Any = ...) -> Any:
    """A list of numbers or texts in order.
    """

def map(f: Any, x: Any) -> Any:
    """`[f(item) for item in x]`.
    """

def divmod(a: Any, b: Any) -> Any:
    """`a // b` and `a % b`.
    """

def pow(a: Any, b: Any) -> Any:
    """`a ** b`.
    """
