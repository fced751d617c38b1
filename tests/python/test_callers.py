"""`tune` from scripts and notebooks, and the program's other commands on its runs."""

import json
import os
import pty
import re
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest
from support import python, run, write

KERNELS = """
    import time
    import numpy as np

    DELAY = {delay}

    def make(n):
        return np.random.rand(n), 2.0

    def scale(x, factor, way):
        time.sleep(DELAY + (0.03 if way == "slow" else 0))
        return x * (1 if way == "wrong" else factor)

    def plain(x, factor):
        return factor * x
"""

SCRIPT = """
    import sys, threading, time
    import numpy as np
    import kernels, truetune

    print("the script runs")
    threading.Thread(target=time.sleep, args=(100,), daemon=True).start()
    result = truetune.tune(kernels.scale, kernels.make(500), {"way": ["slow", "wrong", "quick"]}, kernels.plain,
                           trials=3, finals="1s", out=sys.argv[1])
    print(result.best)
"""


def processes_in(folder):
    """Those whose working directory it is, but for this one."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cwd").resolve(strict=True) == folder and int(process.name) != os.getpid():
                found.append((process / "cmdline").read_bytes())
        except OSError:
            continue
    return found


def test_a_scripts_runs_serve_the_other_commands(tmp_path):
    # A busy machine wakes a sleeper some milliseconds late, so a shorter baseline would be mostly noise.
    write("kernels.py", KERNELS.format(delay=0.01))
    write("script.py", SCRIPT)
    assert python("script.py", "old.jsonl").stdout == "the script runs\n{'way': 'quick'}\n"
    assert processes_in(tmp_path) == []
    assert "way=quick" in run("tune", "report", "old.jsonl").stdout
    assert "way" in run("tune", "explain", "old.jsonl").stdout

    # A bench takes the module as it is today, and a new run has other random values.
    write("kernels.py", KERNELS.format(delay=0.08))
    run("tune", "bench", "old.jsonl", "--budget", "4s", "--out", "bench.jsonl")
    python("script.py", "new.jsonl")
    for later in ("bench.jsonl", "new.jsonl"):
        assert "slower" in run("tune", "compare", "old.jsonl", later, status=1).stdout


def test_a_bench_does_not_take_a_saved_function_for_its_edited_version():
    script = """
        import numpy, truetune
        def scaled(x, way):
            return x * 3
        truetune.tune(scaled, (numpy.linspace(1, 2, 100),), {"way": [1]}, trials=1, finals="0.5s", out="old.jsonl")
        """
    write("script.py", script)
    python("script.py")
    run("tune", "bench", "old.jsonl", "--budget", "2s", "--out", "same.jsonl")
    write("script.py", script.replace("x * 3", "x * 4"))
    assert "script.py has changed" in run("tune", "bench", "old.jsonl", "--out", "new.jsonl", status=2).stderr


SCALED = "def scaled(x, way):\n    return x * {factor}\n"
SCALING_SCRIPT = """
    import sys, numpy, truetune, kernels
    x = numpy.random.default_rng(int(sys.argv[2])).random(200_000)
    truetune.tune(kernels.scaled, (x,), {"way": [1]}, trials=1, finals="0.5s", out=sys.argv[1])
    """


def test_a_function_that_turns_wrong_without_a_reference_fails_against_its_baseline():
    def compared(later):
        return run("tune", "compare", "old.jsonl", later, status=None).stdout

    write("script.py", SCALING_SCRIPT)
    write("kernels.py", SCALED.format(factor=3))
    python("script.py", "old.jsonl", 1)
    python("script.py", "other-values.jsonl", 2)
    assert "the answer was not compared, since the input values" in compared("other-values.jsonl")

    write("kernels.py", SCALED.format(factor="0.1 * 30"))
    python("script.py", "rounded.jsonl", 1)
    assert "answer" not in compared("rounded.jsonl")

    write("kernels.py", SCALED.format(factor=3.001))
    python("script.py", "new.jsonl", 1)
    run("tune", "bench", "old.jsonl", "--budget", "2s", "--out", "bench.jsonl", status=1)
    for later in ("new.jsonl", "bench.jsonl"):
        assert "the answer has changed since the baseline" in compared(later)


def test_a_change_in_one_channel_of_a_scripts_model_shows_against_its_baseline():
    script = """
        import sys, numpy, truetune
        class Tint:
            def apply(self, image):
                return image * [1, 3, 1]
        def tinted(model, image, way):
            return model.apply(image)
        image = numpy.random.default_rng(1).random((256, 256, 3))
        truetune.tune(tinted, (Tint(), image), {"way": [1]}, trials=1, finals="0.5s", out=sys.argv[1])
        """
    write("script.py", script)
    python("script.py", "old.jsonl")
    write("script.py", script.replace("[1, 3, 1]", "[1, 4, 1]"))
    python("script.py", "new.jsonl")
    assert "the answer has changed" in run("tune", "compare", "old.jsonl", "new.jsonl", status=1).stdout


BATCH_SCRIPT = """
    import sys, numpy, truetune, kernels
    def activation(values):
        return values * 2
    batch = {"x": numpy.random.default_rng(1).random(2000), "rate": 0.1}
    args = (batch, [activation], {"mean", "max", "min", "std", "sum"})
    truetune.tune(kernels.step, args, {"way": [1]}, trials=1, finals="0.5s", out=sys.argv[1])
    """
BATCH_KERNELS = """
    def step(batch, layers, names, way):
        y = layers[0](batch["x"] * batch["rate"])
        return y.reshape(40, 50)
    """


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("0.1", "0.2", "the answer was not compared, since the input values"),
        ("40, 50", "50, 40", "the answer has changed"),
        ("y.reshape(40, 50)", "y, y.sum()", "since the new run has no such output"),
    ],
)
def test_a_baseline_tells_other_inputs_from_other_outputs(old, new, verdict):
    write("script.py", BATCH_SCRIPT)
    write("kernels.py", BATCH_KERNELS)
    python("script.py", "old.jsonl")
    write("script.py", BATCH_SCRIPT.replace(old, new))
    write("kernels.py", BATCH_KERNELS.replace(old, new) + "\n")
    python("script.py", "new.jsonl")
    compared = run("tune", "compare", "old.jsonl", "new.jsonl", status=None)
    assert verdict in compared.stdout


def test_a_bench_does_not_run_the_old_version_of_a_callback_in_a_list():
    write("script.py", BATCH_SCRIPT)
    write("kernels.py", BATCH_KERNELS)
    python("script.py", "old.jsonl")
    write("script.py", BATCH_SCRIPT.replace("* 2", "* 5"))
    assert "script.py has changed" in run("tune", "bench", "old.jsonl", "--budget", "2s", status=2).stderr


def test_a_package_installed_beside_the_users_files_is_not_the_users():
    for folder in ("library", "own", "library-1.0.dist-info"):
        Path(folder).mkdir()
    write("library-1.0.dist-info/METADATA", "Name: library\nVersion: 1.0\n")
    write("library-1.0.dist-info/RECORD", "library/__init__.py,,\n")
    for package in ("library", "own"):
        write(f"{package}/__init__.py", "def double(x, way):\n    return x * 2\ndef hook():\n    pass\n")
    script = """
        import importlib, sys, numpy, truetune
        package = importlib.import_module(sys.argv[1])
        package.hook = lambda: 1
        truetune.tune(package.double, (numpy.random.rand(100),), {"way": [1]}, trials=1, finals="0.5s")
        """
    write("script.py", script)
    python("script.py", "library")
    assert "own.hook is not what its file now holds" in python("script.py", "own", status=1).stderr


def test_a_config_file_names_a_modules_functions():
    write("kernels.py", KERNELS.format(delay=0.001))
    write(
        "scale.toml",
        """
        plugin = "python"
        [problem]
        function = "kernels:scale"
        args = "kernels:make"
        reference = "kernels:plain"
        n = 500
        awkward = [{ n = 37 }]
        [parameters]
        way = ["slow", "wrong", "quick"]
        """,
    )
    result = json.loads(run("tune", "--config", "scale.toml", "--trials=3", "--finals=1s", "--json").stdout)
    assert result["best"]["config"]["way"] == "quick"
    assert {"other sizes", "other values"} <= {one["name"] for one in result["promises"] if one["established"]}
    failed = run("tune", "--config", "scale.toml", "--set", "function=kernels:absent", status=2)
    assert "kernels:absent cannot be loaded" in failed.stderr

    write("night.toml", '[search]\ntrials = 3\nfinals = "1s"\n[problems.scale]\nconfig = "scale.toml"\n')
    run("tune", "matrix", "night.toml", "--out", "nights")
    assert "way=quick" in run("tune", "report", "nights").stdout


def test_a_packages_function_runs_as_the_caller_has_it():
    Path("package").mkdir()
    write("package/__init__.py", "")
    write("package/ops.py", "FACTOR = 2\ndef scale(x, way):\n    return x * (FACTOR if way else 3)\n")
    write(
        "script.py",
        """
        import pathlib, numpy, truetune
        from package import ops

        def search():
            args = (numpy.arange(50.0),)
            return truetune.tune(ops.scale, args, {"way": [0, 1]}, lambda x: x * 5, trials=2, finals=0.5)

        ops.FACTOR = 5
        print(search().best)
        pathlib.Path(ops.__file__).write_text("def scale(x, way):\\n    return x * 5\\n")
        search()
        """,
    )
    done = python("-B", "script.py", status=1)
    assert done.stdout == "{'way': 1}\n"
    assert "package.ops.scale is not what its file now holds" in done.stderr


def test_code_that_is_in_no_file_is_sent_with_its_source():
    cell = "def f(x, way):\n    return x * 2 if way else x.missing\n"
    done = python(
        "-c",
        f"""if True:
        import linecache, numpy, truetune
        linecache.cache["<cell>"] = (0, None, {cell!r}.splitlines(True), "<cell>")
        exec(compile({cell!r}, "<cell>", "exec"))
        print(truetune.tune(f, (numpy.arange(50.0),), dict(way=[1, 0]), trials=2, finals="0.5s"))""",
    )
    assert "<cell>:2 in f: return x * 2 if way else x.missing" in done.stdout


def test_a_terminal_gets_a_bar_and_ctrl_c_leaves_no_process(tmp_path):
    write(
        "script.py",
        """
        import time, numpy, truetune
        truetune.tune(lambda x, wait: time.sleep(wait / 50) or x, (numpy.arange(50.0),), {"wait": range(500)})
        """,
    )
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    with subprocess.Popen([sys.executable, "script.py"], stderr=theirs, start_new_session=True) as script:
        os.close(theirs)
        shown = b""
        while not re.search(rb" [2-9]/500 trials", shown):
            shown += os.read(ours, 4096)
        assert len(processes_in(tmp_path)) >= 4
        os.killpg(script.pid, signal.SIGINT)
    assert script.returncode == -signal.SIGINT
    assert processes_in(tmp_path) == []


def test_a_caller_that_is_killed_takes_its_workers_along(tmp_path):
    write(
        "script.py",
        """
        import pathlib, time, numpy, truetune
        truetune.tune(lambda x: pathlib.Path("began").touch() or time.sleep(100), (numpy.ones(5),))
        """,
    )
    with subprocess.Popen([sys.executable, "script.py"]) as script:
        while not Path("began").exists() and script.poll() is None:
            time.sleep(0.05)
        script.kill()
    deadline = time.monotonic() + 20
    while processes_in(tmp_path) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert processes_in(tmp_path) == []
