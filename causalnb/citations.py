"""The works that several analyses cite."""

COMMON = {
    "olsen": "Olsen C, Meyer PE, Bontempi G. Inferring causal relationships using "
    "information-theoretic measures. Poster, Université Libre de Bruxelles, 2009.",
    "spirtes": "Spirtes P, Glymour C, Scheines R. Causation, Prediction, and Search. Second "
    "edition, MIT Press, 2001.",
}
