"""The types of results, and their display in a notebook."""

import importlib.resources
import pickle
import runpy
from html.parser import HTMLParser
from pathlib import Path

import pytest

import schedlab
from schedlab import results


def elements(page):
    """The tag and the attributes of each."""
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


def test_the_stubs_are_those_of_the_schemas():
    stubs = runpy.run_path(str(Path(__file__).parents[1] / "stubs.py"))["stubs"]()
    shipped = importlib.resources.files("schedlab")
    assert (shipped / "results.pyi").read_text() == stubs, "run python/stubs.py, as it says"
    assert (shipped / "py.typed").is_file()


def test_each_part_of_a_result_has_its_type():
    report = schedlab.run("km_kn_mn")
    function = report.functions[0]
    assert isinstance(report, results.Report)
    assert isinstance(function, results.FunctionReport)
    assert isinstance(function.latency_range[0], results.LatencyPoint)
    assert function.registers.vector == report.to_dict()["functions"][0]["registers"]["vector"] > 0
    # JSON leaves these out.
    assert function.listing is None and function.estimate.timeline == []
    assert repr(function).startswith("FunctionReport(name='km_kn_mn', ") and "loops=..." in repr(function)


def test_a_result_cannot_be_changed_and_can_be_sent_to_another_process():
    report = schedlab.run("analyses/recurrence")
    with pytest.raises(AttributeError):
        report.target = "gfx950"
    report.to_dict()["functions"].clear()
    copy = pickle.loads(pickle.dumps(report))
    assert copy == report and copy.functions[0].cycles == report.functions[0].cycles


def test_a_notebook_shows_the_page_in_a_frame_and_names_as_text(samples):
    source = schedlab.Text((samples / "gemm-loop.s").read_text(), '"><img src=x>&amp;.s')
    report = schedlab.run(source, lds_bytes=1024)
    [(tag, attributes)] = elements(report._repr_html_())
    assert (tag, attributes["sandbox"], attributes["srcdoc"]) == ("iframe", "allow-scripts", report.html())
    assert "img" not in dict(elements(report.html()))


def test_a_notebook_shows_a_result_without_a_page_as_text():
    workload = schedlab.generate.random(size=10)
    graphs = schedlab.dependence_graphs(workload)
    assert "->" in str(graphs) and "-&gt;" in graphs._repr_html_()
    assert elements(graphs._repr_html_()) == [("pre", {})]
