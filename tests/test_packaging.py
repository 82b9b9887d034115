"""What an installed copy gets."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = ("toponym_ner", "dataset_scripts", "model_cards")
FILES = ("run_ner.py", "modeling_toponym.py")


WITHOUT_EXTRAS = """
import sys
sys.modules.update(dict.fromkeys(["onnx", "onnxruntime", "matplotlib", "xstatic", "PIL", "mpl_toolkits"]))
from toponym_ner.cli import main

assert main("train --model_name_or_path none --max_train_samples 9 --max_steps 1 --output_dir m".split()) == 0
assert main(["tag", "m", "m/predictions.jsonl", "-o", "names.csv"]) == 0
assert main(["export", "m", "-o", "int8"]) == 1
for name in ("toponym_ner", "dataset_scripts", "model_cards", "run_ner", "modeling_toponym"):
    assert sys.modules[name].__file__.startswith(sys.argv[1]), name
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in (*FILES, "setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=folder, check=True)
    return next(folder.glob("dist/*.whl"))


def test_the_wheel_holds_every_module_recipe_and_template(wheel):
    source = wheel.parent.parent
    files = (path for name in PACKAGES for path in (source / name).rglob("*") if path.is_file())
    expected = {path.relative_to(source).as_posix() for path in files} | {*FILES}
    assert expected - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_the_installed_wheel_trains_and_tags_without_extras_and_names_a_missing_one(wheel, tmp_path):
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", site, wheel]
    subprocess.run(pip, check=True)
    command, environment = [sys.executable, "-c", WITHOUT_EXTRAS, site], os.environ | {"PYTHONPATH": str(site)}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, result.stderr
    assert 'pip install ".[onnx]"' in result.stderr.splitlines()[-1]
    assert "## Usage" in (tmp_path / "m" / "README.md").read_text(encoding="utf-8")


def test_importing_the_package_and_converting_do_not_import_torch(tmp_path):
    (tmp_path / "a.txt").write_text("归至【绍兴】。", encoding="utf-8")
    script = "import sys; from toponym_ner.cli import main; main(['convert', 'a.txt']); print('torch' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert result.stdout.split()[-1] == b"False"
