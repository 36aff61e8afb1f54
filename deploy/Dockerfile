# From the repository's root:
#   docker build -f deploy/Dockerfile --target cpu -t storyforest-cpu .
#   docker build -f deploy/Dockerfile --target cuda -t storyforest-cuda .
# Each image holds the encoder at the revision that the code pins, d6cffd338414d6a1c1f5decfad5fec62eebc90d5.

FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/storyforest/bin:$PATH HF_HOME=/opt/storyforest/models PYTHONUNBUFFERED=1

FROM base AS venv
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/source/constraints.txt
COPY constraints.txt /source/
RUN python -m venv /opt/storyforest

FROM venv AS build-cpu
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu torch
COPY . /source
RUN sh /source/deploy/install.sh

# The usual torch brings its own CUDA libraries. The driver comes from the host.
FROM venv AS build-cuda
RUN pip install torch
COPY . /source
RUN sh /source/deploy/install.sh

FROM base AS runtime
RUN useradd --uid 10001 --user-group --home-dir /tmp --no-create-home storyforest \
    && install -d -o storyforest -g storyforest /backups /index /compiled
# Without a volume on /compiled, numba keeps its machine code under /tmp.
ENV HF_HUB_OFFLINE=1 NUMBA_CACHE_DIR=/compiled
USER 10001:10001
WORKDIR /tmp
EXPOSE 8000 9310
CMD ["storyforest", "--help"]

FROM runtime AS cuda
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY --from=build-cuda /opt/storyforest /opt/storyforest

FROM runtime AS cpu
COPY --from=build-cpu /opt/storyforest /opt/storyforest
