"""The wheel, made from the build folder that TUNE_BUILD names, and used in a fresh virtual environment."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TUNE_BUILD", CHECKOUT / "build")).resolve()
IS_SANITIZED = "TUNE_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()

pytestmark = [
    pytest.mark.skipif(shutil.which("patchelf") is None, reason="it needs what ci/setup package installs"),
    pytest.mark.skipif(IS_SANITIZED, reason="a build with sanitizers is not packaged"),
]


def output_of(*command: str | Path, folder: Path | None = None, variables: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def install(venv: Path, *requirements: str) -> None:
    # With the checkout on its path, pip could take the package for installed.
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    output_of(venv / "bin/pip", "install", "--no-compile", "--only-binary=:all:", *requirements, variables=variables)


def run_as_user(venv: Path, program: str, *arguments: str | Path) -> str:
    """With no compiler on the PATH, and none of this process's variables."""
    home = venv.parent
    return output_of(program, *arguments, folder=home, variables={"PATH": str(venv / "bin"), "HOME": str(home)})


@pytest.fixture(scope="module")
def venv(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("wheel")
    glibc = output_of(CHECKOUT / "ci/bundle", BUILD, folder / "bundle")
    wheel = output_of(CHECKOUT / "ci/wheel", folder / "bundle", glibc, folder)
    shutil.rmtree(folder / "bundle")
    environment = folder / "with a space"
    output_of(sys.executable, "-m", "venv", environment)
    install(environment, wheel)
    return environment


@pytest.fixture(scope="module")
def package(venv: Path) -> Path:
    return Path(run_as_user(venv, "python", "-c", "import truetune; print(truetune.__path__[0])"))


def test_the_package_is_imported_and_has_the_programs_version(venv: Path, package: Path) -> None:
    assert package.is_relative_to(venv)
    version = run_as_user(venv, "python", "-c", "from importlib.metadata import version; print(version('truetune'))")
    assert run_as_user(venv, "tune", "--version").split()[1] == version


def test_the_prefix_has_the_examples(venv: Path) -> None:
    assert Path(run_as_user(venv, "tune", "prefix"), "share/truetune/examples/command/app.cpp").is_file()


def test_stereo_is_tuned(venv: Path) -> None:
    report = run_as_user(
        venv, "tune", "--plugin", "stereo", "--backend", "cpu", "--trials", "1", "--budget", "1s", "--json"
    )
    assert json.loads(report)["best"]["status"] == "ok"


def test_a_python_function_is_tuned(venv: Path) -> None:
    script = (
        "import numpy, truetune\n"
        "result = truetune.tune(\n"
        "    lambda x, factor: x * factor, [numpy.linspace(1, 2, 1000)], space={'factor': [3, 2]},\n"
        "    reference=lambda x: x + x, budget='2s')\n"
        "print(result.best)"
    )
    assert run_as_user(venv, "python", "-c", script) == "{'factor': 2}"


def test_only_glibc_is_taken_from_the_machine(package: Path) -> None:
    binaries = [*package.glob("bin/*"), *package.glob("lib/**/*.so")]
    lines = [line.strip() for line in output_of("ldd", *binaries, variables={"PATH": os.defpath}).splitlines()]
    outside = {line.split(".so")[0] for line in lines if " => " in line and f" => {package}/" not in line}
    assert outside <= {"libc", "libm", "libmvec", "libdl", "libpthread", "libresolv", "librt", "libutil"}
    assert any(package.glob("share/truetune/licenses/*"))


def test_a_kernel_is_compiled_with_nvidias_packages(venv: Path, package: Path) -> None:
    if b"built without NVRTC" in (package / "lib/truetune/kernel.so").read_bytes():
        pytest.skip("this build has no NVRTC")
    # A version that a toolkit on this machine is unlikely to have.
    install(venv, *(f"nvidia-cuda-{name}-cu12==12.5.*" for name in ("nvrtc", "runtime", "cccl", "nvcc")))
    examples = venv.parent / "kernel"
    shutil.copytree(package / "share/truetune/examples/kernel", examples)
    headers = "".join(f"#include <{name}>\n" for name in ("cuda_fp16.h", "mma.h", "cuda/std/type_traits"))
    (examples / "gemm.cu").write_text(headers + (examples / "gemm.cu").read_text())
    # The program itself is not told where the interpreter's packages are.
    for program in ("tune", str(package / "bin/tune")):
        assert "NVRTC 12.5 compiled it" in run_as_user(venv, program, "build", "--config", examples / "gemm.toml")
