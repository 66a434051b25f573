"""Write files safely: atomically, resumably, and never over a person's work."""
