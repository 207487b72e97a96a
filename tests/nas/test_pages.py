"""The report and the dashboard, in a real browser."""

import json
import os
import re
import urllib.request
from urllib.error import HTTPError

import pytest


@pytest.fixture
def page(browser):
    """A page that fails the test on a script error or a request to another host."""
    opened, faults = browser.new_page(), []
    opened.on("pageerror", lambda error: faults.append(str(error)))
    elsewhere = re.compile(r"https?://(?!127\.0\.0\.1:)")
    opened.route(elsewhere, lambda route: (faults.append(route.request.url), route.abort()))
    yield opened
    opened.close()
    assert faults == []


def test_the_report_plots_the_front_with_labelled_references(finished, page):
    page.goto((finished.path / "report.html").as_uri())
    page.wait_for_selector("#plot1 .point")
    for plot in ("#plot0", "#plot1"):
        assert page.locator(f"{plot} .scatterlayer .point").count() == 3
        labels = " ".join(page.locator(f"{plot} .textpoint").all_text_contents())
        assert "plain" in labels and "paper" in labels and "best" in labels
    assert page.locator("#classes").get_by_role("cell", name="<b>[red]=pit</b>").is_visible()
    assert page.locator("#confusion tr").count() == 8
    assert "<b>[red]=pit</b>" in page.locator("#precision .legendtext").all_text_contents()
    for selector in ("#missed .box", "#alarms .box", "#learning .point", "#differences .point"):
        assert page.locator(selector).count() > 0
    verdict = json.loads((finished.path / "summary.json").read_text())["verdict"]
    assert page.locator(".headline").inner_text() == verdict[0]
    assert re.search(
        r"Recommended.*Backbone.*\d ms", page.locator(".card").first.inner_text(), re.S
    )
    assert (finished.path / "report.html").stat().st_size < 10e6


def test_the_report_is_rebuilt_without_torch(finished, copied, run_command):
    (copied / "report.html").unlink()
    ended = run_command("nas.report", copied, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert not re.search(r"\| +(torch|ultralytics)$", ended.stderr, re.M)
    assert (copied / "report.html").read_bytes() == (finished.path / "report.html").read_bytes()


def test_the_dashboard_shows_the_pareto_plot_with_named_objectives(copied, page, start_command):
    server = start_command("nas.dashboard", copied, "--port", 0)
    address = re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())[0]
    page.goto(address)
    page.wait_for_selector("#graph-pareto-front .point", timeout=120_000)
    assert page.locator("#graph-pareto-front .scatterlayer .point").count() == 3
    assert {"mAP@0.5", "GFLOPs"} <= set(page.get_by_role("combobox").all_text_contents())
    deletion = urllib.request.Request(address.replace("dashboard", "api"), method="DELETE")
    with pytest.raises(HTTPError, match="403"):
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(deletion)
