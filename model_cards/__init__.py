"""The model card template, and the generated card of each measured recipe."""
