#!/bin/sh
# Installs a wheel of this checkout, or the requirement given, into a new environment elsewhere, and uses it.
set -eu
project=$(cd "$(dirname "$0")/.." && pwd)
elsewhere=$(mktemp -d)
trap 'rm -rf "$elsewhere"' EXIT
cd "$elsewhere"

"$project/.venv/bin/python" -m venv env
if [ $# -eq 0 ]; then
    env/bin/pip wheel --quiet --no-deps --wheel-dir wheel "$project"
    set -- wheel/*.whl
fi
env/bin/pip install --quiet --no-compile --constraint "$project/requirements.txt" "$@"

env/bin/hsiviewer --version
env/bin/hsiviewer-window --help >/dev/null
env/bin/hsiviewer detect --demo --export all --out results >/dev/null
test -s results/report.html
QT_QPA_PLATFORM=offscreen XDG_CONFIG_HOME="$PWD" XDG_DATA_HOME="$PWD" env/bin/python - <<'PYTHON'
import os
from PyQt6.QtCore import QTimer
from hsiviewer.cli import main
from hsiviewer.gui.shell.window import MainWindow

def inspect(window):
    if window.workspace.display.image is None:
        return QTimer.singleShot(50, lambda: inspect(window))
    icons = window.windowIcon(), window.commands.actions["Open"].icon()
    whole = window.bands.preset.currentText() == "True colour" and not any(icon.pixmap(16).isNull() for icon in icons)
    print("The installed window shows the demo." if whole else "Icons or presets are missing.", flush=True)
    os._exit(not whole)

MainWindow.showEvent = lambda window, _: (inspect(window), QTimer.singleShot(120_000, lambda: os._exit(1)))[0]
main(["--demo"])
PYTHON
