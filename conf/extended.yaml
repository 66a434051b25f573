# The syllable system of paper.yaml, extended for accuracy. It still uses nothing but frequency tracks.
# docs/paper-methods.md describes each change. Settings not named here come from paper.yaml.

track:                        # whole notes rather than fragments, and the quieter ones too
  max_step_bins: 3
  max_gap_frames: 15
  max_gap_bins: 8
  max_drop_db: 25
  min_median_hz: 1000

cluster:
  frame_step: 4
  starts: 2
  max_cost: 1.7

syllables:
  min_tracks: 2

hmm:
  features: extended
  states: 5
  iterations: 4
  min_frequency_sd_hz: 270
  min_delta_sd_hz: 1.4
  min_acceleration_sd_hz: 0.25
  broad_tracks: 4
  broad_frequency_sd_hz: 540
  broad_delta_sd_hz: 2.8
  broad_acceleration_sd_hz: 0.5
  species_tracks: 0

decode:
  track_score: posterior
