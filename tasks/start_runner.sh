# shellcheck shell=sh
# Finds a Python and starts the runner, whose code follows on stdin.
# The controller sets `preferred` to the inventory's interpreter for .py files, if it names one.
#
# The first stage must parse on any Python. It leaves with 97, having read nothing, if that is
# too old, and starts again if 3.6 has a locale in which it would refuse names that are not ASCII.
# Collecting garbage as often as Python would costs a short run a tenth of its time.
stage='
import os, sys
if sys.version_info < (3, 6): sys.exit(97)
if sys.getfilesystemencoding() != "utf-8" and sys.argv[2:] == []:
    import locale
    for name in "C.UTF-8", "en_US.UTF-8":
        try: locale.setlocale(locale.LC_CTYPE, name)
        except locale.Error: continue
        os.environ["LC_ALL"] = name
        os.execv(sys.executable, [sys.executable, "-IBSc", sys.argv[1], "orch-runner", "again"])
import gc
gc.set_threshold(200000)
import importlib.util, json, marshal, zlib
def read(size):
    data = b""
    while len(data) < size: data += os.read(0, size - len(data)) or sys.exit(1)
    return data
magic, compiled, source = [read(int(read(8))) for _ in range(3)]
bytecode = magic == importlib.util.MAGIC_NUMBER
def unpack(data): return (marshal if bytecode else json).loads(zlib.decompress(data))
modules = unpack(compiled if bytecode else source)
first = modules["bootstrap.py"]
exec(marshal.loads(first) if bytecode else first)
start(modules, unpack, bytecode)
'
for python in ${preferred:+"$preferred"} python3 /usr/libexec/platform-python /usr/bin/python3 \
    /usr/local/bin/python3 python3.15 python3.14 python3.13 python3.12 python3.11 python3.10 \
    python3.9 python3.8 python3.7 python3.6 python; do
    command -v "$python" >/dev/null 2>&1 || continue
    "$python" -IBS -X utf8 -c "$stage" "$stage"
    status=$?
    # Python 2 leaves with 2, since it does not know -I.
    case $status in 2 | 97 | 126 | 127) ;; *) exit $status ;; esac
done
exit 97
