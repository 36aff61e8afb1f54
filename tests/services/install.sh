#!/bin/sh
# Installs Redis, Java, Maven and Chromium where it may. Where it may not, the tests that need them skip.
missing=
command -v redis-server >/dev/null || missing="$missing redis-server"
command -v java >/dev/null || missing="$missing default-jre-headless"
command -v mvn >/dev/null || missing="$missing maven"
command -v chromium >/dev/null || missing="$missing chromium"
[ -n "$missing" ] || exit 0
if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
    apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing && exit 0
fi
echo "WARNING: not installed, and the tests against real servers need them:$missing" >&2
