"""python -m benchmarks [NAME...]"""

import sys

from benchmarks import ablation, accuracy, paths, speed, trees
from tests.data import DATA

BENCHMARKS = {
    "accuracy": accuracy.alone_and_together,
    "order": accuracy.order_of_arrival,
    "resume": paths.resume_on_both_stores,
    "kafka": paths.through_kafka,
    "speed": speed.against_the_bare_encoder,
    "trees": trees.largest,
    "facets": ablation.without_each_facet,
}

if not DATA.is_dir():
    sys.exit("The labelled news is absent. STORYFOREST_DATA names its folder.")
if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"There is no benchmark {unknown.pop()}. Choose from: {', '.join(BENCHMARKS)}.")
sys.stdout.reconfigure(line_buffering=True)
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n# {name}")
    BENCHMARKS[name]()
