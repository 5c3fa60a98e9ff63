import pytest

from fakeline.pipeline.store.entry import StoreEntry


@pytest.mark.parametrize("harm", ["alter", "delete", "cut the seal"])
def test_damaged_work_is_named_and_set_aside(tmp_path, capsys, harm):
    entry = StoreEntry(tmp_path / "key")
    entry.folder.mkdir()
    (entry.folder / "curves.csv").write_text("1,2")
    assert not entry.finished()
    entry.seal()
    assert entry.finished()
    if harm == "delete":
        (entry.folder / "curves.csv").unlink()
    else:
        (entry.folder / ("curves.csv" if harm == "alter" else "seal.json")).write_text("1,3")
    assert not entry.finished()
    assert ("seal.json" if harm == "cut the seal" else "curves.csv") in capsys.readouterr().err
    assert len(list(tmp_path.glob("key.damaged-*/seal.json"))) == 1
