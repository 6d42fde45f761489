"""torchvision's transforms as lines of a function. There, `x` always has its channels last."""

import ast
import inspect
import textwrap
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from PIL import Image

_PILLOWS_FILTERS = {0: "nearest", 2: "bilinear", 3: "bicubic"}


@dataclass(frozen=True)
class Form:
    """What torchvision has at some step, and how `x` stands for it."""

    is_pillow: bool = True
    is_float: bool = False
    is_unscaled: bool = False  # `x` is still uint8 where torchvision has floats from 0 to 1
    has_one_size: bool = False

    @staticmethod
    def of(image: Any) -> "Form | None":
        if isinstance(image, Image.Image):
            return Form() if image.mode in ("RGB", "L") else None
        is_image = isinstance(image, torch.Tensor) and image.ndim == 3 and image.dtype in (torch.uint8, torch.float32)
        return Form(False, image.is_floating_point()) if is_image else None

    def as_theirs(self, x: Any) -> Any:
        if self.is_pillow:
            return Image.fromarray(x[..., 0] if x.shape[2] == 1 else x)
        tensor = torch.from_numpy(np.ascontiguousarray(x.transpose(2, 0, 1)))
        return tensor / 255 if self.is_unscaled else tensor

    @property
    def scaled(self) -> str:
        return "x / 255" if self.is_unscaled else "x"


def as_ours(image: Any) -> Any:
    return np.atleast_3d(image) if isinstance(image, Image.Image) else image.numpy().transpose(1, 2, 0)


def title_of(value: Any) -> str:
    return str(getattr(value, "__name__", type(value).__name__))


@dataclass(frozen=True)
class Step:
    transform: Any
    before: Form
    after: Form | None  # None where a last Python step gives a tensor that is no image
    lines: list[str] | None  # None if it stays Python

    @property
    def title(self) -> str:
        return title_of(self.transform)

    @property
    def is_random(self) -> bool:
        return any(word in line for line in self.lines or () for word in ("rand", "jitter", "blur", "augment"))

    @property
    def is_exact(self) -> bool:
        """Otherwise it may round pixels another way."""
        return self.title.startswith(("To", "PIL", "Convert", "Normalize", "Center", "Pad")) or self.lines is None


def _kind(transform: Any) -> str:
    """Its class, if that is torchvision's own and not a subclass."""
    return type(transform).__name__ if type(transform).__module__.startswith("torchvision.") else ""


def _wrapped(transform: Any) -> Any:
    """What a preset passes its argument on to, if its whole __call__ is `return self.transforms(image)`."""
    try:
        [method] = ast.parse(textwrap.dedent(inspect.getsource(type(transform).__call__))).body
    except (OSError, TypeError, SyntaxError):
        return None
    match method:
        case ast.FunctionDef(
            args=ast.arguments(args=[owner, image]),
            decorator_list=[],
            body=[ast.Return(ast.Call(ast.Attribute(ast.Name(base), name), [ast.Name(given)], []))],
        ) if (base, given) == (owner.arg, image.arg):
            return getattr(transform, name, None)
    return None


def flattened(transform: Any) -> list[Any]:
    if transform is None:
        return []
    if _kind(transform) == "Compose" or type(transform) is torch.nn.Sequential:
        return [step for each in getattr(transform, "transforms", transform) for step in flattened(each)]
    if _kind(transform) == "ImageClassification":  # a pretrained model's
        from torchvision import transforms as v1

        resize = v1.Resize(transform.resize_size, transform.interpolation, antialias=transform.antialias)
        return [resize, v1.CenterCrop(transform.crop_size), v1.ToTensor(), v1.Normalize(transform.mean, transform.std)]
    inner = None if _kind(transform) else _wrapped(transform)
    return [transform] if inner is None else flattened(inner)


class _Untranslatable(Exception):
    pass


def _require(holds: Any) -> None:
    if not holds:
        raise _Untranslatable


