"""What a paper must say about a mediation analysis."""

from collections.abc import Mapping
from typing import Any

CITATIONS = {
    "imai": "Imai K, Keele L, Tingley D. A general approach to causal mediation analysis. "
    "Psychological Methods 15(4):309–334, 2010.",
    "mixed": "Segura V, Vilhjálmsson BJ, Platt A, et al. An efficient multi-locus mixed-model "
    "approach for genome-wide association studies in structured populations. Nature Genetics "
    "44:825–830, 2012.",
    "filter": "Wang J, Gui L, Su WJ, Sabatti C, Owen AB. Detecting multiple replicating signals "
    "using adaptive filtering procedures. Annals of Statistics 50(4):1890–1909, 2022.",
    "hidden": "Cinelli C, Hazlett C. Making sense of sensitivity: extending omitted variable bias. "
    "Journal of the Royal Statistical Society B 82(1):39–67, 2020.",
}


def methods(options: Mapping[str, Any]) -> list[str]:
    """The method, which no option changes."""
    return [
        "The total effect was split into a direct and an indirect effect [@imai], with linear "
        "models for the mediators and a linear model for the outcome, or for two classes a "
        "logistic one whose effects were averaged into differences in risk.",
        "Where the mediators were too many to fit at once, those that predicted the outcome were "
        "chosen stepwise and the rest formed a random effect [@mixed]; those that the exposure "
        "moved were added for the indirect effect; and the test of the path to each mediator "
        "allowed for noise shared along their principal components.",
        "Each mediator was tested by the larger p-value of its two paths, with the false discovery "
        "rate controlled by adaptive filtering [@filter]; the smallest q-value tested the block.",
        "Intervals came from the distribution of a product of estimates, and for the share "
        "mediated from Fieller's theorem.",
        "Sensitivity to a hidden common cause was expressed as a robustness value [@hidden].",
    ]


def assumptions(options: Mapping[str, Any]) -> list[str]:
    """What the method takes for granted."""
    return [
        "The order of exposure, mediators and outcome was given by the user. The data do not test "
        "it: an outcome that acts on the mediators can give the same numbers.",
        "No unmeasured variable drives both the mediators and the outcome. Assigning the exposure "
        "at random does not ensure that. No covariate is itself an effect of the exposure.",
        "Effects add up on the scales analysed, and the exposure does not change how a mediator "
        "acts. Error in measuring the mediators shifts effect from indirect to direct.",
        "Whether a mediator's value is missing does not depend on that value or on the outcome.",
    ]
