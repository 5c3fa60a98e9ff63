"""Miniatures of the further datasets, with their authors' folder and file names.

Each function takes a folder and `put(root, *paths)`, which writes a video or, for a .png or .jpg, an image.
"""

from tests.datasets.trees import METHODS, put_json
from tests.datasets.trees import put as put_bytes

PAIRS = {"train": ("000", "003"), "val": ("010", "013"), "test": ("020", "023")}
FAKE_NAMES = {split: (f"{a}_{b}", f"{b}_{a}") for split, (a, b) in PAIRS.items()}
CELEBDF_LIST = "1 Celeb-real/id0_0000.mp4\n1 YouTube-real/00000.mp4\n0 Celeb-synthesis/id0_id1_0000.mp4\n"
PLUS_FAKES = {
    "FaceSwap/Celeb-DF-v2": "id{}_id9_0000",
    "FaceReenact/DaGAN": "id{}_id9_0000",
    "TalkingFace/SadTalker": "id{}_0000_test_id03524_Lt7XKp-Emh0",
}
DFDCP_SETS = {"1003254": "test", "1004567": "train", "1260311": "train"}


def put_text(root, path, text):
    return put_bytes(root, path, content=text.encode())


def put_splits(root):
    for split, pair in PAIRS.items():
        put_json(root, f"{split}.json", [pair])
    return root


def originals(root, put):
    return put(
        root, *(f"original_sequences/youtube/c23/videos/{n}.mp4" for pair in PAIRS.values() for n in pair)
    )


def faceshifter(root, put, method="FaceShifter"):
    names = [name for pair in FAKE_NAMES.values() for name in pair]
    put(root, *(f"manipulated_sequences/{method}/c23/videos/{name}.mp4" for name in names))
    return put_splits(originals(root, put))


def dfd(root, put):
    for actor, donor in (("01", "02"), ("24", "23")):
        put(root, f"original_sequences/actors/c23/videos/{actor}__kitchen_pan.mp4")
        put(
            root,
            f"manipulated_sequences/DeepFakeDetection/c23/videos/{actor}_{donor}__kitchen_pan__YR5OVD4S.mp4",
        )
    return root


def dfdcp_labels():
    labels = {}
    for person, split in DFDCP_SETS.items():
        labels[f"original_videos/{person}/{person}_A_001.mp4"] = {"label": "real", "set": split}
        for method in "AB":
            path = f"method_{method}/{person}/{person}_A/1255229_{person}_A_001.mp4"
            labels[path] = {"label": "fake", "set": split, "target_id": person, "swapped_id": "1255229"}
    return labels


def dfdcp(root, put):
    return put_json(put(root, *dfdcp_labels()), "dataset.json", dfdcp_labels())


def deeperforensics(root, put):
    """Without its real videos, which are those of `originals`."""
    names = {"train": ["020_M101"], "val": ["010_W006"], "test": ["000_W101", "013_M004"]}
    for split, listed in names.items():
        put_text(root, f"lists/splits/{split}.txt", "".join(f"{name}.mp4\n" for name in listed))
        for variant in ("end_to_end", "end_to_end_level_1"):
            put(root, *(f"manipulated_videos/{variant}/{name}.mp4" for name in listed))
    return put(root, "source_videos/M004/BlendShape/camera_front/M004_BlendShape_camera_front.mp4")


def ffiw(root, put):
    folders, parts = ("source", "target", "target_mask"), ("train", "val")
    return put(
        root, *(f"{each}/{part}/{part}_0000000{n}.mp4" for each in folders for part in parts for n in (0, 1))
    )


def uadfv(root, put):
    return put(root, "real/0000.mp4", "real/0001.mp4", "fake/0000_fake.mp4", "fake/0001_fake.mp4")


