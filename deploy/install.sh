#!/bin/sh
# A step of the Dockerfile. The encoder goes into the image, so that a container downloads nothing.
# `load_encoder` takes the pinned revision, DEFAULT_REVISION in models/storyforest_models/encoder.
set -eu
pip install "$(dirname "$0")/.."
python -c "from storyforest_models.encoder import load_encoder; load_encoder(device='cpu')"
chmod -R a+rX "$HF_HOME"
