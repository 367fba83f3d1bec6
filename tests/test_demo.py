import json

import pandas as pd


def test_the_demo_finds_what_it_planted_and_says_that_it_is_simulated(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("MSCFAST_ALEXNET_CONV1", raising=False)
    cli("demo", "-o", tmp_path)

    correlations = pd.read_csv(tmp_path / "correlations.csv")
    found = set(correlations.query("significant and rho > 0")["metric"])
    assert {"rms_contrast", "mean_saturation"} <= found
    importance = pd.read_csv(tmp_path / "attributes/importance.csv")
    assert set(importance["attribute"][:3]) == {"complexity", "valence", "abstraction"}
    for folder in (tmp_path, tmp_path / "attributes"):
        assert "simulated" in json.loads((folder / "results.json").read_bytes())["notice"]
        assert "simulated" in (folder / "report.html").read_text(encoding="utf-8")
