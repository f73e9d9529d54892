# The studies at the papers' scale. README.md beside this file explains how to change them.
run: paper
seed: 2027
simulations: 50
block_size: 10
members_per_job: 3
publish_to: results/published

# Your own ablations go here, and their results in tables/ablations.csv. For example:
# methods:
#   wide:
#     extends: scaling
#     width: 256

# The paper feeds its networks raw times and abundances.
on_simulations:
  pinn: {rescale: false}

tables:
  ablations:
    study: ablations
    methods: [scaling]
    reference: scaling

  studyA_ablation:
    study: study_a
    reference: baseline
    methods:
      - baseline
      - constrained_init
      - scaling
      - l2_physics5
      - tuned
      - adaptive_collocation
      - split_training
      - function_constraints
      - deep_ensemble
    paper:
      baseline: [0.405, 1.152, 0.456]
      constrained_init: [0.392, 0.072, 0.067]
      scaling: [0.196, 0.021, 0.025]
      l2_physics5: [0.233, 0.027, 0.067]
      tuned: [0.214, 0.025, 0.047]
      adaptive_collocation: [0.227, 0.027, 0.061]
      split_training: [0.287, 0.033, 0.161]
      function_constraints: [0.292, 0.034, 0.148]
      deep_ensemble: [0.185, 0.024, 0.045]

  studyB_lambda_sweep:
    study: study_b
    reference: scaling[physics_weight=1]
    methods:
      - extends: scaling
        sweep: {physics_weight: [0.3, 1, 3, 10]}
    paper:
      scaling[physics_weight=0.3]: [0.246, 0.0255, 0.0937]
      scaling[physics_weight=1]: [0.251, 0.0264, 0.1015]
      scaling[physics_weight=3]: [0.259, 0.0273, 0.1337]
      scaling[physics_weight=10]: [0.298, 0.0281, 0.1261]

  studyB_methods:
    study: study_b
    reference: scaling
    methods:
      - scaling
      - adam_lbfgs
      - parameter_l2
      - scaling_ensemble
      - mc_dropout
      - replicates_diff_ic
      - replicates_same_ic
    paper:
      scaling: [0.251, 0.0264, 0.1015]
      adam_lbfgs: [0.236, 0.0247, 0.0922]
      parameter_l2: [0.249, 0.0260, 0.0885]
      scaling_ensemble: [0.207, 0.0238, 0.0937]
      mc_dropout: [0.451, 0.0313, 0.165]
      replicates_diff_ic: [0.251, 0.0246, 0.122]

  tuning:
    study: tune
    stream: tuning
    simulations: 10
    hold_out_every: 5
    methods:
      - name: short
        extends: scaling
        steps: 5000
        sweep:
          physics_weight: [1, 5, 10]
          network_l2: [0.001, 0.01, 0.1]
          learning_rate: [0.001, 0.0005]

  studyC_inference:
    study: study_c
    generators: [single, same_ic, different_ic]
    reference: scaling
    methods:
      - posterior
      - &posterior_told {name: posterior_told, extends: posterior_plain, ranges: generator}
      - fast_pinn
      - {name: fast_pinn_told, extends: fast_pinn, ranges: generator}
      - no_interactions
      - ridge
      - spline
      # The fits of Studies A and B.
      - scaling
      - {extends: deep_ensemble, generator: single}
      - {extends: scaling_ensemble, generator: single}
      - {extends: mc_dropout, generator: single}

  studyC_nuts:
    study: study_c
    generators: [single, same_ic, different_ic]
    simulations: 10
    reference: long_told
    methods:
      - *posterior_told
      - {name: long_told, extends: long_chains, model: plain, ranges: generator}

  studyC_pinn_settings:
    study: study_c
    simulations: 10
    reference: scaling
    methods: [scaling, mc_dropout, dropout_ensemble, interaction_l1, ramped_physics, spline_start]

  studyC_other_designs:
    study: study_c
    generators: [sparse]
    simulations: 20
    reference: ridge
    methods: [posterior, fast_pinn, no_interactions, ridge, spline]

  studyC_data_needs:
    study: study_c
    simulations: 10
    methods: [posterior]
    generators:
      - {extends: different_ic, sweep: {noise: [0.1, 0.3, 1, 3]}}
      - {extends: different_ic, sweep: {samples: [11, 31, 101]}}
      - {extends: different_ic, sweep: {replicates: [1, 3, 9]}}
      # Cross-interactions shrink with the number of partners, or large communities would blow up.
      - {extends: different_ic, sweep: {species: [3]}, ranges: {cross_interaction: [-0.075, 0.15]}}
      - {extends: different_ic, sweep: {species: [6]}}
      - {extends: different_ic, sweep: {species: [11]}, ranges: {cross_interaction: [-0.015, 0.03]}}
      - {extends: different_ic, sweep: {species: [20]}, ranges: {cross_interaction: [-0.008, 0.016]}}

missing_terms:
  simulations: 30
  generators: [glv, saturating, higher_order, saturating_product, varied_growth]
  tiers:
    standard: {}
    hard: {replicates: 8, noise: 0.1}
  methods: [posterior, grey_box, neural_ode, told_terms]
  # This one only counts false alarms.
  only: {varied_growth: [grey_box]}

verdicts:
  simulations: 10
  generators:
    - intact
    - subjects_differ
    - shared_environment
    - batch_culture
    - reads
    - unmeasured_taxon
    - heavy_noise
    - subjects_and_environment
    - subjects_and_batch
    - environment_and_reads
    - batch_and_unmeasured
    - reads_and_unmeasured
    - intact_null
    - subjects_differ_null
    - shared_environment_null
    - batch_culture_null
    - reads_null
    - unmeasured_taxon_null
    - heavy_noise_null
  changes:
    design_ranges:
      species: [5, 8]
      replicates: [8, 12]
      samples: [19, 25]
      spacing: [even, even, shared_random, random]
  methods: [posterior, posterior_plain]
  on_some:
    grey_box:
      [intact, subjects_differ, shared_environment, batch_culture, reads, unmeasured_taxon, heavy_noise]

figures:
  figure1_studyA_rmse: {kind: rmse, table: studyA_ablation}
  figure2_studyA_improvement: {kind: improvement, table: studyA_ablation}
  figure3_studyB_rmse: {kind: rmse, table: studyB_methods}
  figure4_studyB_improvement: {kind: improvement, table: studyB_methods}
  figure5_lambda_sweep: {kind: sweep, table: studyB_lambda_sweep}
  trajectories_studyA: {kind: bands, table: studyA_ablation}
  trajectories_studyB: {kind: bands, table: studyB_methods}
  ablations_rmse: {kind: rmse, table: ablations}
  studyC_error_against_time: {kind: error_against_time, table: studyC_inference, limit: posterior_told}
  studyC_calibration: {kind: calibration, table: studyC_inference}
  studyC_data_needs: {kind: sweep, table: studyC_data_needs}
