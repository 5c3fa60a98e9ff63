"""Celeb-DF++: Celeb-DF v2's real videos, forged by 22 methods. `celebdf` reads it."""

from dataclasses import replace

from . import celebdf
from .published import FIELD_FRAMES

DATASET = replace(
    celebdf.DATASET,
    title="Celeb-DF++",
    expected=f"Celeb-DF++: Celeb-real/, YouTube-real/, Celeb-synthesis/FaceSwap/<method>/ and {celebdf.LIST}",
    recognise=celebdf.has_methods,
    frames=FIELD_FRAMES,
    full_sizes={"test": 178 + 15 * 200 + 7 * 300},  # real videos, and fakes by method
    methods=lambda root: [video.method for video in celebdf.read(root, root).videos],
    demo_methods=None,
)
