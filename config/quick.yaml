# A miniature of every study, merged over the default config. It shows that the workflow runs;
# its networks are barely trained, so its numbers mean nothing.
run: quick
simulations: 2
publish_to: results/quick/published

methods:
  baseline: {steps: 200, width: 32}
  adam_lbfgs: {lbfgs_steps: 20}
  deep_ensemble: {members: 3}
  scaling_ensemble: {members: 3}
  dropout_ensemble: {members: 2}
  posterior: {draws: 100}
  grey_box: {draws: 100, folds: 2}
  neural_ode: {networks: 2, width: 4, adam_steps: 20, iterations: 20}

tables:
  tuning:
    methods:
      - extends: scaling
        sweep: {learning_rate: [0.001, 0.0005]}
  studyC_inference: {generators: [single, different_ic]}
  studyC_nuts: {generators: [single], simulations: 1}
  studyC_pinn_settings: {methods: [scaling, dropout_ensemble, spline_start]}
  studyC_other_designs: {simulations: 1, methods: [posterior, ridge]}
  studyC_data_needs:
    generators: [{extends: different_ic, sweep: {samples: [11, 101]}}]

missing_terms:
  simulations: 1
  generators: [higher_order]
  tiers: {standard: {replicates: 6}, hard: null}

verdicts:
  simulations: 1
  generators: [intact, batch_culture, batch_culture_null]
  changes:
    design_ranges: {species: [4, 4], replicates: [6, 6], spacing: [even]}
  on_some: {grey_box: [intact]}

ude:
  run: [quick_enzyme, quick_glucose]
  top: 4
  sweeps:
    quick_enzyme:
      case: michaelis_menten
      table: michaelis_menten
      recipes: [paper, improved]
      changes: {starts: 8, adam_steps: 100, iterations: 30}
      interval: [5]
      duration: [40]
      noise: [0.05]
      draw: [0]
      weights: {penalty: [1.0e-5, 1]}
    quick_glucose:
      case: glucose
      table: glucose
      recipes: [paper]
      changes: {starts: 8, adam_steps: 100, iterations: 30, hidden: [3, 3], initialisation: small_normal}
      weights: {area_penalty: [1], negative_penalty: [1, 100]}
  figures: {fig2: null, fig4: null, fig6: null, figS2: null, figS7: null, improved_errors: null}

mod:
  scenarios: [full]
  pairs: 2
  hidden: [4]
  test_points: 500
  test_starts: 5
  ensembles: {laplace: null}
  systems: {damped_oscillator: null, lorenz: null, apoptosis: null}
  changes:
    standard: {threshold: 0.3, members: 3, adam_steps: 300, iterations: 50}
    mod: {threshold: 0.3, members: 3, iterations: 10}
    improved: {threshold: 0.3, members: 3, rounds: 5}
