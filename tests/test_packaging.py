"""What an installed copy gets."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = ("toponym_ner", "dataset_scripts", "model_cards")
FILES = ("run_ner.py", "modeling_toponym.py")


def test_the_wheel_holds_every_module_recipe_and_template(tmp_path):
    for name in PACKAGES:
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    expected = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*") if path.is_file()} | {*FILES}
    for name in (*FILES, "setup.cfg", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path, check=True)
    [wheel] = tmp_path.glob("dist/*.whl")
    assert expected - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_importing_the_package_and_converting_do_not_import_torch(tmp_path):
    (tmp_path / "a.txt").write_text("归至【绍兴】。", encoding="utf-8")
    script = "import sys; from toponym_ner.cli import main; main(['convert', 'a.txt']); print('torch' in sys.modules)"
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert result.stdout.split()[-1] == b"False"
