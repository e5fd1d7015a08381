#!/bin/sh
# Installs what is missing of Qt's system libraries ("qt"), Python's venv module ("venv") or Wine ("wine").
# Does nothing outside Debian and Ubuntu.
set -eu
command -v dpkg-query >/dev/null && command -v apt-get >/dev/null || exit 0

case "$1" in
venv) wanted="python3-venv" ;;
wine) wanted="wine wine64 xvfb xauth binutils-mingw-w64-x86-64 fonts-dejavu-core" ;;
qt) wanted="libglib2.0-0 libgl1 libegl1 libfontconfig1 libdbus-1-3 libxkbcommon0 fonts-dejavu-core
    libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0" ;;
esac

missing=""
for package in $wanted; do
    # Newer releases add "t64" to some names.
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" "${package}t64" 2>/dev/null |
        grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing system packages:$missing"
[ "$(id -u)" = 0 ] && as_root="" || as_root="sudo"
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
