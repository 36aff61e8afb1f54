"""The figures in docs/benchmarks.md. They need the labelled news, whose folder STORYFOREST_DATA names."""
