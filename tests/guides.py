"""Follows a guide in the docs from top to bottom, in this process.

`sh` and `python` blocks are run. A `text` block is what the command before it must print. A block without a
language is an illustration, which other weights may change.
"""

import re
import shlex
import subprocess
from argparse import ArgumentParser
from pathlib import Path

import httpx

from storyforest.shells.alerts.settings import read_settings
from tests.commands import invoke
from tests.serving import serving

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\S.*(?:\n .*)*", re.MULTILINE)  # Its further lines are indented.
DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def curl(arguments, address):
    """Sends the request of a curl command to the test's own server."""
    parser = ArgumentParser()
    parser.add_argument("url")
    parser.add_argument("-X", dest="method")
    parser.add_argument("-H", dest="headers", action="append", default=[])
    parser.add_argument("-d", dest="body")
    given = parser.parse_args(arguments)
    assert given.url.startswith(f"{DEFAULT_ADDRESS}/")
    answer = httpx.request(
        given.method or ("POST" if given.body else "GET"),
        address + given.url.removeprefix(DEFAULT_ADDRESS),
        headers=dict(header.split(": ") for header in given.headers),
        content=given.body,
        timeout=60,
        trust_env=False,
        verify=False,  # No certificates to load.
    )
    return answer.raise_for_status().text


class Terminal:
    """Runs a guide's blocks. `printed` keeps what each command printed, and `names` what Python defined."""

    def __init__(self, servers):
        self.servers, self.variables, self.address, self.printed, self.names = servers, {}, None, {}, {}

    def follow(self, guide):
        for language, block in BLOCK.findall(guide):
            if language == "sh":
                for line in COMMAND.findall(block.replace("\\\n", "")):
                    self.run(line)
            elif language == "python":
                exec(block, self.names)
            elif language == "text":
                assert self.printed[line].split() == block.split(), f"{line}\n{self.printed[line]}"

    def run(self, line):
        match shlex.split(line.removesuffix(" &")):
            case ["export", setting]:
                self.variables.update([setting.split("=")])
            case ["storyforest", "serve"]:
                self.serve()
            case ["storyforest", "serve", "--searches", path]:
                self.serve(alerts=read_settings(Path(path)))
            case [*words, ">", path]:
                self.printed[line] = self.output_of(words)
                Path(path).write_text(self.printed[line], "utf-8")
            case words:
                self.printed[line] = self.output_of(words)

    def serve(self, **settings):
        store, forest = (
            self.variables["STORYFOREST_STORE"],
            self.variables.get("STORYFOREST_FOREST", "default"),
        )
        self.address = self.servers.enter_context(serving(store, forest=forest, **settings))

    def output_of(self, words):
        match words:
            case ["storyforest", *arguments]:
                return invoke(*arguments, env=self.variables).stdout
            case ["curl", *arguments]:
                return curl(arguments, self.address)
            case ["head" | "sed", *_]:
                return subprocess.check_output(words, encoding="utf-8")
        raise AssertionError(f"The test cannot run this: {shlex.join(words)}")
