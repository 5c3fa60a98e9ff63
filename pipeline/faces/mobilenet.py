"""The default face detector: RetinaFace MobileNet-0.25 on ONNX Runtime.

It stays on the CPU, where a window takes about a millisecond and a worker needs no torch.
"""

import hashlib
import os
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from ..core.files import atomic, digest, file_digest
from .retinaface import RetinaFace


def load(checkpoint: Path) -> RetinaFace:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it reports to Microsoft unless told before it starts
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(_converted(checkpoint), options, ["CPUExecutionProvider"])
    return RetinaFace(lambda image: session.run(None, {"image": image[None]}))


def _converted(checkpoint: Path) -> bytes:
    """Return the checkpoint as an ONNX graph. It is cached, since importing torch takes two seconds."""
    code = [file_digest(Path(__file__).with_name(name)) for name in ("mobilenet_graph.py", "retinaface.py")]
    path = user_cache_path("fakeline", ensure_exists=True) / f"{digest(file_digest(checkpoint), code)}.graph"
    with FileLock(path.with_suffix(".lock")):
        stored = path.read_bytes() if path.exists() else b""
        checksum, graph = stored[:32], stored[32:]
        if checksum != hashlib.sha256(graph).digest():
            from .mobilenet_graph import build_graph

            graph = build_graph(checkpoint)
            with atomic(path) as temporary:
                temporary.write_bytes(hashlib.sha256(graph).digest() + graph)
    return graph
