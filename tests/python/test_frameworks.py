"""Tensors of PyTorch and CuPy, on the CPU and on a GPU."""

import importlib
import time

import pytest
from support import QUICK, needs, needs_gpu, outcomes, python, run, write

import truetune

pytestmark = needs("torch")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]


@pytest.mark.parametrize("device", DEVICES)
def test_tensors_keep_their_layout_and_shortcuts_lose(device):
    import torch

    memory = {}

    class Lazy(torch.Tensor):
        pass

    def product(a, b, scale, way):
        assert a.stride() == (1, 64) and b.data_ptr() == a.data_ptr() + 2 and scale.dtype == torch.float8_e4m3fn
        if way == "sound":
            time.sleep(0.03)
        result = a[:, :63] @ b.T * scale.to(a.dtype)
        if way == "remembers":
            result = memory.setdefault("result", result).clone()
        if way == "changes its input":
            a[0, 0] += 1
        return {"lazy": result.as_subclass(Lazy), "unwritten": torch.empty_like(result)}.get(way, result), a.argmax()

    base = torch.randn(64, 64, device=device, dtype=torch.bfloat16)
    args = base.T, base[:, 1:], torch.rand(64, device=device).to(torch.float8_e4m3fn)
    ways = ["sound", "remembers", "changes its input", "lazy", "unwritten"]

    def reference(a, b, scale):
        return a[:, :63].float() @ b.T.float() * scale.float(), a.argmax()

    result = truetune.tune(product, args, {"way": ways}, reference, **QUICK)
    assert [outcomes(result)[way].split(":")[0] for way in ways] == ["ok"] + ["wrong"] * 4


@pytest.mark.parametrize("device", DEVICES)
def test_a_module_is_an_argument_and_its_gradients_are_outputs(device):
    import torch

    def gradients(model, x, rows):
        for part in x.split(rows):
            model(part).square().sum().backward()
        return [parameter.grad for parameter in model.parameters()]

    model = torch.nn.Sequential(torch.nn.Linear(16, 2048), torch.nn.Tanh(), torch.nn.Linear(2048, 4)).to(device)
    args = model, torch.randn(2048, 16, device=device)
    result = truetune.tune(gradients, args, {"rows": [512, 2048]}, **QUICK)
    small, large = sorted(result.trials, key=lambda trial: trial["config"]["rows"])
    assert (small["status"], large["status"]) == ("ok", "ok")
    assert large["peak_bytes"] - small["peak_bytes"] > 1536 * 2048 * 4
    assert all(parameter.grad is None for parameter in model.parameters())


@pytest.mark.parametrize("device", DEVICES)
def test_a_tensor_function_that_turns_wrong_fails_against_its_baseline(device):
    script = """
        import sys, torch, truetune
        def scaled(x, way):
            return x * FACTOR
        x = torch.linspace(1, 2, 100_000, device=sys.argv[1])
        truetune.tune(scaled, (x,), {"way": [1]}, trials=1, finals="0.5s", out=sys.argv[2])
        """
    for name, factor in (("old", "3"), ("rounded", "0.1 * 30"), ("wrong", "3.01")):
        write("script.py", script.replace("FACTOR", factor))
        python("script.py", device, f"{name}.jsonl")
    # The extra product may well be slower.
    rounded = run("tune", "compare", "old.jsonl", "rounded.jsonl", status=None).stdout
    assert "Against the baseline" in rounded and "answer" not in rounded
    assert "the answer has changed" in run("tune", "compare", "old.jsonl", "wrong.jsonl", status=1).stdout


def test_a_tensor_keeps_its_gradient_and_attributes():
    import torch

    def step(weights, way):
        return weights.detach() - weights.rate * (weights.grad if way == "sound" else 0)

    weights = torch.nn.Parameter(torch.rand(40))
    weights.grad, weights.rate = torch.rand(40), 0.1
    found = outcomes(truetune.tune(step, (weights,), {"way": ["sound", "idle"]}, **QUICK))
    assert (found["sound"], found["idle"][:5]) == ("ok: ", "wrong")


