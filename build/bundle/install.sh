#!/bin/sh
# Installs this folder with a menu entry and the `glycast` command: for everyone when run as root, and
# otherwise for this user. `install.sh --remove` undoes it. Neither touches settings or patient records.
set -eu

if [ "$(id -u)" = 0 ]; then usual=/usr/local; else usual=$HOME/.local; fi
prefix=${PREFIX:-$usual}
source=$(cd "$(dirname "$0")" && pwd -P)
program=$prefix/lib/glycast
entry=$prefix/share/applications/glycast.desktop
icon=$prefix/share/icons/hicolor/scalable/apps/glycast.svg

case "${1:-}" in
"") ;;
--remove)
    rm -rf "$program" "$entry" "$icon" "$prefix/bin/glycast" "$prefix/bin/glycast-window"
    echo "Glycast is removed from $prefix. Settings and patient records are kept."
    exit
    ;;
*)
    echo "usage: [PREFIX=FOLDER] install.sh [--remove]" >&2
    exit 2
    ;;
esac

umask 022
mkdir -p "$prefix/lib" "$prefix/bin" "$(dirname "$entry")" "$(dirname "$icon")"
# The earlier version goes only once this one has been copied whole.
rm -rf "$program.new"
cp -RP "$source" "$program.new"
chmod -R a+rX "$program.new"
rm -rf "$program"
mv "$program.new" "$program"

ln -sf "$program/glycast" "$program/glycast-window" "$prefix/bin/"
cp "$program/glycast.svg" "$icon"
{
    grep -v '^Exec=' "$program/glycast.desktop"
    printf 'Exec="%s/glycast-window" %%f\n' "$program"
} >"$entry"
echo "Glycast is installed in $program, and is in the applications menu."
echo "To check it, run: $prefix/bin/glycast self-test"
