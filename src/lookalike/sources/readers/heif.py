"""HEIC and AVIF. Pillow decodes them, except that FFmpeg makes a reduced HEIC photo in a third of the time."""

import importlib.util
import sys
from contextlib import suppress
from functools import cache
from typing import Any

from PIL import Image

from lookalike.sources.readers.boxes import Fields, Items, Nclx
from lookalike.sources.readers.colour import profile_of_code_points
from lookalike.sources.readers.memory import room_for
from lookalike.sources.readers.original import Original
from lookalike.sources.readers.pixels import Stored, fitted, opened, pixel_cost, stored, turned_size

# What the decoders hold beside the image that they give, in bytes a pixel.
_DECODER_COSTS = {"AVIF": 9, "HEIF": 5}
_FFMPEG_COST = 8
# A reduction by this factor or more hides the edges of the coded blocks, so the decoder need not smooth them.
_HIDES_BLOCKS = 4
_MATRICES = {1: "ITU709", 2: "ITU601", 5: "ITU601", 6: "ITU601", 9: "BT2020"}
# By the number of quarter turns anticlockwise.
_ORIENTATIONS = (1, 8, 3, 6)


def decode(original: Original, part: int, side: int | None) -> Stored:
    data = original.read()
    with opened(data) as image:
        size = image.size
        picture = None
        if side and max(size) >= 2 * side:
            image.draft(None, fitted(size, side))  # Takes an embedded thumbnail, if one is large enough.
            if (image.format, image.mode, image.size) == ("HEIF", "RGB", size) and _has_ffmpeg():
                picture = _by_ffmpeg(data, size, side)
        if picture is None:
            with room_for(image.size, pixel_cost(image) + _DECODER_COSTS[image.format or ""], side, 2 * len(data)):
                picture = stored(image, side, size if image.size != size else None)
        return picture._replace(profile=image.info.get("icc_profile") or _coded_profile(data))


def _coded_profile(data: bytes) -> bytes | None:
    with suppress(ValueError, LookupError):
        items = Items(data)
        if nclx := _nclx(items):
            return profile_of_code_points(nclx.primaries, nclx.transfer)
    return None


def _nclx(items: Items) -> Nclx | None:
    return next(filter(None, map(items.nclx, [items.primary, *items.tiles()[:1]])), None)


@cache
def _has_ffmpeg() -> bool:
    # On macOS, the FFmpeg of PyAV and that of OpenCV define the same system classes, and clash in one process.
    return sys.platform != "darwin" and importlib.util.find_spec("av") is not None


def _by_ffmpeg(data: bytes, upright_size: tuple[int, int], side: int) -> Stored | None:
    """None for a file that is damaged, mirrored, cropped or otherwise unusual: libheif judges those."""
    import av

    with suppress(av.FFmpegError, ValueError, LookupError):
        items = Items(data)
        turns = [content[0] & 3 for kind, content in items.properties(items.primary) if kind == b"irot"]
        orientation = _ORIENTATIONS[sum(turns) % 4]
        size = turned_size(upright_size, orientation)
        if not {b"imir", b"clap"} & dict(items.properties(items.primary)).keys():
            return stored(_tiled(items, size, side), side, size)._replace(orientation=orientation)
    return None


def _tiled(items: Items, size: tuple[int, int], side: int) -> Image.Image:
    """Each tile is reduced as it is decoded, and before its colours are converted."""
    import av

    contents = items.contents()
    tiles, columns = [items.primary], 1
    if items.kind(items.primary) == b"grid":
        tiles, columns = items.tiles(), b"".join(contents[items.primary])[3] + 1
    properties = dict(items.properties(tiles[0]))
    fields = Fields(properties[b"ispe"][4:])
    tile_size = (fields.number(4), fields.number(4))
    counts = tuple(-(-whole // (part or 1)) for whole, part in zip(size, tile_size, strict=True))
    if counts != (columns, len(tiles) / columns) or any(dict(items.properties(t)) != properties for t in tiles):
        raise ValueError("the tiles are not all alike")
    factor = 1
    while max(size) >= 2 * factor * side and (len(tiles) == 1 or not any(n % (2 * factor) for n in tile_size)):
        factor *= 2
    width, height = (max(1, length // factor) for length in tile_size)

    decoder: Any = av.CodecContext.create("hevc", "r")
    decoder.extradata, decoder.thread_count = bytes(properties[b"hvcC"]), 1
    decoder.options = {
        "err_detect": "explode",
        "max_pixels": str((tile_size[0] + 128) * (tile_size[1] + 128)),
        "skip_loop_filter": "all" if factor >= _HIDES_BLOCKS else "none",
    }
    scaler, nclx = av.video.reformatter.VideoReformatter(), _nclx(items)
    with room_for(tile_size, _FFMPEG_COST, side, 4 * len(tiles) * width * height):
        whole = Image.new("RGB", (round(size[0] * width / tile_size[0]), round(size[1] * height / tile_size[1])))
        for number, tile in enumerate(tiles):
            [frame] = decoder.decode(av.Packet(b"".join(contents[tile]))) + decoder.decode(None)
            decoder.flush_buffers()
            if (frame.width, frame.height) != tile_size or frame.is_corrupt:
                raise ValueError("a tile is damaged")
            rgb = scaler.reformat(frame, width, height, "rgb24", threads=1, **_conversion(frame, nclx)).to_ndarray()
            whole.paste(Image.fromarray(rgb), (number % columns * width, number // columns * height))
    return whole


def _conversion(frame: Any, nclx: Nclx | None) -> dict[str, Any]:
    """As in libheif, what the file says of its colours overrides what the video stream says."""
    from av.video.reformatter import ColorRange, Interpolation

    matrix, is_full = (nclx.matrix, nclx.is_full_range) if nclx else (frame.colorspace, frame.color_range == 2)
    return {
        "src_colorspace": _MATRICES[matrix],
        "src_color_range": ColorRange.JPEG if is_full else ColorRange.MPEG,
        "dst_color_range": ColorRange.JPEG,
        "interpolation": Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT,
    }