@needs_gpu
def test_faults_on_the_gpu_cost_one_trial_and_spare_the_caller():
    import torch

    def double(x, way):
        if way == "side stream":
            with torch.cuda.stream(torch.cuda.Stream()):
                torch.cuda._sleep(2_000_000)
                return x * 2
        if way == "illegal access":
            return x.as_strided((1,), (1,))[torch.full((len(x),), 1 << 30, device="cuda")]
        torch.cuda._sleep(200_000)
        return x * 2

    x = torch.rand(1 << 16, device="cuda")
    result = truetune.tune(double, (x,), {"way": ["illegal access", "sound", "side stream"]}, lambda x: x + x, **QUICK)
    assert result.best == {"way": "sound"}
    assert outcomes(result)["side stream"].startswith("wrong")
    assert outcomes(result)["illegal access"].startswith("crashed")
    assert (x * 2).sum().item() > 0


@needs_gpu
@pytest.mark.parametrize("framework", ["torch", pytest.param("cupy", marks=needs("cupy"))])
def test_a_short_kernel_on_another_stream_must_be_waited_for(framework):
    module = importlib.import_module(framework)
    uses_torch = framework == "torch"

    def double(x, way):
        ours = module.cuda.current_stream() if uses_torch else module.cuda.get_current_stream()
        other = module.cuda.Stream() if uses_torch else module.cuda.Stream(non_blocking=True)
        if way != "apart":
            other.wait_event(ours.record_event() if uses_torch else ours.record())
        with module.cuda.stream(other) if uses_torch else other:
            result = x * 2
            done = other.record_event() if uses_torch else other.record()
        if way == "joined":
            ours.wait_event(done)
        if way == "synchronised":
            other.synchronize()
        return result

    x = module.rand(1000, device="cuda") if uses_torch else module.random.rand(1000)
    # Apart, so that each is a finalist: a screening may end before a launch in which code is no longer loaded.
    for ways, status in ((["joined", "synchronised"], "ok"), (["forked", "apart"], "wrong")):
        found = outcomes(truetune.tune(double, (x,), {"way": ways}, lambda x: x + x, **QUICK))
        assert [found[way].partition(":")[0] for way in ways] == [status, status]


@needs_gpu
@needs("cupy")
def test_the_sanitizer_rejects_a_stray_read_that_changes_no_output():
    import cupy

    source = """extern "C" __global__ void copy(float* out, const float* x, int ahead) {
      out[threadIdx.x] = x[threadIdx.x + ahead] == 12345 ? 0 : x[threadIdx.x];
    }"""

    def copy(out, x, ahead):
        for _ in range(1 if ahead else 3):
            cupy.RawKernel(source, "copy")((1,), (len(x),), (out, x, cupy.int32(ahead)))

    x = cupy.random.rand(256, dtype=cupy.float32)
    result = truetune.tune(copy, (x + 1, x), {"ahead": [0, 1]}, lambda _, x: x, outputs=[0], sanitize=True, **QUICK)
    assert [one["detail"] for one in result.promises if one["name"] == "sanitizer" and not one["established"]] == []
    assert result.best == {"ahead": 0}, str(result)
    assert "memcheck" in outcomes(result, "ahead")[1]


@needs_gpu
@needs("cupy")
def test_cupy_arrays_are_written_in_place():
    import cupy

    def add(out, x, way):
        out[: len(x) - way] = x[: len(x) - way] + 1

    x = cupy.random.rand(2000, dtype=cupy.float32)[::-2]
    result = truetune.tune(add, (x + 1, x), {"way": [0, 1]}, lambda _, x: x.get() + 1, outputs=[0], **QUICK)
    assert result.best == {"way": 0}
    assert "out[999]" in outcomes(result)[1]
