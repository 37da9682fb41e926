"""What blocks and genes share: adjusting, gaps, sample size, resampling, tails, models."""
