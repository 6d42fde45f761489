"""Image files for the benchmarks, made without any library."""

import random
import struct
import zlib
from pathlib import Path


def png(width: int, height: int, seed: int) -> bytes:
    """Noisy enough that decoding it is real work."""
    noise = random.Random(seed).randbytes(3 * width * height).translate(bytes(value % 16 for value in range(256)))
    rows = b"".join(b"\4" + noise[3 * width * row : 3 * width * (row + 1)] for row in range(height))

    def chunk(kind: bytes, body: bytes) -> bytes:
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows, 1)) + chunk(b"IEND", b"")


def write_photos(folder: Path) -> None:
    """200 files of eight sizes, in four classes."""
    if folder.exists():
        return
    kinds = [png(256 + 16 * kind, 320 - 8 * kind, kind) for kind in range(8)]
    for number in range(200):
        path = folder / f"class{number // 50}" / f"{number:03}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(kinds[number % len(kinds)])
