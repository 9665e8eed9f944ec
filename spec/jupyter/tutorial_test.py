"""Runs the tutorial's notebook, and holds it to the page that it was made from. kernel_spec.lua runs this."""
import base64
import re
import unittest

import nbclient
import nbformat

SIGNATURES = {"image/png": b"\x89PNG", "image/gif": b"GIF8"}
STALE = "run `make tutorial`"


class Tutorial(unittest.TestCase):
    def test_the_notebook_gives_what_the_page_shows(self):
        notebook = nbformat.read("docs/tutorial.ipynb", as_version=4)
        nbformat.validate(notebook)
        cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
        self.assertFalse(any(cell.outputs for cell in cells))
        with open("docs/tutorial.md", encoding="utf-8") as page:
            blocks = [part.split("\n```\n", 1) for part in page.read().split("```lua\n")[1:]]
        self.assertEqual([cell.source for cell in cells], [code for code, _ in blocks], STALE)

        nbclient.NotebookClient(notebook, timeout=300).execute()
        for cell, (_, after) in zip(cells, blocks):
            printed = "".join(output.get("text", "") for output in cell.outputs)
            self.assertEqual(printed, "".join(re.findall(r"```output\n(.*?)```", after, re.S)), STALE)
            bundles = [output.get("data", {}) for output in cell.outputs]
            pictures = [base64.b64decode(data[kind])[:4] for data in bundles for kind in SIGNATURES if kind in data]
            shown = re.findall(r"^!\[.*\.(png|gif)\)$", after, re.M)
            self.assertEqual(pictures, [SIGNATURES["image/" + kind] for kind in shown])
        self.assertIn("<table>", cells[-1].outputs[-1]["data"]["text/html"])


if __name__ == "__main__":
    unittest.main()
