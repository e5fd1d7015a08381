#!/bin/sh
# Runs the tests on Windows Python and the Windows wheels, under Wine. The arguments go to pytest.
# It needs Debian or Ubuntu on x86-64, and micromamba. Everything is kept in .wine, or in WINDOWS_HOME.
set -eu
project=$(cd "$(dirname "$0")/.." && pwd)
home=${WINDOWS_HOME:-$project/.wine}
python=$home/python
packages=$python/Lib/site-packages

export WINEPREFIX="$home/prefix" WINEDEBUG=-all WINEPATH="Z:$python;Z:$python/Library/bin"
export PYTHONPATH="Z:$project"
export WINEDLLOVERRIDES="ucrtbase=n,b;msvcp140=n,b;vcruntime140=n,b;vcruntime140_1=n,b;mscoree=;mshtml=;winedbg.exe="

install_python() {
    command -v micromamba >/dev/null || { echo "Install micromamba first: it fetches Windows Python." >&2; exit 1; }
    micromamba create --yes --quiet --prefix "$python" --platform win-64 --channel conda-forge python=3.12
    xvfb-run --auto-servernum sh -c 'wineboot --init && winecfg -v win10 && wineserver --wait'
}

# These gaps are Wine 8's own, and Windows has none of them.
work_around_wine() {
    mkdir -p "$packages"
    cat >"$packages/sitecustomize.py" <<'PYTHON'
import _winapi, ntpath, sys, time

sys.modules["_wmi"] = None
del _winapi.CopyFile2
# Dask waits for the clock to repeat a value, as Windows' coarser clock does.
time.time = lambda: time.time_ns() // 1_000_000 / 1000


def final_name(path, ask=ntpath._getfinalpathname):
    try:
        return ask(path)
    except OSError as error:
        if error.winerror != 234:  # Wine's buffer holds no more than 260 characters
            raise
        return ntpath.abspath(path)


ntpath._getfinalpathname = final_name
PYTHON
    [ ! -f "$python/bcryptprimitives.dll" ] || return 0
    printf 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$home/random.def"
    x86_64-w64-mingw32-ld --shared --entry 0 -o "$python/bcryptprimitives.dll" "$home/random.def"
}

install_packages() {
    # Later versions of Qt need icuuc.dll, which Wine 8 lacks.
    { grep -v '^pyqt6\(-qt6\)\?==' "$project/requirements.txt"; echo 'pyqt6==6.9.*'; } >"$home/requirements.txt"
    "$project/.venv/bin/uv" pip install --quiet --python "$project/.venv/bin/python" --python-version 3.12 \
        --python-platform x86_64-pc-windows-msvc --target "$packages" --requirement "$home/requirements.txt"
    cp "$project/requirements.txt" "$home/installed.txt"
}

sh "$project/scripts/system-packages.sh" wine
mkdir -p "$home"
[ -f "$python/bcryptprimitives.dll" ] || install_python
work_around_wine
cmp --silent "$project/requirements.txt" "$home/installed.txt" || install_packages

cd "$project"
# Wine gives Python usable standard streams only if they are pipes, and a pipe hides the exit status.
{ : | xvfb-run --auto-servernum wine "$python/python.exe" -m pytest "$@" 2>&1 && echo 0 >"$home/status" || echo $? >"$home/status"; } | cat
exit "$(cat "$home/status")"
