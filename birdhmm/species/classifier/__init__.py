"""The neural network that gives each note a posterior over the species."""
