"""report.html in headless Chromium, with hostile answers."""

import html
import json
import re

import pytest

from tests.e2e.browser import chromium
from tests.repo import GOOD

HOSTILE = (
    '</pre></details><script>document.title="owned"</script><img src=x onerror=alert(1)>'
    "<style>body{display:none}</style>" + "W" * 400
)
# The page allows no script, so this one looks at it from a frame around it.
PROBE = """<iframe src="report.html" style="width: 900px" onload="
  const page = this.contentDocument, style = this.contentWindow.getComputedStyle(page.body);
  const visible = () => [...page.querySelectorAll('.fixture')].filter(row => row.offsetHeight).length;
  const [left, right] = [...page.querySelector('[open] .sides').children].map(side => side.getBoundingClientRect());
  const seen = {
    title: page.title, background: style.backgroundColor, all: visible(), text: page.body.innerText,
    foreign: page.querySelectorAll('script, img, body style, link, [src], [href]').length,
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    sideBySide: left.top === right.top && left.right <= right.left, dots: page.querySelectorAll('circle').length,
  };
  page.querySelector('label').click();
  document.body.textContent = JSON.stringify({...seen, filtered: visible()});
"></iframe>"""


@pytest.mark.parametrize(
    ("scheme", "background"), [(1, "rgb(255, 255, 255)"), (0, "rgb(13, 17, 23)")], ids=["light", "dark"]
)
def test_the_page_shows_hostile_answers_as_text_and_filters_failures(pr, scheme, background):
    pr.git("checkout", "-q", "main")
    for mode, passed in (("with", 3), ("without", 1)):
        pr.write(f"evals/committer/results/2020-01-01-{mode}-skill.json", {"total": 6, "passed": passed})
    pr.start_branch()
    pr.break_fixture(say=HOSTILE)
    pr.cli("check", expect=1)
    probe = pr.write(".skill-evals/out/probe.html", PROBE)
    dom = chromium(
        probe, "--allow-file-access-from-files", f"--blink-settings=preferredColorScheme={scheme}", "--dump-dom"
    )
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert HOSTILE in seen["text"] and GOOD in seen.pop("text")
    assert seen == {
        "title": "Skill evals failed: 1 regression in committer, caused by 1 edit",
        "background": background,
        "all": 6,
        "filtered": 1,
        "foreign": 0,
        "overflows": False,
        "sideBySide": True,
        "dots": 4,
    }


OVERVIEW_PROBE = """<iframe src="report.html" style="width: %dpx" onload="
  const page = this.contentDocument, box = element => element.getBoundingClientRect();
  const bar = page.querySelector('.keep .bar'), [track, gain, zero, interval] = [...bar.children].map(box);
  const points = x => Math.round(100 * (x - zero.x) / (track.right - zero.x) / 5) * 5;
  document.body.textContent = JSON.stringify({
    overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    gain: points(gain.right), interval: [points(interval.left), points(interval.right)],
    leadsTo: page.querySelector(page.querySelector('.keep a').hash).textContent,
  });
"></iframe>"""


@pytest.mark.parametrize("width", [1280, 375])
def test_the_overview_draws_the_gain_and_its_interval_to_scale(pr, width):
    pr.skill("a-long-name" * 5, word="nothing")
    pr.cli("run", expect=0)
    probe = pr.write(".skill-evals/out/probe.html", OVERVIEW_PROBE % width)
    dom = chromium(probe, "--allow-file-access-from-files", "--dump-dom")
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    assert seen == {"overflows": False, "gain": 100, "interval": [45, 100], "leadsTo": "committer"}
