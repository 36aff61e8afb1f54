from contextlib import ExitStack

from tests.data import ROOT
from tests.guides import DEFAULT_ADDRESS, Terminal


def test_the_tutorial_works_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    with ExitStack() as servers:
        terminal = Terminal(servers)
        terminal.follow((ROOT / "docs" / "tutorial.md").read_text("utf-8"))

    printed = terminal.printed
    assert [line for line, output in printed.items() if not output.strip()] == []
    assert "Harrowmere" in printed["storyforest show story-1"]
    assert terminal.names["added"].new == 1
    assert "The Harrowmere disaster" in printed[f"curl {DEFAULT_ADDRESS}/v1/stories/story-1"]
    assert (tmp_path / "tutorial.db.search").is_dir()
