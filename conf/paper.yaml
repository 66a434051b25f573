# The syllable system of Jančovič, Zakeri, Köküer and Russell (ICASSP 2015), Table 3, and method B of Ntalampiras,
# Potamitis, Fakotakis and Kouzoupis. Add `--set syllables.count=0` for the first paper's baseline.
# Values marked * are our choice, where the papers give none. Settings not named here come from default.yaml.

detect:
  method: sinusoid
  sample_rate_hz: 48000
  frame_samples: 256
  hop_samples: 48
  dft_size: 512
  side_bins: 6
  highpass_hz: 0
  max_hz: 24000
  gate_db: 12                 # *
  min_log_ratio: 0

track:
  max_step_bins: 2            # *
  min_run_frames: 4
  max_gap_frames: 2
  max_gap_bins: 2
  min_frames: 14
  max_drop_db: 15
  drop_window_s: 0
  min_median_hz: 2000
  delta_half_width: 3
  acceleration_half_width: 2

cluster:                      # * all
  method: dtw
  starts: 4
  min_match_frames: 10
  frequency_scale_hz: 400
  delta_scale_hz: 25
  warp_cost: 0.3
  short_cost: 5
  unmatched_cost: 3
  max_cost: 1.4
  max_tracks: 4000
  max_track_frames: 2000

syllables:
  select: occupancy
  count: 60
  min_tracks: 1               # *
  min_occupancy: 0            # *

hmm:
  states: 13
  states_per_frame: 0
  components: 80
  split_iterations: 2         # * from here on
  iterations: 6
  min_frequency_sd_hz: 200
  min_delta_sd_hz: 1.5
  min_acceleration_sd_hz: 0.5
  floors_at_hz: 0
  broad_tracks: 1
  broad_frequency_sd_hz: 400
  broad_delta_sd_hz: 12
  broad_acceleration_sd_hz: 4
  species_tracks: 200
  min_stay: 0.5

classifier:
  epochs: 0

sources:
  method: gmm
  components: 8