def celebdfpp(root, put):
    for n in range(3):
        put(root, f"Celeb-real/id{n}_0000.mp4", f"YouTube-real/0000{n}.mp4")
        put(root, *(f"Celeb-synthesis/{folder}/{name.format(n)}.mp4" for folder, name in PLUS_FAKES.items()))
    lines = ["1 Celeb-real/id0_0000.mp4", "1 YouTube-real/00000.mp4"]
    lines += [
        f"0 Celeb-synthesis/{folder}/{name.format(0)}.mp4"
        for folder, name in PLUS_FAKES.items()
        if "GAN" not in folder
    ]
    return put_text(root, "List_of_testing_videos.txt", "\n".join(lines))


def fakeavceleb(root, put):
    kinds = {
        "RealVideo-RealAudio": ("00109", "real"),
        "RealVideo-FakeAudio": ("00109_fake", "rtvc"),
        "FakeVideo-RealAudio": ("00109_1", "faceswap"),
        "FakeVideo-FakeAudio": ("00109_id00476_wavtolip", "wav2lip"),
    }
    rows = ["source,target1,target2,method,category,type,race,gender,path,"]
    for person in ("id00076", "id00166", "id00173"):
        for kind, (name, method) in kinds.items():
            put(root, f"{kind}/Asian (East)/men/{person}/{name}.mp4")
            folder = f"FakeAVCeleb/{kind}/Asian (East)/men/{person}"
            rows.append(f"{person},-,-,{method},A,{kind},Asian (East),men,{name}.mp4,{folder}")
    return put_text(root, "meta_data.csv", "\n".join(rows) + "\n")


def deepfakeeval(root, put):
    rows = ["Filename,Date,Video Ground Truth,Audio Ground Truth,Finetuning Set"]
    for n in range(8):
        put(root, f"video-data/aB-{n}.mp4")
        labels = "Fake,Real" if n % 2 else "Real,Fake"
        rows.append(f"aB-{n}.mp4,2024-05-0{n + 1},{labels},{'test' if n < 4 else 'train'}")
    put_text(root, "audio-metadata-publish.csv", "Filename,Ground Truth,Finetuning Set\na.mp3,Fake,test\n")
    return put_text(root, "video-metadata-publish.csv", "\n".join(rows) + "\n")


def crops(root, put, folder, label, prefix="./datasets/rgb"):
    """Write a video's crops, and return its entry in a JSON file."""
    files = [f"{folder}/{number}.png" for number in ("000", "012")]
    put(root, *files)
    return {"label": label, "frames": [f"{prefix}/{file}" for file in files]}


def in_every_split(videos):
    return dict.fromkeys(("train", "val", "test"), videos)


def bench_ffpp(root, put, name="FaceForensics++"):
    content, methods = {}, dict(zip(("FF-DF", "FF-F2F", "FF-FS", "FF-NT"), METHODS, strict=True))
    labels = {"FF-real": "youtube"} | ({"FF-FH": name} if name == "FaceShifter" else methods)
    for label, source in labels.items():
        kind, names = ("original", PAIRS) if label == "FF-real" else ("manipulated", FAKE_NAMES)
        folder = f"FaceForensics++/{kind}_sequences/{source}/c23/frames"
        content[label] = {
            split: {"c23": {each: crops(root, put, f"{folder}/{each}", label) for each in names[split]}}
            for split in names
        }
    put(root, "FaceForensics++/manipulated_sequences/Deepfakes/c23/masks/000_003/000.png")
    return put_json(root, f"dataset_json/{name}.json", {name: content})


def bench_celebdf(root, put, name="Celeb-DF-v2"):
    """As in the release, train has every video, and val repeats test."""
    content = {}
    for word, folder, pattern in (
        ("real", "Celeb-real", "id{}_0000"),
        ("fake", "Celeb-synthesis", "id{}_id1_0000"),
    ):
        label = f"CelebDF{name[-2:]}_{word}"
        names = [pattern.format(n) for n in (0, 2, 3, 4)]
        videos = {
            each: crops(root, put, f"{name}/{folder}/frames/{each}", label, "D:\\rgb") for each in names
        }
        for video in videos.values():
            video["frames"] = [path.replace("/", "\\") for path in video["frames"]]
        test = {each: videos[each] for each in names[:2]}
        content[label] = {"train": videos, "val": test, "test": test}
    return put_json(root, f"dataset_json/{name}.json", {name: content})


