"""From a path of two arrows in the blocks panel to its mediation analysis, in one click."""

import pandas as pd
import pytest
from test_panels_in_browser import download, expect, finished, panel_in, press

pytestmark = [pytest.mark.browser, pytest.mark.slow]

STUDY = """import numpy as np, pandas as pd
noise = np.random.default_rng(0).standard_normal((200, 8))
diet = pd.DataFrame({"fibre": noise[:, 0]})
gut = pd.DataFrame(noise[:, 1:7] + np.outer(diet, [1, 1, 0, 0, 0, 0])).add_prefix("taxon ")
host = pd.DataFrame({"bmi": gut["taxon 0"] + noise[:, 7]})
panel = %causal panel blocks diet gut host knowledge="diet -> gut\\ngut -> host"
panel"""


def test_one_click_asks_how_much_passes_through(lab, screenshot):
    panel = panel_in(lab.run(STUDY))
    finished(panel, "among 3 blocks")
    press(panel, "diet → gut → host")
    answer = panel.locator(".causalnb-paths")
    expect(answer).to_contain_text("'taxon 0' carries an effect")
    expect(answer.locator("img")).to_be_visible()
    screenshot(panel, "panel-mediation")
    assert pd.read_csv(download(answer, "Download table as CSV"))["mediator"][0] == "taxon 0"
