"""From names to places: linking against a gazetteer, and sailing legs from rutters."""
