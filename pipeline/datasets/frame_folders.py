"""Telling which of a user's folders hold the frames of one video, and which hold unrelated stills.

Both have numbered images, so the folder's place and name decide.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from .layout import plain, stem
from .naming import FRAME_FOLDERS, FRAME_NAME, Words, folder_words, inner_folders, readings, words
from .path_labels import FORGERIES
from .record import FAKE, REAL, Video

COLLECTION = re.compile(
    r"(ffhq|celeba(hq)?|lfw|vggface|flickr|photos|stills|part|batch|chunk|shard|set|(style|pro|star)?gan"
    r"|stablediffusion|sd(xl)?|dalle|flux|midjourney)v?[\d.]*"
)


def frame_folders(videos: Sequence[Video], every: bool = False) -> dict[str, list[Video]]:
    """Return the numbered stills of each folder that is one video. With `every`, all are taken for one."""
    stills: dict[str, list[Video]] = defaultdict(list)
    for video in videos:
        if video.kind == "image" and inner_folders(video.path):
            stills[video.path.rpartition("/")[0]].append(video)
    numbered = {folder: frames for folder, found in stills.items() if (frames := _numbered(found))}
    places = {folder: inner_folders(frames[0].path) for folder, frames in numbered.items()}
    if every:
        return numbered
    if all(len(frames) == 1 for frames in numbered.values()):
        return {}
    numbered = {
        folder: frames for folder, frames in numbered.items() if not _is_collection(places[folder][-1])
    }
    deep = {folder for folder in numbered if len(places[folder]) > 1}
    # Directly under real/ or fake/, a folder may be named after a source or a forgery method instead.
    methods = {
        (v.label, place[0]) for v in videos if len(place := inner_folders(v.path)) > (v.kind == "image")
    }
    top = {
        label: {
            folder: folder_words(places[folder][0])
            for folder, frames in numbered.items()
            if folder not in deep and frames[0].label == label
        }
        for label in (REAL, FAKE)
    }
    top[FAKE] = {f: name for f, name in top[FAKE].items() if (FAKE, places[f][0]) not in methods}
    clips = [(v.label, words(stem(v.path))) for v in videos if v.kind == "video"]
    clips += [(numbered[folder][0].label, folder_words(places[folder][-1])) for folder in deep]
    called_frames = {folder for folder, frames in numbered.items() if "frame" in stem(frames[0].path).lower()}

    fakes = {*top[FAKE].values(), *(name for label, name in clips if label == FAKE)}
    originals = {reading.original for name in fakes for reading in readings(name)}
    if len(top[REAL]) < FRAME_FOLDERS and not deep and originals.isdisjoint(top[REAL].values()):
        top[REAL] = {f: name for f, name in top[REAL].items() if f in called_frames or _has_number(name)}

    reals = {*top[REAL].values(), *(name for label, name in clips if label == REAL)}
    stills_only = not reals and any(video.label == REAL for video in videos)
    if stills_only:  # then a folder below a method's is as likely one of its settings, such as gan/psi07/
        photos = {words(stem(video.path)) for video in videos if video.label == REAL}
        deep = {f for f in deep if f in called_frames or _names_a_video(folder_words(places[f][-1]), photos)}
    others = {
        folder: name
        for folder, name in top[FAKE].items()
        if folder not in called_frames and reals.isdisjoint(reading.original for reading in readings(name))
    }
    if stills_only or len(others) < min(FRAME_FOLDERS, len(reals) or FRAME_FOLDERS):
        top[FAKE] = {
            folder: name
            for folder, name in top[FAKE].items()
            if folder not in others or _is_number(name[0]) or (_has_number(name) and not stills_only)
        }
    return {folder: numbered[folder] for folder in sorted({*deep, *top[REAL], *top[FAKE]})}


def _numbered(stills: list[Video]) -> list[Video]:
    """Return the stills that count up, as 007, frame_7 and alice_7 do, if most of a folder's do."""
    by_form = defaultdict(list)
    for still in stills:
        name = stem(still.path)
        if FRAME_NAME.fullmatch(plain(name)):
            by_form["#"].append(still)
        elif match := re.fullmatch(r"(.*?)\d+([_-](?:face_?)?\d)?(\D*)", name):  # the frame, and a face in it
            by_form[f"{match[1]}#{match[3]}"].append(still)
    form = max(by_form, key=lambda form: len(by_form[form]), default="#")
    enough = 2 * len(by_form[form]) > len(stills) and (form == "#" or len(by_form[form]) > 1)
    return by_form[form] if enough else []


def _is_collection(name: str) -> bool:
    return plain(name) in FORGERIES or bool(COLLECTION.fullmatch(plain(name)))


def _names_a_video(name: Words, originals: set[Words]) -> bool:
    named_after = any(reading.original in originals for reading in readings(name))
    return named_after or _is_number(name[0]) or name[0].startswith(("vid", "clip"))


def _has_number(name: Words) -> bool:
    return any(character.isdecimal() for word in name for character in word)


def _is_number(word: str) -> bool:
    return word.removeprefix("id").isdecimal()
