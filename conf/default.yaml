# Every setting, with its default. A preset or your own file need name only what it changes.

audio:
  channel: 0                  # from 1; 0 takes, every few seconds, the channel with the strongest tones
  block_s: 5                  # how much is read at once; results do not depend on it

detect:
  method: ridge               # any maximum clear of the noise floor; or sinusoid, the paper's detector
  sample_rate_hz: 48000       # audio is resampled to this; for sinusoid, changing these five needs train-detector
  frame_samples: 384
  hop_samples: 192
  dft_size: 512
  side_bins: 6                # bins on either side that a ridge must lead, or that describe a sinusoid
  highpass_hz: 150            # removes offset, hum and rumble before analysis; 0 for no filter
  max_hz: 12000               # nothing higher is analysed
  decimate: true              # ridge: work at half of sample_rate_hz if max_hz allows; the top 5% is then lost
  gate_db: 9                  # maxima nearer the noise floor are passed over; for sinusoid, 0 scores all
  min_log_ratio: 0            # a sinusoid needs log p(sinusoid) - log p(noise) above this

detector_training:            # used by train-detector alone
  components: 32
  examples: 60000             # peaks of each kind
  min_snr_db: -3
  max_snr_db: 25
  max_sweep_hz_per_s: 150000
  seed: 0

track:
  max_step_bins: 6            # how far a peak may move from one frame to the next
  min_run_frames: 2           # rule 1: shorter runs are dropped
  max_gap_frames: 1           # rule 2: runs are joined over this many missing frames
  max_gap_bins: 6             #         and this many bins
  min_frames: 4               # rule 3: shorter tracks are dropped
  max_drop_db: 30             # rule 4: so are tracks this far under the loudest
  drop_window_s: 0.25         #         that sounds within this time of them; 0 for the whole recording
  min_median_hz: 0            # rule 5: and tracks with a lower median frequency
  delta_half_width: 1
  acceleration_half_width: 1

cluster:
  method: texture             # compare the spectrum over whole tracks; or dtw, the paper's partial matches
  max_tracks: 1500            # a larger species is sampled, and its other tracks join the nearest cluster
  max_track_frames: 2000      # longer tracks are not syllables, and join no cluster
  max_distance: 0.61          # texture: merging stops at this average distance
  duration_weight: 0.25       # texture: how much a difference in log duration adds to the distance
  starts: 4                   # dtw, from here on: searches, begun at points spread along the shorter track
  frame_step: 1               # this many frames are averaged into one, which is quicker by its square
  min_match_frames: 10
  frequency_scale_hz: 400     # a difference in frequency that costs 1
  delta_scale_hz: 25          # a difference in delta (Hz a frame) that costs 1
  warp_cost: 0.3              # added for each step that holds or skips a frame
  short_cost: 5               # divided by the match's length in frames
  unmatched_cost: 3           # multiplied by the share of both tracks that the match leaves out
  max_cost: 1.7               # merging stops at this average cost

syllables:
  select: count               # count: the same number for each species; occupancy: one threshold for all
  count: 24                   # syllable HMMs a species; with occupancy, on average; 0 for a single HMM
  min_tracks: 5               # a smaller cluster gets no HMM of its own
  min_occupancy: 0.02         # by occupancy, nor does one with a smaller share of its species' tracks,
  ample_tracks: 25            # unless it has this many

hmm:
  features: plain             # frequency, delta and acceleration; extended adds level, duration and the neighbouring tracks
  states: 8
  states_per_frame: 0.6       # fewer states for short syllables, by their shortest fifth; 0 for always as many
  components: 28              # Gaussians a state, over all of a species' HMMs
  min_component_frames: 10    # fewer components are used where each would have fewer frames than this
  min_tracks: 3               # a species with fewer cannot be trained, except that one is enough for the matcher
  split_iterations: 2         # Baum-Welch passes after each doubling of the components
  iterations: 3               # passes at the final size
  min_frequency_sd_hz: 280    # variance floors, as standard deviations
  min_delta_sd_hz: 12
  min_acceleration_sd_hz: 8
  floors_at_hz: 4000          # they hold at this pitch, and follow each HMM's own; 0 for the same at any pitch
  prior_tracks: 3             # variances are drawn towards their HMM's average, as if by this many tracks
  broad_tracks: 0             # and then towards the next three, as if by this many; they follow pitch as the floors do
  broad_frequency_sd_hz: 400
  broad_delta_sd_hz: 12
  broad_acceleration_sd_hz: 4
  species_tracks: 0           # the HMM of the rest is adapted from one of all tracks, which counts as this many; 0 for none
  min_stay: 0.3               # floor on the probability of staying in a state

