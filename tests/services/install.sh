#!/bin/sh
# Installs the programs that the tests run, where it may. Where it may not, the tests that need them skip.
cd "$(dirname "$0")/../.." || exit 1
tools=$PWD/.services/tools
PATH=$PATH:$tools/bin
has() { command -v "$1" >/dev/null; }

missing=
has redis-server || missing="$missing redis-server"
has java || missing="$missing default-jre-headless"
has mvn || missing="$missing maven"
has chromium || missing="$missing chromium"
if [ -n "$missing" ] && [ "$(id -u)" = 0 ] && has apt-get; then
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing && missing=
fi

wanted=
has docker-compose || wanted="$wanted docker-compose"
has kustomize || wanted="$wanted kustomize"
if [ -n "$wanted" ] && has micromamba; then
    [ -d "$tools/conda-meta" ] && verb=install || verb=create
    micromamba "$verb" -y -q -p "$tools" --override-channels -c conda-forge $wanted && wanted=
fi

# The oldest SQLite that the store supports, which is RHEL 9's.
old_sqlite=$PWD/.services/old-sqlite
if [ ! -d "$old_sqlite/lib" ] && has micromamba; then
    micromamba create -y -q -p "$old_sqlite" --override-channels -c conda-forge sqlite=3.34.0
fi

# Unpacked, because installing the package would start a server.
unpack_prometheus() (
    mkdir -p "$tools/bin" && folder=$(mktemp -d) && cd "$folder" || exit 1
    trap 'rm -rf "$folder"' EXIT
    apt-get download -qq prometheus 2>/dev/null || { apt-get update -qq && apt-get download -qq prometheus; } &&
        dpkg -x prometheus_*.deb . && mv usr/bin/prometheus usr/bin/promtool "$tools/bin"
)
if ! { has prometheus && has promtool; } && ! { has apt-get && unpack_prometheus; }; then
    missing="$missing prometheus"
fi

[ -z "$missing" ] || echo "WARNING: the tests against real servers need Debian's packages:$missing" >&2
[ -z "$wanted" ] || echo "WARNING: the tests of deploy/ need these, on PATH or by micromamba:$wanted" >&2