def _numbers(value: Any) -> Any:
    return np.asarray(value).tolist()


def _listed(*values: Any) -> str:
    return ", ".join(str(_numbers(each)) for each in values)


def _method(t: Any, form: Form, warps: bool = False) -> str:
    name = str(getattr(t.interpolation, "value", _PILLOWS_FILTERS.get(t.interpolation, t.interpolation)))
    if warps:
        _require(name in ("nearest", "bilinear") and getattr(t, "center", None) is None)
    else:  # on tensors, `nearest` takes other pixels than Pillow does
        _require(name in ("bilinear", "bicubic", "nearest-exact") or (name == "nearest" and form.is_pillow))
        _require(form.is_pillow or t.antialias or name == "nearest-exact")
    return f'"{name.removesuffix("-exact")}"'


def _fill(t: Any) -> Any:
    _require(not isinstance(t.fill, dict))
    return _numbers(t.fill or 0)


def _padded(t: Any, x: str, is_parsed: bool) -> str:
    """Version 2 of RandomCrop keeps its padding in an order of its own."""
    widths = (np.ravel(t.padding or 0).tolist() * 4)[:4]
    left, top, right, bottom = [widths[place] for place in (0, 2, 1, 3)] if is_parsed else widths
    _require(min(widths) >= 0 and np.ndim(_fill(t)) == 0)
    return f'pad({x}, [[{top}, {bottom}], [{left}, {right}], [0, 0]], "{t.padding_mode}", {_fill(t)})'


def _is_usual_policy(t: Any, form: Form) -> bool:
    return not form.is_float and t.num_magnitude_bins == 31


def _grey(x: str, channels: Any, form: Form) -> str:
    """Pillow rounds to the nearest level, and torchvision's tensors down."""
    return f"uint8(grayscale(float32({x}), {channels}) + 0.5)" if form.is_pillow else f"grayscale({x}, {channels})"


def _moved(t: Any, form: Form, x: str) -> str | None:
    """The steps that keep an image's type."""
    is_levels = not form.is_float
    match _kind(t):
        case "Resize":
            _require(t.max_size is None and t.size is not None)
            size = np.ravel(t.size).tolist()
            return f"resize({x}, {size[0] if len(size) == 1 else size}, {_method(t, form)})"
        case "RandomResizedCrop":
            return f"random_resized_crop({x}, {_listed(t.size, t.scale, t.ratio)}, {_method(t, form)})"
        case "CenterCrop":
            return f"center_crop({x}, {_numbers(t.size)})"
        case "RandomCrop":
            _require(not t.pad_if_needed or (t.padding_mode == "constant" and _fill(t) == 0))
            x = _padded(t, x, ".v2." in type(t).__module__) if t.padding else x
            return f"random_crop({x}, {_numbers(t.size)}{', pad_if_needed=True' * t.pad_if_needed})"
        case "Pad":
            return _padded(t, x, False)
        case "RandomHorizontalFlip":
            return f"random_flip({x}, {t.p})"
        case "RandomVerticalFlip":
            return f"random_flip({x}, {t.p}, axis=0)"
        case "RandomRotation":
            angle = f"random.uniform({_listed(*t.degrees)})"
            return f"rotate({x}, {angle}, {_method(t, form, True)}, {bool(t.expand)}, {_fill(t)})"
        case "RandomAffine":
            ranges = _listed(t.degrees, t.translate, t.scale, t.shear)
            return f"random_affine({x}, {ranges}, {_method(t, form, True)}, {_fill(t)})"
        case "RandomPerspective":
            return f"random_perspective({x}, {t.distortion_scale}, {t.p}, {_method(t, form, True)}, {_fill(t)})"
        case "ColorJitter" if is_levels:
            amounts = (_numbers(each or 0) for each in (t.brightness, t.contrast, t.saturation, t.hue))
            return f"color_jitter({x}, {', '.join(map(str, amounts))})"
        case "RandAugment" if _is_usual_policy(t, form):
            return f"rand_augment({x}, {t.num_ops}, {t.magnitude}, {_fill(t)}, method={_method(t, form, True)})"
        case "TrivialAugmentWide" if _is_usual_policy(t, form):
            return f"trivial_augment({x}, {_fill(t)}, method={_method(t, form, True)})"
        case "RandomErasing":
            value = '"random"' if t.value is None or isinstance(t.value, str) else _numbers(t.value)
            _require(form.is_float or not isinstance(value, str))
            value = np.int64(value).tolist() if is_levels else value
            return f"random_erasing({x}, {t.p}, {_numbers(t.scale)}, {_numbers(t.ratio)}, {value})"
        case "GaussianBlur":
            return f"gaussian_blur({x}, {_numbers(t.kernel_size)}, {_numbers(t.sigma)})"
        case "Grayscale":
            return _grey(x, t.num_output_channels, form)
        case "RandomGrayscale":
            return f"{_grey(x, f'{x}.shape[2]', form)} if random.random() < {t.p} else {x}"
        case "RandomSolarize" if not (is_levels and 0 < t.threshold < 1):
            return f"solarize({x}, {t.threshold}) if random.random() < {t.p} else {x}"
    return None


