"""Writes DNG files of any size from a picture, as the real RAW files in the data folder are small."""

import io

import numpy as np
import tifffile

_CFA = 32803


def write_dng(path, image, preview=None, orientation=1):
    """Laid out as a camera does: a thumbnail first, and below it the sensor's mosaic and a JPEG preview."""
    light = ((np.arange(256) / 255) ** 2.2 * 16383).astype(np.uint16)
    colours = np.asarray(image)
    mosaic = light[colours[..., 1]]
    mosaic[::2, ::2], mosaic[1::2, 1::2] = light[colours[::2, ::2, 0]], light[colours[1::2, 1::2, 2]]
    # The sensor sees sRGB, so its matrix is the one from XYZ to sRGB.
    matrix = [32406, -15372, -4986, -9689, 18758, 415, 557, -2040, 10570]
    camera = [
        ("Make", "s", 0, "Test"),
        ("Model", "s", 0, "Camera"),
        ("Orientation", "H", 1, orientation),
        ("DNGVersion", "B", 4, (1, 4, 0, 0)),
        ("ColorMatrix1", "2i", 9, [number for value in matrix for number in (value, 10_000)]),
        ("AsShotNeutral", "2I", 3, (1,) * 6),
    ]
    sensor = [("CFARepeatPatternDim", "H", 2, (2, 2)), ("CFAPattern", "B", 4, (0, 1, 1, 2))]
    sensor.append(("WhiteLevel", "H", 1, 16383))
    with tifffile.TiffWriter(path) as file:
        thumbnail = np.asarray(image.resize((96, 64)))
        file.write(thumbnail, subfiletype=1, subifds=2 if preview else 1, extratags=camera, metadata=None)
        file.write(mosaic, photometric=_CFA, extratags=sensor, metadata=None)
        if preview:
            jpeg = io.BytesIO()
            preview.save(jpeg, "JPEG", quality=90)
            layout = {"shape": (preview.height, preview.width, 3), "dtype": np.uint8, "rowsperstrip": preview.height}
            file.write(iter([jpeg.getvalue()]), subfiletype=1, compression="jpeg", metadata=None, **layout)
    return path
