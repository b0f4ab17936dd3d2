import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from skill_evals.sandbox import sandbox
from tests.sandbox import guards

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
LINUX = sys.platform == "linux"
needs_root = pytest.mark.skipif(not LINUX or os.geteuid() != 0, reason="only root on Linux can take this role")


def table_of(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def assert_table_holds(table):
    def here(results):
        return {name: result for name, result in results.items() if LINUX or name not in guards.LINUX_ONLY}

    assert table["unavailable"] == ""
    assert set(table["confined"]) == {*guards.GUARDS, *guards.STAGED}
    assert [name for name, through in here(table["unconfined"]).items() if not through] == []
    assert [name for name, through in here(table["confined"]).items() if through] == []
    assert {name: why for name, why in here(table["work"]).items() if why and name not in table["missing"]} == {}


def test_the_guards_hold_for_this_user():
    assert_table_holds(table_of(sys.executable, guards.__file__))


@needs_root
def test_the_guards_hold_for_root_in_a_container():
    like_docker = Path(__file__).with_name("like_docker.py")
    assert_table_holds(table_of(sys.executable, like_docker, sys.executable, guards.__file__))


@needs_root
def test_the_guards_hold_for_an_ordinary_user():
    import py_landlock
    import pyseccomp

    # A copy, since that user may have no way into the checkout.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        shutil.copytree(Path(sandbox.__file__).parent, f"{folder}/skill_evals/sandbox")
        shutil.copytree(Path(py_landlock.__file__).parent, f"{folder}/py_landlock")
        for file in (pyseccomp.__file__, guards.__file__):
            shutil.copy(file, folder)
        options = {"cwd": folder, "env": {"PATH": "/usr/local/bin:/usr/bin:/bin"}, **NOBODY}
        assert_table_holds(table_of(python_for_nobody(), "guards.py", **options))


def python_for_nobody():
    for python in (Path(sys.executable).resolve(), "/usr/bin/python3"):
        with suppress(OSError, subprocess.CalledProcessError):
            subprocess.run([python, "-c", "import tomllib"], check=True, capture_output=True, **NOBODY)
            return python
    pytest.skip("an ordinary user can run no Python 3.11 here")
