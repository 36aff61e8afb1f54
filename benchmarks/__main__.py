"""python -m benchmarks [NAME...]; with no name, the headline figures."""

import sys

from benchmarks import (
    ablation,
    accuracy,
    alert_rules,
    alerts,
    brokers,
    deep,
    edges,
    facts,
    faults,
    frames,
    gpu,
    latency,
    paths,
    queries,
    reading,
    scale,
    search,
    sizing,
    speed,
    startup,
    trees,
)
from tests.data import DATA

HEADLINES = {
    "accuracy": accuracy.both_profiles,
    "mixed": accuracy.mixed_with_the_wire,
    "speed": speed.against_the_bare_encoder,
    "fast": speed.against_tf_idf,
    "headlines": speed.cluster_step_on_headlines,
    "scale": scale.at_two_sizes,
    "latency": latency.at_half_the_top_rate,
}
BENCHMARKS = HEADLINES | {
    "together": accuracy.in_one_forest,
    "thinned": accuracy.thinned,
    "order": accuracy.order_of_arrival,
    "million": scale.to_a_million,
    "indexed-ingest": queries.rate_of_ingest,
    "large-event": scale.in_a_large_event,
    "runtimes": speed.runtimes,
    "gpu": gpu.analysers_on_one_card,
    "startup": startup.of_short_commands,
    "resume": paths.resume_on_both_stores,
    "kafka": paths.through_kafka,
    "trees": trees.largest,
    "edges": edges.held_out,
    "edge-folds": edges.cross_validated,
    "frames": frames.shown_and_right,
    "merges": frames.merges,
    "summaries": trees.summaries,
    "queries": queries.at_two_sizes,
    "search": search.against_a_scan,
    "reading": reading.ten_times_larger,
    "sizing": sizing.bytes_an_article,
    "faults": faults.against_a_calm_run,
    "alert-rules": alert_rules.in_real_outages,
    "brokers": brokers.each_killed_in_turn,
    "backfill": faults.backfill,
    "alerts": alerts.across_a_kill,
    "deep": deep.against_standard,
    "facts": facts.draw_for_reading,
    "ablation": ablation.without_each_part,
    "cig-parts": deep.without_each_part,
    "gcgcn-blocks": facts.without_each_block,
}

if not DATA.is_dir():
    sys.exit("The labelled news is absent. STORYFOREST_DATA names its folder.")
if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"There is no benchmark {unknown.pop()}. Choose from: {', '.join(BENCHMARKS)}.")
sys.stdout.reconfigure(line_buffering=True)
for name in sys.argv[1:] or HEADLINES:
    print(f"\n# {name}")
    BENCHMARKS[name]()
