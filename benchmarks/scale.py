"""The cluster step on Redis, with a small and a large window of the synthetic dense stream."""

import os
import subprocess
import sys
from itertools import islice
from pathlib import Path
from time import perf_counter

from storyforest.engine.engine import Engine, load_models
from storyforest.messages import parse_message
from storyforest.store import open_store
from tests.services import redis_server

SMALL, LARGE = 1, 10  # Tellings of the wire, so that both timings are of the same articles.
TIMED = 4096
BATCH = 256


def at_two_sizes():
    from benchmarks.dense import dense_stream
    from benchmarks.streams import analysed_wire

    wire, models = analysed_wire(), load_models()
    with redis_server() as url:
        engines = {size: Engine(open_store(url, str(size)), models) for size in (SMALL, LARGE)}
        streams = {size: dense_stream(wire, models.background) for size in engines}
        resident = []
        for size, engine in engines.items():
            for start in range(0, size * len(wire), 1024):
                engine.apply(list(islice(streams[size], min(1024, size * len(wire) - start))))
                if size == LARGE and start in (len(wire) // 1024 * 1024, size * len(wire) // 1024 * 1024):
                    resident.append(_resident())
        seconds = dict.fromkeys(engines, 0.0)
        for _ in range(TIMED // BATCH):
            for size, engine in engines.items():  # By turns, so that both meet the same machine.
                batch, start = list(islice(streams[size], BATCH)), perf_counter()
                engine.apply(batch)
                seconds[size] += perf_counter() - start
        for size in engines:
            each = seconds[size] / TIMED * 1000
            print(f"synthetic, {size * len(wire):,} in the window: {each:.2f} ms an article")
        print(f"ratio {seconds[LARGE] / seconds[SMALL]:.2f} (aim: 1.5)")
        grown = (resident[1] - resident[0]) / ((LARGE - 1) * len(wire))
        print(f"between the two, the owner grows by {grown / 1000:.1f} kB an article (aim: 6)")
        lines = "".join(message.model_dump_json() + "\n" for message in islice(streams[LARGE], BATCH))
        start = perf_counter()
        command = [sys.executable, "-m", "benchmarks.scale", url, str(LARGE)]
        subprocess.run(command, input=lines.encode(), check=True)
        print(f"a new owner starts, commits a batch and exits in {perf_counter() - start:.1f} s (aim: 30)")


def _resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def _take_over(url, forest):
    engine = Engine(open_store(url, forest), load_models())
    batch, before = list(map(parse_message, sys.stdin.buffer)), _resident()
    engine.claim()
    engine.apply(batch)
    held = engine.transact(lambda placer: len(placer.window))
    print(
        f"a new owner holds {held:,} articles in {(_resident() - before) / held / 1000:.1f} kB each (aim: 6)"
    )


if __name__ == "__main__":
    _take_over(*sys.argv[1:])
