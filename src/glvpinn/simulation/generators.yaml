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

# Study F: a sparse community, and the faults that real data have. Time is in days. An empty
# mapping switches a fault on at its default size. Study F also varies the design, through
# `design_ranges: {species: [5, 8], ...}`.
intact:
  species: 6
  ranges:
    growth: [0.5, 1]
    self_interaction: [-1, -0.5]
    cross_interaction: [-1.2, 1.2]  # all that `links` can give
    susceptibility: [0, 0]
  connectance: 0.3
  links: {size: [0.2, 0.6]}
  duration: 20
  samples: 21
  replicates: 10
  initial: [0.002, 3]
  initial_scale: log
  noise: 0.15
  noise_scale: log
  floor: 1.0e-4
  ceiling: 10
subjects_differ: {extends: intact, subject_differences: {}}
shared_environment: {extends: intact, environment: {}}
batch_culture: {extends: intact, batch: {}}
reads: {extends: intact, reads: {}, decades: 3}
unmeasured_taxon: {extends: intact, unmeasured: {}}
heavy_noise: {extends: intact, noise: 1.2}

# The same without any interactions between taxa.
intact_null: {extends: intact, connectance: 0}
subjects_differ_null: {extends: subjects_differ, connectance: 0}
shared_environment_null: {extends: shared_environment, connectance: 0}
batch_culture_null: {extends: batch_culture, connectance: 0}
reads_null: {extends: reads, connectance: 0}
unmeasured_taxon_null: {extends: unmeasured_taxon, connectance: 0, unmeasured: {targets: 0}}
heavy_noise_null: {extends: heavy_noise, connectance: 0}

# Pairs, which hold each of the five faults of the model twice.
subjects_and_environment: {extends: subjects_differ, environment: {}}
subjects_and_batch: {extends: subjects_differ, batch: {}}
environment_and_reads: {extends: reads, environment: {}}
batch_and_unmeasured: {extends: batch_culture, unmeasured: {}}
reads_and_unmeasured:
  extends: reads
  unmeasured: {}
  reads: {concentration: 2000, total_replicates: 3}
