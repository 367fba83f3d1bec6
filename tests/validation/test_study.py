import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy import stats as scipy_stats
from scipy.spatial.distance import jensenshannon

from mscfast import InputError
from mscfast.ratings import Layout, score_votes
from mscfast.studies import Comparison, validate_dataset
from tests.validation.simulated import METRICS, simulated_set

VOTES, QIPS = simulated_set(
    {"original": 1200, "beautified": 40, "uglified": 300, "auto-uglified": 500}, metrics=4
)
OTHER_VOTES, OTHER_QIPS = simulated_set({"original": 600}, metrics=3, categories=10, seed=1)
SCORE = score_votes(VOTES).score
ORIGINAL = VOTES["category"] == "original"
QUICK = {"n_resamples": 200, "name": "S"}


@pytest.fixture(scope="module")
def result():
    other = Comparison(OTHER_VOTES, OTHER_QIPS.iloc[::-1], "T")
    return validate_dataset(
        VOTES, QIPS.sample(frac=1, random_state=0), compare=[other], n_resamples=1000, name="S"
    )


def test_balance_equals_scipy_and_is_repeated_on_means_when_methods_differ(result):
    other = score_votes(OTHER_VOTES).table
    table = result.balance.table.set_index(["basis", "set", "statistic"])["estimate"]
    for key, values, scale in [
        (("scores", "S all"), SCORE, (0.5, 5.5)),
        (("scores", "S originals"), SCORE[ORIGINAL], (0.5, 5.5)),
        (("scores", "T"), other["mu"], (0.5, 10.5)),
    ]:
        counts = np.histogram(values, 25, scale)[0]
        assert table[*key, "cv"] == pytest.approx(scipy_stats.variation(counts))
        assert table[*key, "jsd"] == pytest.approx(jensenshannon(counts, np.ones(25), 2) ** 2)
    counts = np.histogram(np.interp(other["vote_mean"], (1, 10), (0.5, 5.5)), 25, (0.5, 5.5))[0]
    assert table["vote means", "T", "jsd"] == pytest.approx(
        jensenshannon(counts, np.ones(25), 2) ** 2, abs=1e-12
    )
    assert "S all is more even than S originals and T." in result.balance.findings[0]


def test_correlations_equal_scipy_on_the_joined_rows(result):
    table = result.correlations.table.set_index(["set", "metric"])
    for label, qips, score in [
        ("S all", QIPS, SCORE),
        ("S originals", QIPS[ORIGINAL], SCORE[ORIGINAL]),
        ("T", OTHER_QIPS, score_votes(OTHER_VOTES).score),
    ]:
        metrics = qips.columns.drop("image")
        for metric in metrics:
            row, peer = table.loc[label, metric], scipy_stats.spearmanr(qips[metric], score)
            assert row["rho"] == pytest.approx(peer.statistic)
            assert row["p_adjusted"] == pytest.approx(min(peer.pvalue * len(metrics), 1), rel=1e-6)
            assert row["r_squared"] == pytest.approx(scipy_stats.linregress(score, qips[metric]).rvalue ** 2)
    assert len(result.correlations.differences) == 4 + 3 + 3


