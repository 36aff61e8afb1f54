"""The Faust agents: thin shells that carry Kafka's messages to and from the product's steps.

`analyse`, `cluster` and `enrich` each say what one kind of worker does with a batch; `step` is their
interface. `cli` starts a `process`, whose Faust `agent` hands batches to a `worker`.
"""