def deepfakebench(root, put):
    bench_celebdf(bench_celebdf(bench_ffpp(root, put), put), put, "Celeb-DF-v1")
    ffpp = "FaceForensics++/{}_sequences/{}/c23/frames/{}"
    bench_ffpp(root, put, "FaceShifter")
    sets = {
        "DeepFakeDetection": {
            "DFD_real": ffpp.format("original", "actors", "01__kitchen_pan"),
            "DFD_fake": ffpp.format("manipulated", "DeepFakeDetection", "01_02__kitchen_pan__YR5OVD4S"),
        },
        "UADFV": {"UADFV_Real": "UADFV/real/frames/0000", "UADFV_Fake": "UADFV/fake/frames/0000_fake"},
        "DFDC": {"DFDC_Real": "DFDC/test/frames/aaa", "DFDC_Fake": "DFDC/test/frames/bbb"},
    }
    for name, folders in sets.items():
        content = {
            label: in_every_split({folder.rpartition("/")[2]: crops(root, put, folder, label)})
            for label, folder in folders.items()
        }
        put_json(root, f"dataset_json/{name}.json", {name: content})
    content = {}
    for path, fields in dfdcp_labels().items():
        folder, name = path.partition("/")[0], path.rpartition("/")[2][:-4]
        label = "DFDCP_Real" if fields["label"] == "real" else f"DFDCP_Fake{folder[-1]}"
        splits = content.setdefault(label, {"train": {}, "test": {}})
        splits[fields["set"]][name] = crops(root, put, f"DFDCP/{folder}/frames/{name}", label)
        splits["val"] = splits["test"]
    return put_json(root, "dataset_json/DFDCP.json", {"DFDCP": content})


def df40(root, put):
    """Its JSON files spell the folders otherwise than its archives do."""

    def listing(name, folders, rename=("", "")):
        content = {}
        for word, paths in zip(("Real", "Fake"), folders, strict=True):
            label = f"{name.partition('_')[0]}_{word}"
            videos = {path: crops(root, put, path, label, "deepfakes_detection_datasets") for path in paths}
            for video in videos.values():
                video["frames"] = [path.replace(*rename) for path in video["frames"]]
            content[label] = in_every_split(videos)
        put_json(root, f"dataset_json/{name}.json", {name: content})

    youtube = "FaceForensics++/original_sequences/youtube/c23/frames"
    celebrities = [f"Celeb-DF-v2/Celeb-real/frames/id{n}_0000" for n in (0, 1)]
    fakes = [f"simswap/ff/frames/{name}" for name in FAKE_NAMES["test"]]
    listing("simswap_ff", ([f"{youtube}/{n}" for n in PAIRS["test"]], fakes), ("/ff/", "/ffpp/"))
    listing("simswap_cdf", (celebrities, ["simswap/cdf/frames/id0_id1_0000"]), ("/cdf/", "/cdfv2/"))
    listing("DiT_cdf", (celebrities, ["DiT/cdf/Fake_from_Celeb-real/id1_0000"]), ("Fake_from_", ""))
    crops(root, put, f"{youtube}/000", "")
    crops(root, put, "Celeb-DF-v2/Celeb-real/frames/id2_0000", "")
    return put(root, *(f"stargan/{label}/{label}/{n}.jpg" for label in ("real", "fake") for n in (1, 2)))


MINIATURES = {
    each.__name__: each
    for each in (
        *(dfd, dfdcp, faceshifter, deeperforensics, ffiw, uadfv, celebdfpp, fakeavceleb, deepfakeeval),
        *(deepfakebench, df40),
    )
}
