"""The guide's programs."""

import re

from support import ROOT, Test
from test_text import write_reciter


class Manual(Test):
    def test_the_guides_programs_run(self):
        blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/guides/python.md").read_text(), re.DOTALL)
        self.assertGreater(len(blocks), 3)
        folder = self.folder()
        (folder / "assets").symlink_to(ROOT / "assets")
        write_reciter(folder / "mind.tpass")
        printed = self.script(f"os.chdir({str(folder)!r})\nfor block in {blocks!r}: exec(block, {{}})")
        self.assertIn("observation tensor(float) ['agents', 10]\n", printed)
