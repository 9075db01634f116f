"""report.html, in a real browser."""

import pytest
from cli_browser import Browser, find_browser
from cli_programs import BY_SCORE, TWO_DEVICES, scored

MARKUP = "</pre><script>document.title='x'</script><img src=absent.png> &amp; größe"


@pytest.fixture
def browser(tmp_path):
    if not find_browser():
        pytest.skip("Chromium is not installed")
    opened = Browser(tmp_path / "profile")
    yield opened
    opened.close()


def test_the_page_shows_the_whole_search_and_keeps_text_as_text(offload, browser):
    after = f'/* {MARKUP} */\n  for (int i = 0; i < 2; i++) printf("<b>%ld</b>\\n", (long)clock());'
    files = {"a<i>&b.c": scored(after=after)}
    result = offload(files, *BY_SCORE, "--population", "2", "--generations", "1", env=TWO_DEVICES)
    page = result.output / "report.html"
    browser.open(page)

    assert [request["request"]["url"] for request in browser.heard("Network.requestWillBeSent")] == [page.as_uri()]
    assert browser.heard("Log.entryAdded") == []
    assert browser.each("script, img") == []
    assert browser.each("h1, head title") == ["a<i>&b: clocl-offload", "a<i>&b"]
    assert browser.each(".source pre") == result.sources[0].read_text().splitlines()
    assert "<b>[" in browser.each("#checks")[0] and "200000" in browser.each("#checks td")

    assert browser.each("#headline")[0].startswith("10.00× faster 10.00× to 10.00×")
    report = result.report
    assert browser.each(".loop .badge") == [loop["verdict"] for loop in report["loops"]]
    assert len(browser.each("#convergence circle")) == len(report["search"]["trials"]) > 1
    assert len(browser.each("#samples circle.original")) == len(report["timing"]["original"])
    assert browser.each("#timeline rect.kernel") and browser.each(".loop.placed .share")
    inside = """(b => b.width > 0 && b.x >= 0 && b.y >= 0 && b.x + b.width <= e.ownerSVGElement.viewBox.baseVal.width &&
                      b.y + b.height <= e.ownerSVGElement.viewBox.baseVal.height)(e.getBBox())"""
    assert all(browser.each("svg circle, svg rect, svg text", inside))

    browser.evaluate("document.querySelector('#nests a').click()")
    assert "/* hot */" in browser.each(".loop:target", "e.previousElementSibling.textContent")[0]

    browser.open(page, width=380)
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
