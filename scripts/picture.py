"""Saves a comment as docs/comment.md, and pictures it in docs/comment.png as GitHub would show it.

    python -m scripts.picture .skill-evals/out/comment.md

The README's picture is of the red in docs/getting-started.md. This needs npm and Chromium.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import cmarkgfm
from cmarkgfm.cmark import Options

from tests.e2e.browser import chromium
from tests.repo import ROOT


def picture(markdown, folder):
    subprocess.run(["npm", "install", "--silent", "--prefix", folder, "github-markdown-css@5"], check=True)
    body = cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE)
    page = folder / "comment.html"
    page.write_text(
        '<!doctype html><meta charset="utf-8">'
        '<link rel="stylesheet" href="node_modules/github-markdown-css/github-markdown-light.css">'
        '<body class="markdown-body" style="font-size: 14px; padding: 18px 20px 4px">'
        + body
        + "<script>document.title = document.body.scrollHeight</script>"
    )
    height = int(re.search(r"<title>(\d+)", chromium(page, "--window-size=880,300", "--dump-dom"))[1])
    chromium(page, f"--window-size=880,{height + 12}", f"--screenshot={ROOT / 'docs/comment.png'}")


def main():
    markdown = Path(sys.argv[1]).read_text()
    (ROOT / "docs/comment.md").write_text(markdown.rstrip() + "\n")
    with tempfile.TemporaryDirectory() as folder:
        picture(markdown, Path(folder))


if __name__ == "__main__":
    main()
