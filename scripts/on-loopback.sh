#!/bin/sh
# Runs a command in a network namespace that has only loopback. Linux only, with `unshare` and `ip`.
set -eu
exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' on-loopback "$@"