def test_a_planted_sign_reversal_is_found(result):
    table = result.balanced_sampling.table
    assert result.balanced_sampling.baseline == "S originals"
    assert table["plain_rho"][0] > 0 > table["rho"][0]
    assert list(table["reverses"][[0, 3]]) == [True, False]
    assert "RMS contrast" in result.balanced_sampling.findings[0]


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
@pytest.mark.parametrize("rows", [slice(None), np.r_[0:30, 1200:1210, 1240:1250]])
def test_rank_tests_equal_r(tmp_path, rows):
    table = VOTES[["image", "category", "scene"]].assign(score=SCORE).iloc[rows]
    if len(table) < 100:  # without ties, and with every original present, R's tests are exact
        table = table.assign(score=table["score"] + np.arange(50) * 1e-7, scene=np.arange(50) % 30)
    table.to_csv(tmp_path / "t.csv", index=False)
    script = """t <- read.csv("t.csv"); o <- t[t$category == "original", ]
        for (kind in c("uglified", "beautified")) {
          e <- t[t$category == kind, ]; aim <- if (kind == "uglified") "less" else "greater"
          w <- wilcox.test(e$score, o$score, aim)
          v <- wilcox.test(e$score, o$score[match(e$scene, o$scene)], aim, paired = TRUE)
          cat(sprintf("%.12g", c(w$statistic, w$p.value, v$statistic, v$p.value)), "") }"""
    answer = subprocess.run(
        ["Rscript", "-e", script.replace("\n", ";").replace("{;", "{")],
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    tests = validate_dataset(table, **QUICK).manipulations.table.set_index("category")
    ours = tests.loc[["uglified", "beautified"], ["W", "p", "V", "paired_p"]].to_numpy().ravel()
    np.testing.assert_allclose(ours, np.array(answer.stdout.split(), float), rtol=1e-6)
    np.testing.assert_allclose(tests["p_adjusted"], np.minimum(len(tests) * tests["p"], 1))


def test_stereotypy_compares_low_originals_with_uglified_images(result):
    low, ugly = QIPS[METRICS[1]][ORIGINAL & (SCORE <= 2.5)], QIPS[METRICS[1]][VOTES["category"] == "uglified"]
    grid = np.linspace(-8, 8, 400)
    overlap = np.trapezoid(
        np.minimum(scipy_stats.gaussian_kde(low)(grid), scipy_stats.gaussian_kde(ugly)(grid)), grid
    )
    row = result.stereotypy.table.iloc[1]
    assert (row["n_originals"], row["n_edits"]) == (len(low), 300)
    assert row["overlap"] == pytest.approx(overlap, abs=1e-3)


def test_copies_of_a_scene_do_not_narrow_the_intervals():
    rng = np.random.default_rng(0)
    values = np.tile(rng.normal(size=(100, 2)), (4, 1))
    table = pd.DataFrame(
        {"image": range(400), "score": values[:, 0], "x": values[:, 1], "set": np.arange(400) % 100}
    )
    scores = score_votes(table, layout=Layout(scene="set"))
    widths = {}
    for unit in ("scenes", "images"):
        result = validate_dataset(scores, table, resample=unit, n_resamples=500)
        (widths[unit],) = result.correlations.table.eval("high - low")
        assert list(result.sets["resampled"]) == [unit]
    assert widths["scenes"] / widths["images"] == pytest.approx(2, rel=0.2)


def test_the_seed_fixes_the_result_at_any_worker_count():
    first = validate_dataset(VOTES, QIPS, rng=np.random.default_rng(), workers=1, **QUICK)
    again = validate_dataset(VOTES, QIPS, rng=first.settings.seed, workers=3, **QUICK)
    for analysis in ("balance", "correlations", "balanced_sampling"):
        pd.testing.assert_frame_equal(
            getattr(first, analysis).table, getattr(again, analysis).table, check_exact=True
        )


@pytest.mark.parametrize(
    ("rows", "qips", "reasons"),
    [
        (ORIGINAL, None, ["no image is marked", *["no image properties"] * 3]),
        (ORIGINAL, QIPS, ["no image is marked", None, None, "fewer than 5 uglified"]),
        (~ORIGINAL, QIPS, ["no originals", None, None, "fewer than 5 originals"]),
        (VOTES.index % 8 == 0, QIPS, [None, None, "no bin holds 50", None]),
        (VOTES.index >= 0, QIPS[:5], [None, *["fewer than 10 rated images"] * 3]),
    ],
)
def test_what_the_data_cannot_support_is_left_out_with_its_reason(rows, qips, reasons):
    result = validate_dataset(VOTES[rows], qips, **QUICK)
    analyses = ("manipulations", "correlations", "balanced_sampling", "stereotypy")
    for analysis, reason in zip(analyses, reasons, strict=True):
        assert (getattr(result, analysis) is None) == (reason is not None)
        assert reason is None or (reason in result.skipped[analysis] and reason in repr(result))


def test_gaps_and_constants_touch_their_own_column_and_are_counted(result):
    qips = QIPS.assign(flat=1.0, cnn_sparseness=np.nan, aspect_ratio=1.5)
    qips.loc[:6, METRICS[0]] = np.nan
    gappy = validate_dataset(VOTES, qips, **QUICK)
    table = gappy.correlations.table.query("set == 'S all'").set_index("metric")
    assert list(table.index) == [*METRICS[:4], "flat"]
    assert list(table["n"][:2]) == [2033, 2040]
    assert list(table["rho"].isna()) == [False] * 4 + [True]
    np.testing.assert_array_equal(table["rho"][1:4], result.correlations.table["rho"][1:4])
    for words in ("rms_contrast 7", "no values: cnn_sparseness", "without statistics: flat"):
        assert words in " ".join(gappy.notes)


def test_options_reach_the_analyses():
    calls = []
    result = validate_dataset(
        VOTES,
        QIPS,
        metrics=["phog", "rms_contrast"],
        per_bin=150,
        low_score=3,
        progress=lambda *at: calls.append(at),
        **QUICK,
    )
    assert list(result.stereotypy.table["metric"]) == ["rms_contrast", "complexity"]
    assert result.stereotypy.table["n_originals"][0] == (SCORE[ORIGINAL] <= 3).sum()
    assert result.balanced_sampling.bootstrap.method == "subsampling spread"
    assert calls == sorted(calls)
    assert calls[-1] == (100, 100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"qips": QIPS.assign(image="x" + QIPS["image"])}, "No image of the vote table"),
        ({"qips": QIPS, "metrics": "rms_contrst"}, "Did you mean 'rms_contrast'"),
        ({"qips": QIPS, "images": "."}, "not both"),
        ({"compare": [VOTES[:3]]}, "at least 10"),
        ({"confidence": 95}, "such as 0.95"),
        ({"resample": "scene"}, "Did you mean 'scenes'"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        validate_dataset(VOTES, **options)


def test_results_print_in_a_terminal_and_a_notebook(result):
    for part in (
        result,
        result.balance,
        result.manipulations,
        result.correlations,
        result.balanced_sampling,
        result.stereotypy,
    ):
        assert part.findings[-1] in repr(part)
        assert "<table" in part._repr_html_()


def test_real_msc_excerpt(data):
    result = validate_dataset(
        data / "msc/ratings_excerpt.csv", data / "msc/qips_early_toolbox.csv", n_resamples=200
    )
    assert "Of the 10,426 images with properties, 143 are rated" in result.findings[0]
    assert list(result.skipped) == ["balanced_sampling"]
    published = pd.read_csv(data / "msc/ratings_excerpt.csv", decimal=",", index_col=0)["Mu"]
    contrast = pd.read_csv(data / "msc/qips_early_toolbox.csv", index_col=0)["RMS contrast"][published.index]
    assert result.correlations.table["rho"][0] == pytest.approx(
        scipy_stats.spearmanr(contrast, published).statistic
    )


def test_real_ava_and_koniq(data):
    others = [data / "koniq/koniq10k_distributions_sets.csv", data / "ava/ava_labels_test.json"]
    result = validate_dataset(
        data / "ava/ava_votes_qip_subset.csv", data / "ava/AVA_QIPs.csv", compare=others, n_resamples=100
    )
    assert list(result.sets["images"]) == [379, 10_073, 25_551]
    assert list(result.correlations.table["n"]) == [379] * 45
    assert len(result.balance.table) == 3 * 2 * 2
