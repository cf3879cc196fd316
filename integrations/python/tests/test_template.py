"""A user's own module, built from the template outside the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1]

AWKWARD = r'''
loss_python::loss! {
    /// Quotes """ and \N stay text.
    #[no_tests]
    pub Awkward([a, b], weights) {
        param lambda = 1.0;
        param replace = 2.0;
        lambda * (a - weights).powi(2) + replace * b * b
    }
}
loss_python::module!(my_losses: Shortfall, Awkward);
'''

ALONE = r'''
import inspect, pickle, sys
sys.modules["loss_rs"] = None
import numpy as np, torch, xgboost, lightgbm
import my_losses, my_losses.torch, my_losses.xgboost, my_losses.lightgbm

loss = my_losses.Shortfall(under_weight=3)
assert loss.value([-0.75], [0]) == 0.75
assert my_losses.Shortfall.under_weight.__doc__ == "How many times more."
assert my_losses.audit(loss, loss.value, loss.gradient).passed()

pred = torch.tensor([-0.75], requires_grad=True)
criterion = pickle.loads(pickle.dumps(my_losses.torch.Criterion(loss)))
criterion(pred, torch.zeros(1)).backward()
assert abs(pred.grad.item() + 1.8) < 1e-6
assert "def forward" in inspect.getsource(criterion.forward)

x = np.arange(100.0)[:, None] // 50
y = 50 + x[:, 0]
objective = pickle.loads(pickle.dumps(my_losses.xgboost.Objective(loss, y)))
model = xgboost.XGBRegressor(objective=objective, n_jobs=1, **objective.params).fit(x, y)
assert abs(model.predict(x) - y).max() < 0.01
objective = my_losses.lightgbm.Objective(loss, y)
model = lightgbm.LGBMRegressor(n_jobs=1, verbose=-1, **objective.params)
assert abs(model.fit(x, y, init_model=objective.init_model).predict(x) - y).max() < 0.01

awkward = my_losses.Awkward(lambda_=3, replace_=5)
assert awkward.value(a_b=[2, 1], weights_=1) == 8
assert 'Quotes """ and \\N stay text.' in awkward.__doc__
'''

MIXED = """
import torch, loss_rs, loss_rs.torch, my_losses

loss = my_losses.Shortfall()
assert loss.value([0.75], loss_rs.Shared(0), reduction=loss_rs.SumOver(2)) == 0.125
assert loss_rs.torch.Criterion(loss)(torch.tensor([0.75]), torch.zeros(1)) == 0.25
assert loss_rs.audit(loss, lambda p, y, w: 0.0).streams["analytical"] == "fail"
"""

TYPED = """
import my_losses
from my_losses.xgboost import Objective

weight: float = my_losses.Shortfall(under_weight=3).under_weight
outputs: int = Objective(my_losses.Awkward(lambda_=1), [1.0]).outputs
my_losses.Shortfall(delta=3)
my_losses.Shortfall().value([1.0])
"""


def run(project: Path, *command: str, check: bool = True) -> str:
    environment = {
        "CARGO_TARGET_DIR": str(SOURCE / "target"),
        "CARGO_PROFILE_DEV_DEBUG": "false",
        "MATURIN_PEP517_ARGS": "--profile dev",
        "PYO3_PYTHON": sys.executable,
        **os.environ,
        "PYTHONPATH": os.pathsep.join([str(project / "site"), os.environ.get("PYTHONPATH", "")]),
    }
    done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory: pytest.TempPathFactory) -> Path:
    project = tmp_path_factory.mktemp("user") / "project"
    shutil.copytree(SOURCE / "template", project, ignore=shutil.ignore_patterns("target"))
    shutil.copy(SOURCE / "Cargo.lock", project)
    manifest, source = project / "Cargo.toml", project / "src/lib.rs"
    absolute = f'path = "{SOURCE.as_posix()}/template/..'
    manifest.write_text(manifest.read_text().replace('path = "..', absolute))
    source.write_text(
        source.read_text().replace("loss_python::module!(my_losses: Shortfall);", AWKWARD)
    )
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    run(project, *pip, "--target", "site", ".")
    return project


def test_the_module_has_everything_without_loss_rs(project: Path) -> None:
    run(project, sys.executable, "-c", ALONE)


def test_its_losses_work_with_the_adapters_of_loss_rs(project: Path) -> None:
    run(project, sys.executable, "-c", MIXED)


def test_its_stubs_catch_wrong_calls(project: Path) -> None:
    run(project, sys.executable, "-m", "my_losses.stubs")
    (project / "typed.py").write_text(TYPED)
    (project / "mypy.ini").write_text("[mypy]\n[mypy-xgboost.*,torch.*]\nfollow_imports = skip\n")
    report = run(project, sys.executable, "-m", "mypy", "typed.py", check=False)
    errors = [line.split(": error")[0] for line in report.splitlines() if ": error" in line]
    assert errors == ["typed.py:7", "typed.py:8"], report


def test_its_generated_tests_pass(project: Path) -> None:
    assert "reference ... ok" in run(project, "cargo", "test")
