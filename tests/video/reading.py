"""A call that workers can import."""

from fakeline.pipeline.video.selection import Selection


def read_all(source):
    return sum(1 for _ in source.open().pictures(Selection()))
