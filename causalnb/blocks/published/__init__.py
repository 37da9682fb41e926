"""Published rules for two blocks: Sokolovska et al. 2019, CURE, trace, IGCI and others."""
