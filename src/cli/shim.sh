#!/bin/sh
# Stands in for the build tool that it is named after; see `warpwise exec`.
prefix=${0%/*}/../../..
[ -x "$prefix/bin/warpwise" ] && prefix=$prefix/bin
exec "$prefix/warpwise" shim "${0##*/}" "$@"
