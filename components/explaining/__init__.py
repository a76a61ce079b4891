"""What the explanation pages share: cached results, links, controls and the weighting."""
