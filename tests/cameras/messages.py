"""Camera messages as a bag reader gives them."""

import cv2
import numpy as np
from rosbags.typesys import Stores, get_typestore

TYPES = {name.rpartition("/")[2]: type_ for name, type_ in get_typestore(Stores.ROS2_JAZZY).types.items()}
MOSAICS = {"rggb": (2, 1, 1, 0), "bggr": (0, 1, 1, 2), "gbrg": (1, 0, 2, 1), "grbg": (1, 2, 0, 1)}


def header(stamp_s=1.0, frame_id="camera"):
    return TYPES["Header"](TYPES["Time"](*divmod(round(stamp_s * 1e9), 10**9)), frame_id)


def padded(rows, padding):
    """The bytes of each row, followed by bytes that must be ignored."""
    data = np.ascontiguousarray(rows).view(np.uint8).reshape(len(rows), -1)
    return np.pad(data, ((0, 0), (0, padding)), constant_values=0xAB)


def image(pixels, encoding, padding=0, big_endian=False, **stamp):
    data = padded(pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<")), padding)
    return TYPES["Image"](header(**stamp), *pixels.shape[:2], encoding, int(big_endian), data.shape[1], data.ravel())


def compressed(pixels, suffix, format=""):
    return TYPES["CompressedImage"](header(), format, cv2.imencode(suffix, pixels)[1].ravel())


def mosaic(bgr, pattern):
    raw = np.empty(bgr.shape[:2], bgr.dtype)
    for (row, column), channel in zip(np.ndindex(2, 2), MOSAICS[pattern], strict=True):
        raw[row::2, column::2] = bgr[row::2, column::2, channel]
    return raw


def cloud(points, offsets=(0, 4, 8), point_step=12, sample="<f4", padding=0):
    """`points` are (H, W, 3)."""
    layout = {"names": list("xyz"), "formats": [sample] * 3, "offsets": list(offsets), "itemsize": point_step}
    packed = np.zeros(points.shape[:2], np.dtype(layout))
    for index, axis in enumerate("xyz"):
        packed[axis] = points[..., index]
    datatype = {"f4": 7, "f8": 8}[sample[1:]]
    fields = [TYPES["PointField"](axis, offset, datatype, 1) for axis, offset in zip("xyz", offsets, strict=True)]
    data = padded(packed, padding)
    return TYPES["PointCloud2"](
        header(), *points.shape[:2], fields[::-1], sample[0] == ">", point_step, data.shape[1], data.ravel(), False
    )


def camera_info(lens, model="plumb_bob"):
    roi = TYPES["RegionOfInterest"](0, 0, 0, 0, False)
    d, k = np.array(lens.distortion or [0.0] * 5), lens.matrix.ravel()
    return TYPES["CameraInfo"](header(), lens.height, lens.width, model, d, k, np.zeros(9), np.zeros(12), 0, 0, roi)
