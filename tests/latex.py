import shutil
import subprocess

import pytest


def compile_tables(files, folder):
    """One PDF of the tables, with only the packages that their first line names. Each must fit its page."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs the pdflatex program")
    body = "".join(f"{file.read_text()}\\clearpage\n" for file in files)
    source = (
        rf"\documentclass{{article}}\usepackage{{booktabs,adjustbox}}\begin{{document}}{body}\end{{document}}"
    )
    (folder / "all.tex").write_text(source)
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "all.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout
    assert "Float too large" not in done.stdout
    return folder / "all.pdf"
