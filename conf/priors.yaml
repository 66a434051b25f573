# Written by recipes/passive/local/fit_priors.py.
# A weight for each kind of model: many species, few species, few with background, one example.
songs:
  margin: [1.35, 0.98, 0.31, 0.01]
  reject_score: [-3.75, -3.79, -1.5, -0.66]
  species_similarity: [1.25, 0.32, 0.75, 0.62]
  recording_similarity: [3.5, 3.23, 1.43, 1.02]
  log_weight: [0.54, 0.9, 0.01, -0.16]
  best_note: [0.84, 2.26, 0.71, 0.8]
  context_margin: [0.73, -1.06, -0.03, -0.18]
  vote: [1.32, 1.77, 3.09, 2.64]
  intercept: [-4.91, -6.36, -2.97, -2.06]
recordings:
  margin: [1.31, 0.22, -0.2, -0.3]
  reject_score: [-1.7, -1.47, -0.64, -0.3]
  species_similarity: [0.95, -0.64, 0.55, 0.57]
  recording_similarity: [-0.16, -0.83, 0.2, 0.03]
  log_weight: [0.21, 0.11, 0.05, -0.33]
  vote: [0.46, 0.18, -0.1, -0.06]
  best_song: [1.91, 3.97, 3.57, 3.34]
  intercept: [-0.83, 1.18, 0.66, 1.72]
