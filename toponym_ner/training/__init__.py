"""Recipes, the trainer, the feature cache, augmentation and experiments."""
