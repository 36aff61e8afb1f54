"""Follows docs/desk.md. Its receiver listens on a free port, which the copy of its settings then names."""

import csv
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx

import storyforest
from tests.data import ROOT
from tests.guides import DEFAULT_ADDRESS, Terminal
from tests.news import SAMPLE, read_jsonl
from tests.serving import wait_for


class DeskTerminal(Terminal):
    def run(self, line):
        if line != "python examples/receiver.py &":
            return super().run(line)
        command = [sys.executable, "-X", "utf8", "examples/receiver.py", "0"]
        with Path("room.txt").open("w") as room:
            self.servers.callback(self.servers.enter_context(subprocess.Popen(command, stdout=room)).kill)
        address = wait_for(lambda: re.search(r"(http\S+)\n", self.heard))[1]
        settings = Path("examples/searches.toml")
        settings.write_text(settings.read_text().replace("http://127.0.0.1:9000", address))
        return None

    @property
    def heard(self):
        return Path("room.txt").read_text("utf-8")


def test_the_desks_day_goes_as_written(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    guide, rows = (ROOT / "docs" / "desk.md").read_text("utf-8"), read_jsonl(SAMPLE)
    day, evening, purge, drop = re.split(r"^## [489]\. ", guide, flags=re.MULTILINE)
    with ExitStack() as servers:
        terminal = DeskTerminal(servers)
        printed = terminal.printed
        terminal.follow(day)
        wait_for(lambda: "New story for “Corvane Air”" in terminal.heard)
        assert terminal.heard.count("New story") == 1

        terminal.follow(evening)
        briefing = printed["storyforest briefing --cursor-file last.cursor"]
        assert ": 5 articles in " in briefing and "Corvane" in briefing and "Follows from" in briefing
        assert f"{DEFAULT_ADDRESS}/stories/" in Path("briefing.html").read_text("utf-8")
        assert capsys.readouterr().out.startswith("2025-03-10 06:30:00+00:00 northwire.example")
        with Path("negative.csv").open(encoding="utf-8-sig") as table:
            reaches = {row["id"]: row["meta.reach"] for row in csv.DictReader(table)}
        assert reaches == {"sample-013": "40000", "sample-016": "15000"}
        pages = re.findall(rf"at {re.escape(DEFAULT_ADDRESS)}(/\S+\w)", evening)
        assert [httpx.get(terminal.address + it, timeout=60, verify=False).is_success for it in pages] == [
            True
        ] * 2

        terminal.follow(purge)
        kept = {row["id"] for row in rows if row["source"] != "eveningpost.example"}
        assert f"articles: {80 - len(kept)}\n" in printed["storyforest purge --source eveningpost.example"]
        with storyforest.open("desk.db", "corvane") as forest:
            assert {article.id for article in forest.articles()} == kept
        terminal.follow(drop)

    assert [line for line, output in printed.items() if not output.strip()] == []
    assert "saved searches: 1" in printed["storyforest drop --forest corvane"]
    with storyforest.open("desk.db") as forest:
        assert not forest.forests()
