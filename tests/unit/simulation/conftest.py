import csv
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from seawall.cli import main


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def words(self):
        return " ".join(self.out.split())

    @property
    def json(self):
        return json.loads(self.out)

    def contender(self, name="seawall"):
        return next(each for each in self.json["contenders"] if each["name"] == name)


@pytest.fixture
def seawall(tmp_path, monkeypatch, capsys):
    """Runs the command in a scratch folder, and checks its exit code."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SEAWALL_PROMETHEUS_URL", raising=False)
    monkeypatch.setenv("COLUMNS", "100")

    def seawall(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["seawall", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        result = Result(exit.value.code, *capsys.readouterr())
        assert result.code == code, result
        return result

    return seawall


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


@dataclass
class Files:
    folder: Path

    def text(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def policy(self, *signals, name="checkout", file=None, **spec):
        spec = {"scaleTargetRef": {"name": name}, "maxReplicas": 100, "signals": list(signals)} | spec
        return self.resource("ScalingPolicy", name, spec, file)

    def resource(self, kind, name, spec, file=None):
        document = {"apiVersion": "seawall.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec}
        return self.text(file or f"{name}.yaml", yaml.safe_dump(document))

    def trace(self, values, *, step=60, name="load.csv"):
        rows = (f"{1767571200 + row * step},{'' if value is None else value}\n" for row, value in enumerate(values))
        return self.text(name, "time,load\n" + "".join(rows))

    def rows(self, name):
        with (self.folder / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))
