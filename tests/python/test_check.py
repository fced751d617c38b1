"""`tune check`, on the GPU if there is one."""

import json

import pytest
from support import needs, run, write

pytestmark = needs("torch")

MODEL = """
    import torch
    from torch import nn

    class {name}(nn.Module):
        def __init__(self, width):
            super().__init__()
            self.linear = nn.Linear(width, width)
            self.norm = nn.BatchNorm1d(width)
            self.hidden = torch.randn(width)

        def forward(self, x):
            self.hidden = self.hidden.to(x.device) + 1
            y = nn.functional.dropout(self.norm(self.linear({input})), 0.2) + self.hidden
            {ending}

    def get_inputs():
        return [torch.rand(32, 16)]

    def get_init_inputs():
        return [16]
"""


def check(status, candidate, reference=None):
    usual = {"input": "x.relu()", "ending": "return y"}
    write("model.py", MODEL.format(name="Model", **usual | (reference or {})))
    write("candidate.py", MODEL.format(name="ModelNew", **usual | candidate))
    done = run("tune", "check", "candidate.py", "--reference", "model.py", "--finals=1s", "--json", status=status)
    return json.loads(done.stdout) if status < 2 else done.stderr


def test_a_slower_candidate_with_state_and_dropout_is_right():
    verdict = check(0, {"input": "x.clamp(min=0)", "ending": "return __import__('time').sleep(0.02) or y"})
    assert (verdict["correct"], verdict["status"]) == (True, "ok")
    low, high = verdict["speed_up_interval"]
    assert low <= verdict["speed_up"] <= high
    assert verdict["speed_up"] == pytest.approx(verdict["reference_time_ms"] / verdict["time_ms"], rel=0.3)


@pytest.mark.parametrize(
    ("candidate", "status", "reason"),
    [
        ({"input": "x"}, "wrong", "both signs"),
        ({"ending": "return self.__dict__.setdefault('kept', y).clone()"}, "wrong", "input values"),
        ({"ending": "return y.double()"}, "wrong", "has the type float64"),
        ({"ending": "return y +"}, "crashed", "SyntaxError"),
    ],
    ids=["sign", "memory", "type", "syntax"],
)
def test_an_unsound_candidate_gets_a_reason(candidate, status, reason):
    verdict = check(1, candidate)
    assert (verdict["correct"], verdict["status"], verdict["speed_up"]) == (False, status, None)
    assert reason in verdict["reason"]


def test_a_reference_that_ignores_its_input_gives_no_pass():
    ending = {"ending": "return y * 1e-7 + 1"}
    assert check(1, ending, ending)["status"] == "insensitive_reference"


def test_a_broken_reference_gives_no_verdict():
    assert "the reference failed: ZeroDivisionError" in check(2, {}, {"ending": "return 1 / 0"})