def _translated(t: Any, form: Form) -> tuple[list[str], Form]:
    kind = _kind(t)
    floats = replace(form, is_pillow=False, is_float=True, is_unscaled=form.is_unscaled or not form.is_float)
    if kind == "ToTensor":
        return [], floats if form.is_pillow else form
    if kind in ("PILToTensor", "ToImage"):
        return [], replace(form, is_pillow=False)
    if kind in ("ToPureTensor", "Identity") or type(t) is torch.nn.Identity:
        return [], form
    if kind in ("ConvertImageDtype", "ToDtype") and not form.is_pillow:
        if t.dtype is torch.uint8 and not form.is_float:
            return [], form
        _require(t.dtype is torch.float32)
        if getattr(t, "scale", True) or form.is_float:
            return [], floats
        return ["x = float32(x)"], replace(floats, is_unscaled=False)
    if kind == "Normalize" and form.is_float:
        mean, deviation = (
            _numbers((np.float64(each) * (255 if form.is_unscaled else 1)).round(9)) for each in (t.mean, t.std)
        )
        return [f"x = normalize(x, {mean}, {deviation})"], replace(form, is_unscaled=False)

    # The rest work on the values that torchvision has, though flips and crops can still be done on bytes.
    keeps_bytes = kind in ("CenterCrop", "RandomHorizontalFlip", "RandomVerticalFlip")
    lines, form = (
        ([], form) if keeps_bytes or not form.is_unscaled else (["x = x / 255"], replace(form, is_unscaled=False))
    )
    if kind == "RandomApply":
        inner, after = [], form
        for each in t.transforms:
            more, after = _translated(each, after)
            inner += more
        _require(inner and after == form)
        return [*lines, f"if random.random() < {t.p}:", *(f"    {line}" for line in inner)], form
    moved = _moved(t, form, "x")
    _require(moved)
    if kind == "Resize" or getattr(t, "expand", False) or kind.endswith("Crop"):
        form = replace(form, has_one_size=kind.endswith("Crop") or (kind == "Resize" and np.size(t.size) == 2))
    return [*lines, f"x = {moved}"], form


def steps_of(transform: Any, photo: Any) -> list[Step] | None:
    """Follows a photo through the transforms. None if something between them is not one image."""
    steps: list[Step] = []
    form: Form | None = Form()
    for each in flattened(transform):
        if form is None:
            return None
        photo = each(photo)
        try:
            lines, after = _translated(each, form)
            steps.append(Step(each, form, after, lines))
        except _Untranslatable:
            steps.append(Step(each, form, Form.of(photo), None))
        form = steps[-1].after
    return steps if isinstance(photo, torch.Tensor) else None
