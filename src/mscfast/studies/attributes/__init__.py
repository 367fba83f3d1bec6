"""The attribute study: which attributes explain a rating. `study.explain_ratings` is the way in."""
