# MOD ensembles (Giampiccolo, Iacca and Marchetti 2025). See docs/mod.md.
mod:
  scenarios: [full, partial_unknown]  # partial_known is the third
  pairs: 10
  pairs_per_job: 10
  hidden: [32, 32]
  test_points: 50000
  test_starts: 100

  # Settings that are left out have the paper's values; see docs/settings.md.
  ensembles:
    standard: {kind: standard}
    mod: {kind: routing}
    laplace: {kind: laplace}
    improved: {kind: joint}

  systems:
    lotka_volterra:
      every: {max_steps: 500, threshold: 1.0e-3, tolerance: 1.0e-5}
      ensembles:
        standard: {learning_rate: 0.05, segment: 15, tolerance: 1.0e-6}
      partial:
        standard: {learning_rate: 0.005}
        mod: {restart_before: 3}
    damped_oscillator:
      every: {max_steps: 500, threshold: 1.0e-3, tolerance: 1.0e-5}
      partial:
        mod: {restart_before: 300}
    lorenz:
      every: {max_steps: 500, threshold: 1.0e-3, tolerance: 1.0e-4, least_steps: 100}
      ensembles:
        # With the paper's 500 iterations, SciPy's L-BFGS leaves nearly every start above 0.001.
        standard: {continuity: 10, iterations: 1200}
    apoptosis:
      every: {max_steps: 500, threshold: 5.0e-3, tolerance: 1.0e-4}
      ensembles:
        standard:
          learning_rate: 0.005
          segment: 20
          continuity: 0.01
          adam_steps: 100
          iterations: 50
          patience: null
          tolerance: 1.0e-5
        mod:
          iterations: 300
          curvature_times: 10
          longest_step: 1000
          repair_iterations: 0
          retreats: 3
          restart_before: 3
          polish: false
