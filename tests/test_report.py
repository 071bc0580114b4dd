"""The page of `test --html`, as a person uses it in Chromium."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parent.parent
BINARY = os.environ.get("PERTINENT", ROOT / "target/debug/pertinent")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
MARKUP = "</script></pre><img src=x onerror=window.ran=1><script>window.ran=1</script><!--"
NOTE = f"""
;; {MARKUP}
Class Note;
Interface Methods write _ , read _ : string;
Body Places text : string; Initial text "{MARKUP}";
  Axioms s != "{MARKUP}" => write (s) : text t -> text s; read (t) : ?text t;
End;
"""


@unittest.skipUnless(CHROMIUM or os.environ.get("SKIP_NOTHING"), "it needs Chromium")
class ReportTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        assert CHROMIUM, "it needs Chromium"
        playwright = sync_playwright().start()
        cls.addClassCleanup(playwright.stop)
        cls.browser = playwright.chromium.launch(executable_path=CHROMIUM)

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def open(self, example, *flags):
        """Fails the test if the page has an error, or asks for anything but itself."""
        if example:
            shutil.copytree(ROOT / "examples" / example, self.folder, dirs_exist_ok=True)
        run = subprocess.run(
            [BINARY, "test", "--html", "r.html", *flags], cwd=self.folder, capture_output=True, check=False
        )
        self.assertNotEqual(run.returncode, 2, run.stderr)
        page, events, address = self.browser.new_page(), [], (self.folder / "r.html").as_uri()
        page.on("request", lambda request: events.append(request.url))
        page.on("pageerror", events.append)
        page.on("console", events.append)
        page.goto(address)
        self.addCleanup(page.close)
        self.addCleanup(self.assertEqual, events, [address])
        return page

    def test_a_failure_leads_to_its_condition_and_its_tests(self):
        page = self.open("shipping", "--max-calls", "2000")
        self.assertEqual(page.inner_text("h1"), "FAIL Parcel")
        self.assertIn("parcel.add(31500)", page.inner_text("#failures"))
        self.assertEqual(page.locator(".source .failed").all_inner_texts(), ["w + g <= 31500"])
        self.assertIn("uniformity", page.inner_text("#hypotheses"))
        self.assertIn("proved", page.inner_text("#unreached"))
        self.assertIn("sealed", page.text_content("#picture svg"))
        link = page.locator("#cases tr:has(.failed) [data-case]").first
        link.click()
        outcomes = page.locator("#rows td:nth-child(2)").all_inner_texts()
        self.assertEqual(outcomes, ["failed"] * int(link.inner_text().split()[0]))
        page.click("#case")
        self.assertIn("passed", page.inner_text("#rows"))

    def test_what_is_not_reached_is_coloured_and_explained(self):
        page = self.open("shipping", "--purpose", "add")
        page.locator(".source .unreached").last.click()
        self.assertIn("selected for something else", page.inner_text("tr:target") + page.inner_text("#unreached"))
        self.assertEqual(page.locator("#unreached tr:target").count(), 1)

    def test_subdomains_axioms_and_transition_systems(self):
        for example, flags, mention in [
            ("shipping", ["--where", "nb-events(f) = 2"], "#cases"),
            ("persistent-vector", ["--cover", "axioms"], ".source .covered"),
            ("vending", ["--purpose", "?card"], "#picture svg"),
        ]:
            with self.subTest(example):
                self.setUp()
                page = self.open(example, *flags)
                self.assertGreater(page.locator(mention).count() * page.locator("#rows tr").count(), 0)

    def test_ten_thousand_tests_are_filtered_and_only_some_are_rows(self):
        lines = (f"<p.create> <p.add({n})> <p.weight({n})> T, true\n" for n in range(21501, 31501))
        (self.folder / "many.hml").write_text("".join(lines))
        page = self.open("shipping", "--suite", "many.hml")
        self.assertEqual((page.inner_text("#count"), page.locator("#rows tr").count()), ("10000 of 10000", 200))
        page.click("#more")
        self.assertEqual(page.locator("#rows tr").count(), 400)
        page.fill("#filter", "ADD(2200 passed")
        self.assertEqual(
            (page.inner_text("#count"), page.locator("#cases tbody tr:visible").count()), ("10 of 10000", 0)
        )
        page.fill("#filter", "")
        page.select_option("#outcome", "failed")
        self.assertEqual(page.inner_text("#count"), "1 of 10000")

    def test_text_stays_text(self):
        (self.folder / "<b>.coopn").write_text(NOTE)
        (self.folder / "note.py").write_text(
            f"class Note:\n def write(self, s): raise OSError({MARKUP!r})\n def read(self): return ''\n"
        )
        (self.folder / "pertinent.toml").write_text(
            '[target]\nlanguage = "python"\n[bind.Note]\nimplementation = "note.Note"\n'
        )
        page = self.open(None, "--max-calls", "200")
        for part in ("#failures", "#specification", "#cases", "#picture", "#rows"):
            self.assertIn(MARKUP, page.text_content(part), part)
        self.assertEqual((page.evaluate("window.ran"), page.locator("img, b").count()), (None, 0))
