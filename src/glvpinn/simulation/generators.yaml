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

# Study D: a gLV community, and three that are not quite. Time is in days.
glv:
  species: 6
  ranges:
    growth: [0.6, 1.2]
    self_interaction: [-1.2, -0.8]
    cross_interaction: [-0.9, 0.7]
    susceptibility: [-0.5, 0.5]
  cross_normal: [-0.1, 0.2]
  connectance: 0.5
  duration: 10
  samples: 21
  perturbations:
    - {name: pulse, start: 5, end: 7}
  replicates: 12
  initial: [0.01, 1]
  initial_scale: log
  test_starts: 10
  noise: 0.05
  noise_scale: log
  floor: 1.0e-4
  ceiling: 5
  redraw_starts: true
varied_growth:
  extends: glv
  growth_spread: 0.05
saturating:
  extends: glv
  terms:
    form: saturating
    formula: x / (K + x)
    size: [0.6, 1]
    constants: [0.1, 0.3]
    replaces: true
    strength: [0.05, 0.1]
higher_order:
  extends: glv
  terms:
    form: higher_order
    formula: x * y
    size: [1, 2]
    strength: [0.05, 0.1]
saturating_product:
  extends: glv
  terms:
    form: saturating_product
    formula: x / (K + x) * y / (L + y)
    size: [0.7, 1.3]
    constants: [0.1, 0.3]
    strength: [0.05, 0.1]
