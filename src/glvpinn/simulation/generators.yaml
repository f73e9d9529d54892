# The named generators. A config file adds to these, or changes them, under `generators`.

# The three of the gLV PINN paper.
single:
  species: 6
  ranges:
    growth: [0.8, 1.6]
    self_interaction: [-0.16, -0.04]
    cross_interaction: [-0.03, 0.06]
    susceptibility: [-0.25, 0.25]
  duration: 10
  samples: 101
  perturbations:
    - {name: step, start: 5}
  initial: [10, 10]
  noise: 0.3
  ceiling: 1000
same_ic:
  extends: single
  replicates: 3
different_ic:
  extends: same_ic
  initial: [5, 15]

# Unlike the paper's: a sparse, competitive community, counted in cells and timed in hours.
sparse:
  species: 8
  ranges:
    growth: [0.015, 0.05]
    self_interaction: [-6.0e-11, -2.0e-11]
    cross_interaction: [-2.5e-11, 0.5e-11]
    susceptibility: [-0.04, 0.015]
  connectance: 0.25
  duration: 720
  samples: 30
  spacing: random
  perturbations:
    - {name: antibiotic, start: 200, end: 290}
    - {name: diet, start: 450, end: 560}
  replicates: 4
  initial: [1.0e+7, 6.0e+8]
  noise: 0.15
  noise_scale: log
  ceiling: 1.0e+11
