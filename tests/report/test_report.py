import base64
import re
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from fitted import AWKWARD, arcs_of, chain, voted, voted_on
from pgmpy.causal_discovery import ExpertKnowledge

from lv_pgmpy import LearnAndVote, PartialPooling, TabuSearch, __version__
from lv_pgmpy.datasets import example_study
from lv_pgmpy.report import report_html, summary_html, write_report
from lv_pgmpy.report.findings import Findings


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.pieces, self.rows = [], [], [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        self.rows += [[]] * (tag == "tr")

    def handle_data(self, data):
        self.pieces.append(data)
        if self.tags[-1:] == ["td"] and data.strip():
            self.rows[-1].append(data)


@pytest.fixture(scope="module")
def page():
    return Page(report_html(voted(), truth=example_study().truth, notes=["Gated on live cells."]))


def test_the_report_holds_the_result_and_how_to_repeat_it(page):
    assert arcs_of(voted()) <= {tuple(row[:2]) for row in page.rows}
    for row in (["random_state", "0"], ["estimator__n_starts", "10"], ["heat_shock", "400", "stress"]):
        assert row in page.rows
    assert ["estimator__random_state", "None"] not in page.rows
    for words in ("2,400 rows of 8 discrete variables", "Gated on live cells.", "abstained", f"lv-pgmpy {__version__}"):
        assert words in page.text
    assert page.tags.count("svg") == 5


def test_the_report_needs_no_other_file(page):
    ids = {value for name, value in page.attributes if name == "id"}
    links = [value for name, value in page.attributes if name.endswith(("href", "src"))]
    assert links
    assert all(link.startswith("data:") or link[1:] in ids for link in links)
    assert not {"script", "link", "iframe"} & set(page.tags)


def test_names_stay_text():
    model = voted_on([*AWKWARD, "--><b>", "{{ 7 * 7 }}", "遺伝子"])
    report, summary = Page(report_html(model, notes=["<script>"])), Page(summary_html(model))
    picture = Page(base64.b64decode(dict(summary.attributes)["src"].partition(",")[2]).decode())
    for page in (report, summary, picture):
        assert "script" not in page.tags
        assert set(model.variables_) <= set(page.pieces)
    assert "b" not in picture.tags


def test_the_same_model_gives_the_same_file_and_never_replaces_one_unasked(tmp_path):
    model = TabuSearch().fit(chain(["a", "b"]))
    path = write_report(model, tmp_path / "report.html")
    assert path.read_text("utf-8") == report_html(model)
    with pytest.raises(FileExistsError):
        write_report(model, path)


@pytest.mark.parametrize(
    ("model", "data", "reason"),
    [
        (TabuSearch(), chain(["a"]), "needs two variables"),
        (TabuSearch(), pd.DataFrame({"a": [0, 0, 1, 1] * 9, "b": [0, 1] * 18}), "look independent"),
        (TabuSearch(), chain(["a"]).assign(b=1), "unknown, not absent"),
        (TabuSearch(max_indegree=0), chain(["a", "b"]), "constraints allow none"),
        (TabuSearch(expert_knowledge=ExpertKnowledge([("a", "b"), ("b", "a")])), chain(["a", "b"]), "constraints"),
        (
            LearnAndVote(threshold=0.7, weights="equal"),
            {"x": chain(["a", "b"]), "y": pd.DataFrame({"a": np.arange(40) % 2, "b": np.arange(40) // 20})},
            "'a' and 'b', has 0.50; a lower threshold .* pools them",
        ),
    ],
)
def test_an_empty_network_is_explained(model, data, reason):
    model.fit(data)
    assert re.search(f"found no arc.*{reason}", " ".join(Findings(model).network_sentences))
    assert "found no arc" in Page(report_html(model)).text
    assert "found no arc" in Page(summary_html(model)).text


def test_off_target_hits_are_listed_and_marked():
    study = example_study()
    model = PartialPooling(show_progress=False).fit(study.data, **study.design)
    report, summary = Page(report_html(model)), Page(summary_html(model))
    for page in (report, summary):
        assert "1 unannounced hit, in 1 experiment" in page.text
        assert ["kinase_inhibited", "apoptosis"] in [row[:2] for row in page.rows]
    assert {"likely off-target hit", "probability of a hit"} <= set(report.pieces)
    assert report.pieces.count("×") == sum(map(len, study.targets.values()))
