"""Follows docs/tutorial.md from top to bottom, in this process.

`sh` and `python` blocks are run. A `text` block is what the command before it must print. A block without a
language is an illustration, which other weights may change.
"""

import re
import shlex
from argparse import ArgumentParser
from contextlib import ExitStack

import httpx

from tests.commands import invoke
from tests.data import ROOT
from tests.serving import serving

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def curl(arguments, address):
    """Sends the request of a curl command to the test's own server."""
    parser = ArgumentParser()
    parser.add_argument("url")
    parser.add_argument("-H", dest="headers", action="append", default=[])
    parser.add_argument("-d", dest="body")
    given = parser.parse_args(arguments)
    assert given.url.startswith(f"{DEFAULT_ADDRESS}/")
    answer = httpx.request(
        "POST" if given.body else "GET",
        address + given.url.removeprefix(DEFAULT_ADDRESS),
        headers=dict(header.split(": ") for header in given.headers),
        content=given.body,
        timeout=60,
        trust_env=False,
    )
    return answer.raise_for_status().text


class Terminal:
    """Runs the tutorial's command lines, and keeps what each printed."""

    def __init__(self, servers):
        self.servers, self.variables, self.address, self.printed = servers, {}, None, {}

    def run(self, line):
        match shlex.split(line):
            case ["export", setting]:
                self.variables.update([setting.split("=")])
            case ["storyforest", "serve"]:
                self.address = self.servers.enter_context(serving(self.variables["STORYFOREST_STORE"]))
            case ["storyforest", *arguments]:
                self.printed[line] = invoke(*arguments, env=self.variables).stdout
            case ["curl", *arguments]:
                self.printed[line] = curl(arguments, self.address)
            case _:
                raise AssertionError(f"The test cannot run this: {line}")


def test_the_tutorial_works_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    names = {}
    with ExitStack() as servers:
        terminal = Terminal(servers)
        for language, block in BLOCK.findall((ROOT / "docs" / "tutorial.md").read_text("utf-8")):
            if language == "sh":
                for line in block.replace("\\\n", "").splitlines():
                    terminal.run(line)
            elif language == "python":
                exec(block, names)
            elif language == "text":
                assert terminal.printed[line].split() == block.split()

    printed = terminal.printed
    assert [line for line, output in printed.items() if not output.strip()] == []
    assert "Harrowmere" in printed["storyforest show story-1"]
    assert names["added"].new == 1
    assert "The Harrowmere disaster" in printed[f"curl {DEFAULT_ADDRESS}/v1/stories/story-1"]
    assert (tmp_path / "tutorial.db.search").is_dir()