classifier:                   # the note classifier, a neural network that calibrate trains
  epochs: 4                   # 0 for none, so that the HMMs decide alone
  hidden: 384                 # the most units in the first hidden layer; the second has two thirds as many
  examples: 4000              # notes drawn from each species, and 400,000 in all at most
  vary: true                  # augment them: pitch, tempo, microphone, echo, noise and other recordings
  tempo_sd: 0.15              # the deviation of the change in log tempo
  pitch_sd_octaves: 0.1       # and of the change in pitch
  context: true               # features cover the seconds around a note, and not the note alone
  rhythm: true                # features include modulation spectra
  favour_loud: true           # quiet notes, which are often other birds', count for less
  hmm_weight: 0               # of the track HMMs' score for a note, beside the classifier's
  held_out: true              # fit confidence on held-out recordings; false trains 1 network, not 5, and only estimates it
  strangers_named: 0.2        # the threshold for a recording rises until only this share of out-of-set birds pass
  seed: 0

matcher:                      # HMMs of spectrogram slices, which calibrate discovers
  hmms: 16                    # a species; 0 for none
  peaks: 96                   # energy peaks of a species' examples, round which candidates are cut
  reestimate: true            # average each HMM with its matches in the other examples, and learn its stretch
  alone: false                # true leaves the classifier out of the decision, to measure what it adds

distance:                     # copies of the training audio as if from far off, with echo and noise
  copies: 24                  # of 6 s, a species; 0 for none
  share: 0.4                  # of the classifier's examples that come from them
  max_echo_s: 1               # the longest reverberation time; the shortest is 0.15 s
  max_loss_db_per_khz: 1.5    # the steepest loss of high frequencies
  min_snr_db: 12              # the range of their loud notes over the noise at the same pitch
  max_snr_db: 32

decode:
  scorer: auto                # songs, bouts, notes or tracks; auto is the one that uses all that the model holds
  threshold: null             # a lower confidence gives unknown; null for the one that calibrate chose
  max_pause_s: 1              # a longer pause ends a song
  max_song_s: 6.1             # longer song is divided
  searched_species: 5         # the matcher searches for at most so many at a time; more is slower
  min_frame_score: null       # leave out tracks whose log-likelihood a frame is lower on every model
  track_score: best           # the scorer tracks sums each species' best log-likelihood; or a bounded log posterior
  temperature: 1.5            # posterior: divides log-likelihoods a frame
  posterior_floor: 0.1        # posterior: added to each, which bounds what one track can cost a species

discover:                     # used by discover alone
  min_snr_db: 5.5             # fainter sound is passed over
  min_hz: 350                 # so is lower sound, which is mostly wind and traffic
  max_pause_s: 0.25           # a longer pause ends a song
  max_song_s: 4               # longer song is divided
  min_similarity: 0.4         # a song that correlates less with every other gets no type
  type_similarity: 0.45       # how far the songs of a type must share their near neighbours; higher gives finer types
  sample: 400                 # songs that are compared with each other in a round; the rest are compared with the types
  rounds: 3                   # each looks for further types among the songs that have none

annotator:                    # used by train-annotator; annotate can change grammar_weight alone
  min_hz: 400                 # the band that holds the song
  max_hz: 10000
  iterations: 4               # passes of embedded re-estimation
  grammar_weight: 1           # how much the order of syllables counts; 0 for no grammar
  seed: 0

sources:                      # used by train-sources and enumerate alone
  method: network             # or the paper's signature (A) or gmm (B)
  mixtures: 16000             # network: simulated mixtures to train on
  epochs: 4                   # more passes learn the clips by heart
  networks: 4                 # trained apart, and averaged; global and local ones alternate
  seed: 0
  components: 8               # gmm: Gaussians a class
  level_db: -26               # signature and gmm: training clips are brought to this RMS level
  max_subset: 0               # signature and gmm: the most sources at once; 0 for all classes

enumerate:                    # for the network
  self_noise_db: -66          # steady hiss under this RMS level is no source
  min_log_odds: 0.3           # that a class needs to be present; raise it for fewer false sources
  switch_cost: 2              # evidence, in nats, that a source needs to start or stop
