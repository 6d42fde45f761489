"""Input past the limits, and writes that fail, under a cap of 2 GiB."""

import bz2
import gzip
import resource
import signal
import struct
import subprocess
import zlib

import pytest


def capped(file_bytes=resource.RLIM_INFINITY):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))

    return cap


def mapping(fn):
    return f"a: {{type: range, stop: 1}}\nb: {{type: map, input: a, fn: {fn!r}}}"


def png_of(width, height):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + header + struct.pack(">I", zlib.crc32(header)) + b"\0\0\0\0IDAT"


def tiff_of(width, height, bands):
    tags = {256: width, 257: height, 258: 8, 259: 8, 262: 1, 273: 8, 277: bands, 278: height, 279: 1}
    return b"II*\0\x08\0\0\0\x09\0" + b"".join(struct.pack("<HHII", tag, 3, 1, n) for tag, n in tags.items()) + bytes(4)


DECODING = mapping('lambda x: decode_image(read_file("data"), channels=None)')
HUGE_MASK = b"""{"images": [{"id": 1, "file_name": "data", "width": 900000, "height": 900000}],
"categories": [{"id": 1}],
"annotations": [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9], "segmentation": [[0, 0, 9, 0, 9, 9]]}]}"""
ALIASES = "a0: &a0 [1, 1]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
NPY = b"\x93NUMPY\1\0P\0" + b"{'descr': '<f8', 'fortran_order': False, 'shape': (1, 99999999999), }".ljust(80)


@pytest.mark.parametrize(
    ("nodes", "data", "words"),
    [
        (ALIASES, None, "aliases"),
        ("a: " + "[" * 100_000, None, "64"),
        (mapping("lambda x: " + "(" * 100_000 + "x" + ")" * 100_000), None, "200"),
        (mapping("lambda x: x" + " + x" * 100_000), None, "200"),
        (mapping("lambda x: (lambda f: f(f))(lambda f: f(f))"), None, "64"),
        (mapping("lambda x: zeros([99999, 99999, 99]) + x"), None, "16"),
        (mapping('lambda x: decode_image(read_file("data"))'), png_of(60_000, 60_000), "pixels"),
        ("a: {type: list_files, pattern: '{0..99999999}'}", None, "1,000,000"),
        ("a: {type: text_lines, path: data}", gzip.compress(b"a" * (1 << 20)) * 4096, "64"),
        ("a: {type: jsonl, path: data}", b'{"a": ' + b"[" * 100_000, "data"),
        ("a: {type: npy, path: data}", NPY, "data"),
        ("a: {type: idx, path: data}", b"\0\0\x08\x03" + b"\x7f" * 12, "data"),
        (DECODING, tiff_of(60_000, 60_000, 1), "pixels"),
        (DECODING, tiff_of(16_000, 16_000, 60_000), "TIFF"),
        (DECODING, b"GIF89a\xff\xff\xff\xff\0\0\0,\0\0\0\0\xff\xff\xff\xff\0\2\0;", "pixels"),
        (DECODING, b"P6 60000 60000 255\n", "PNM"),
        ("a: {type: text_lines, path: data}", bz2.compress(b"a" * (32 << 20)) * 4096, "64"),
        ("a: {type: coco, path: data}", b'{"images": ' + b"[" * 100_000, "data"),
        ("a: {type: coco, path: data, with: [masks]}", HUGE_MASK, "mask"),
        (mapping('lambda x: tokenize(f"{x}", "data")'), b"[" * 100_000, "data"),
        (mapping('lambda x: re.sub("(a+)+$", "", "a" * 60 + f"!{x}")'), None, "pattern"),
        (mapping('lambda x: from_json(read_file("data"), "a")'), b'{"a": ' + b"[" * 100_000, "JSON"),
        (mapping("lambda x: [x]") + "\nc: {type: pack, input: b, length: 1e12}", None, "length"),
        (mapping("lambda x: gaussian_blur(zeros([9, 9, 3]) + x, 999999999)"), None, "kernel_size"),
    ],
    ids="aliases nesting brackets chain recursion tensor image braces bomb json npy idx tiff bands gif pnm "
    "bzip2 coco mask tokenizer pattern from_json pack blur".split(),
)
def test_past_a_limit_the_refusal_is_clear(binary, pipeline, tmp_path, nodes, data, words):
    (tmp_path / "data").write_bytes(data or b"")
    done = subprocess.run([binary, "run", pipeline(nodes)], capture_output=True, text=True, preexec_fn=capped())
    said = done.stderr.replace(str(tmp_path), "")
    assert done.returncode in (1, 2) and words in said and "memory" not in said and len(said) < 2000, said[:2000]


ENDLESS = "a: {type: range, stop: 1000000000}\nb: {type: map, input: a, fn: 'lambda x: zeros([99]) + x'}"


@pytest.mark.parametrize(
    "command",
    [
        "run --limit=9 --report",
        "run --limit=9 --trace",
        "run --limit=9 --checkpoint",
        "stats --limit=9 -o",
        "export --to=tf.data -o",
    ],
)
def test_a_full_disk_leaves_the_earlier_file(cli, pipeline, tmp_path, command):
    verb, *options = command.split()
    file = pipeline(ENDLESS)
    (tmp_path / "out").write_text("earlier")
    said = cli(verb, file, *options, tmp_path / "out", status=1, preexec_fn=capped(100)).stderr
    assert "out" in said and "File too large" in said
    assert {each.read_text() for each in (tmp_path / "out", *tmp_path.iterdir()) if each != file} == {"earlier"}


def test_a_closed_pipe_ends_an_endless_run_with_its_checkpoint(binary, pipeline, printed, tmp_path):
    file = pipeline(ENDLESS)
    command = [binary, "print", file, "--checkpoint", tmp_path / "saved"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as job:
        job.stdout.readline()
        job.stdout.close()
        assert job.wait(60) in (0, 1, -signal.SIGPIPE, 128 + signal.SIGPIPE)
    assert printed(file, "--resume", tmp_path / "saved", "--limit", 1)


def test_a_file_that_vanishes_is_named(binary, pipeline, tmp_path):
    for number in range(2):
        (tmp_path / f"{number}.txt").write_text("a line\n" * 500_000)
    command = [binary, "print", pipeline("a: {type: text_lines, path: '*.txt'}")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        job.stdout.readline()
        (tmp_path / "1.txt").unlink()
        assert len(job.stdout.readlines()) == 499_999
        assert "1.txt" in job.stderr.read() and job.wait() == 1
