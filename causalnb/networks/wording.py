"""A gene edge's evidence, in plain sentences. Those with braces take names of genes."""

REQUIRED = "You stated this arrow."
REVERSE_FORBIDDEN = "They are linked, and what you stated rules out the reverse."
LISTED = "They are linked, and only the source is a known regulator."
IN_PRIOR = "This arrow is in the prior network."
PERTURBED = "The target responds when the source is perturbed."

RUNS_ON = "{0} → {1}, and {0} has no link of its own to {2}. So the effect runs on from {1} to {2}."
IMPLIED = "{0} → {1} → {2}, so the reverse would close a cycle."
FORK = "The {0} partners of {1} go together through it, so at most one of them is its cause."
SHAPE = "The shape of their dependence fits this direction better than the reverse."

OPEN = "They are linked, but the data do not settle the direction."
GROUNDLESS = "This direction is likelier, but neither the design nor the pattern of links shows it."
HIDDEN_DRIVER = "The two go together, perhaps through a hidden driver."
CANDIDATE = "The two go together; nothing shows the direction."
NO_COLLIDER = "They are linked, but neither looks like the common effect of two genes."
CONFLICT = "They are linked, but the signs of a direction conflict with clearer arrows."


def collider(a: str, centre: str, b: str) -> str:
    """Two unlinked genes meet in their effect."""
    both = f"Both {a} and {b} are linked to {centre}"
    return f"{both}, yet {centre} does not tie them together: {a} → {centre} ← {b}."
