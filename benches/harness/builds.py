"""How long a user waits for the compiler, in a crate outside the workspace."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from .cases import ROOT
from .markdown import table

SOURCE = """
loss_core::loss! {
    pub Logistic(logit, target) {
        param smoothing = 0.1;
        require smoothing >= 0 && smoothing <= 1;
        require target >= 0 && target <= 1;
        claim smooth, convex;
        let soft = target + smoothing * (0.5 - target);
        -soft * ln(sigmoid(logit)) - (1 - soft) * ln(1 - sigmoid(logit))
    }
}

fn main() {
    let batch = Logistic::default().batch(&[0.5_f32, -1.0], &[1, 0]);
    println!("{:?}", batch.value_and_gradient());
}
"""


class Crate:
    """A binary with one loss."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.edits = folder, 0
        (folder / "src").mkdir()
        shutil.copy(ROOT / "Cargo.lock", folder)
        self.depend_on("loss-core")
        self.edit()
        self.cargo("fetch")

    def depend_on(self, *names: str) -> None:
        def lines(*names: str) -> str:
            return "".join(f"{name} = {{ path = '{ROOT / name}' }}\n" for name in names)

        (self.folder / "Cargo.toml").write_text(
            '[package]\nname = "user"\nedition = "2024"\n[workspace]\n'
            f"[dependencies]\n{lines(*names)}[dev-dependencies]\n{lines('loss-verify')}"
        )

    def edit(self) -> None:
        """Changes the formula."""
        self.edits += 1
        formula = SOURCE.replace("(0.5 - target)", f"(0.5{self.edits} - target)")
        (self.folder / "src" / "main.rs").write_text(formula)

    def cargo(self, *arguments: str) -> float:
        """The seconds that a command takes."""
        settings = os.environ | {"CARGO_TARGET_DIR": str(self.folder / "target")}
        start = time.perf_counter()
        command = ["cargo", "--quiet", *arguments]
        subprocess.run(command, cwd=self.folder, env=settings, check=True, stdout=subprocess.PIPE)
        return time.perf_counter() - start

    def after_edit(self, *arguments: str) -> float:
        self.edit()
        return self.cargo(*arguments)

    def catalogue_functions(self) -> int:
        """How many functions the optimised catalogue has machine code for."""
        self.cargo("build", "--release")
        (library,) = (self.folder / "target" / "release" / "deps").glob("libloss_catalog-*.rlib")
        symbols = subprocess.run(["nm", library], capture_output=True, text=True, check=False)
        if not symbols.stdout.strip():
            raise SystemExit(f"nm could not read {library}: {symbols.stderr}")
        return sum(line.split()[1:2] in (["T"], ["t"]) for line in symbols.stdout.splitlines())


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder:
        crate = Crate(Path(folder))
        tests = ("test", "--no-run")
        seconds = {
            "`cargo test --no-run` from clean": crate.cargo(*tests),
            "The same after editing the formula": crate.after_edit(*tests),
            "Running its generated tests": crate.cargo("test"),
        }
        crate.cargo("build")
        seconds["`cargo build` after editing the formula"] = crate.after_edit("build")
        seconds["`cargo build --release` from clean"] = crate.cargo("build", "--release")
        seconds["The same, after editing the formula"] = crate.after_edit("build", "--release")
        crate.depend_on("loss-core", "loss-catalog")
        catalogue = ("build", "--package", "loss-catalog")
        seconds["Adding `loss-catalog`"] = crate.cargo(*catalogue)
        seconds["Adding `loss-catalog`, with `--release`"] = crate.cargo(*catalogue, "--release")
        functions = crate.catalogue_functions()
    rows = [[step, f"{value:.1f}"] for step, value in seconds.items()]
    return (
        f"{table(['Step', 'Seconds'], rows)}\n\n"
        f"Functions with machine code in the optimised `loss-catalog` library: {functions}."
    )
