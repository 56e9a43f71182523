#!/bin/sh
# Runs a command with a fresh Wine that is gone afterwards, and with no network but its own loopback.
# On Debian it needs: apt-get install --no-install-recommends wine wine64 binutils-mingw-w64-x86-64 iproute2
set -eu
[ -n "${LOAM_WINE_ISOLATED:-}" ] || LOAM_WINE_ISOLATED=1 exec unshare --net --map-root-user "$0" "$@"
ip link set lo up

WINEPREFIX=$(mktemp -d)
export WINEPREFIX WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=' # no Mono, Gecko or menu entries
trap 'wineserver --kill; wineserver --wait; rm -rf "$WINEPREFIX"' EXIT
wineserver --persistent
wineboot --init 2>"$WINEPREFIX/boot.log" || { cat "$WINEPREFIX/boot.log" >&2; exit 1; } # it complains of having no 32-bit part
winecfg -v win10

# Go's runtime needs ProcessPrng, which Wine 8 lacks. This library has no code: it passes the call on to RtlGenRandom.
printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$WINEPREFIX/prng.def"
x86_64-w64-mingw32-ld --shared --entry 0 -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" "$WINEPREFIX/prng.def"

"$@"
