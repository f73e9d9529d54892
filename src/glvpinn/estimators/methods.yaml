# The named methods. A config file adds to these, or changes them, under `methods`.

# For your own data.
posterior:
  estimator: posterior
posterior_plain:
  extends: posterior
  model: plain
long_chains:
  extends: posterior
  sampler: long
nuts:
  extends: long_chains
fast_pinn:
  estimator: fast_pinn

# For communities that are not quite gLV.
grey_box:
  estimator: grey_box
  library:
    saturating: x / (K + x)
    higher_order: x * y
neural_ode:
  estimator: neural_ode

# Baselines.
no_interactions:
  extends: posterior
  interactions: false
ridge:
  estimator: ridge
spline:
  estimator: spline

# The gLV PINN paper, Study A.
baseline:
  estimator: pinn
  layers: 3
  width: 128
  frequencies: [1, 2]
  steps: 20000
  learning_rate: 1.0e-3
  physics_weight: 1
  start_ranges:
    growth: [0.5, 1.5]
    self_interaction: [-0.2, 0.2]
    cross_interaction: [-0.2, 0.2]
    susceptibility: [-0.1, 0.1]
constrained_init:
  extends: baseline
  start_ranges:
    growth: [0.8, 1.6]
    self_interaction: [-0.15, -0.05]
    cross_interaction: [-0.003, 0.006]
    susceptibility: [-0.15, 0.25]
scaling:
  extends: constrained_init
  interaction_scale: 10
  susceptibility_scale: 5
l2_physics5:
  extends: scaling
  network_l2: 0.01
  physics_weight: 5
tuned:
  extends: scaling
  learning_rate: 7.5e-4
  network_l2: 0.0046
adaptive_collocation:
  extends: tuned
  added_points: 200
  candidate_points: 1000
  add_points_after: 0.5
split_training:
  extends: tuned
  data_only_share: 0.05
  anchor_weight: 1
  anchor_positions: [0, 0.5]
function_constraints:
  extends: tuned
  sign_constraints: true
deep_ensemble:
  extends: tuned
  members: 10

# The gLV PINN paper, Study B. It states no value for the three settings marked as choices.
adam_lbfgs:
  extends: scaling
  lbfgs_steps: 2000 # a choice
parameter_l2:
  extends: scaling
  parameter_l2: 1.0e-3 # a choice
# A PINN fits each subject alone and averages, so these two differ only in what the
# workflow simulates for them.
replicates_diff_ic:
  extends: scaling
  generator: different_ic
replicates_same_ic:
  extends: scaling
  generator: same_ic
scaling_ensemble:
  extends: scaling
  members: 10
mc_dropout:
  extends: scaling
  dropout: 0.05 # a choice
  dropout_passes: 100

# Ideas that the paper leaves as future work.
dropout_ensemble:
  extends: mc_dropout
  members: 5
interaction_l1:
  extends: scaling
  interaction_l1: 0.05
ramped_physics:
  extends: scaling
  ramp_share: 0.5
spline_start:
  extends: scaling
  start: spline
