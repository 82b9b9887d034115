"""Model cards: the template, and the generated card of each measured recipe."""
