import hashlib
import os

from fakeline.pipeline.datasets.hashing import hash_files, read_once
from fakeline.pipeline.datasets.walk import find_files
from tests.datasets.trees import put


def test_files_are_found_sorted_in_any_case_without_hidden_ones(root):
    put(
        root, "b/x.MP4", "a.mp4", "a/y.mp4", "._a.mp4", ".git/z.mp4", "__MACOSX/a.mp4", "n.txt", "d.mp4/e.mp4"
    )
    os.mkfifo(root / "pipe.mp4")
    assert find_files(root, {".mp4"}) == ["a.mp4", "a/y.mp4", "b/x.MP4", "d.mp4/e.mp4"]


def test_links_are_followed_but_never_back_up(root, tmp_path):
    put(tmp_path, "data/a/x.mp4", "disk/y.mp4", "neighbour.mp4")
    (root / "disk").symlink_to(tmp_path / "disk")
    (root / "a/loop").symlink_to(root)
    (root / "up").symlink_to(tmp_path)
    (root / "broken.mp4").symlink_to("gone")
    (root / "self.mp4").symlink_to("self.mp4")
    assert find_files(root, {".mp4"}) == ["a/x.mp4", "broken.mp4", "disk/y.mp4", "self.mp4"]


def test_hashes_are_sha256_and_empty_for_what_cannot_be_read(root, store):
    put(root, "a", content=b"abc")
    assert hash_files([root / "gone", root / "a", root], store) == [
        "",
        hashlib.sha256(b"abc").hexdigest(),
        "",
    ]


def test_a_file_is_read_again_only_after_a_change_even_one_that_keeps_size_and_mtime(root, store):
    paths, reads = [put(root, "a", "b") / name for name in "ab"], []

    def read(path):
        reads.append(path.name)
        return path.read_text()

    assert read_once(paths, store, read, "") == read_once(paths, store, read, "") == ["a", "b"]
    before = paths[1].stat()
    while paths[1].stat().st_ctime_ns == before.st_ctime_ns:
        paths[1].write_text("c")
    os.utime(paths[1], ns=(before.st_atime_ns, before.st_mtime_ns))
    assert read_once(paths, store, read, "") == ["a", "c"]
    assert sorted(reads) == ["a", "b", "b"]
