# Regularised universal differential equations (de Rooij et al. 2025). See docs/ude.md.
ude:
  run: [headline, improved, glucose, weights, inhibition, high_noise, long, durations, sparse,
        recipe_choice]
  whole_grid: false  # true adds the 168 settings that no figure needs
  rest_of_grid: [grid, sparse_grid]
  top: 25
  settings_per_job: 6

  recipes:
    paper: &paper
      starts: 100
      hidden: [3, 3, 3]
      activation: gaussian
      initialisation: glorot
      scaled: false
      vanishing_flux: false
      weight_decay: 0
      horizons: []
      horizon_iterations: 30
      adam_steps: 500
      learning_rate: 0.01
      finish: bfgs
      iterations: 1000
      objective_tolerance: 1.0e-6
      parameter_tolerance: 1.0e-6
      tolerance: 1.0e-6
      max_steps: 500
      agreement: 0.01
      refine: true
    improved: &improved
      <<: *paper
      activation: tanh
      scaled: true
      vanishing_flux: true
      weight_decay: 0.0025  # the square of 5% noise: a standard normal prior on the weights
      adam_steps: 200
    # `improved`, with one thing taken away or added.
    gaussian_units: {<<: *improved, activation: gaussian}
    unscaled: {<<: *improved, scaled: false}
    free_flux: {<<: *improved, vanishing_flux: false}
    no_decay: {<<: *improved, weight_decay: 0}
    growing_horizon: {<<: *improved, horizons: [0.25, 0.5]}
    gauss_newton: {<<: *improved, finish: gauss_newton, iterations: 200}

  sweeps:
    headline: &headline
      case: michaelis_menten
      table: michaelis_menten
      recipes: [paper]
      interval: [5]
      duration: [40]
      noise: [0.05]
      draw: [0]
      weights: {penalty: [0, 1.0e-5, 1]}
    weights: &weights
      <<: *headline
      weights:
        penalty: [0, 1.0e-9, 1.0e-8, 1.0e-7, 1.0e-6, 1.0e-5, 1.0e-4, 1.0e-3, 0.01, 0.1, 1]
    durations:
      <<: *headline
      interval: [5, 10]
      duration: &durations [20, 30, 40, 50, 60, 70, 80, 90, 100]
    sparse: {<<: *headline, interval: [20], duration: [40, 60, 80, 100]}
    grid: {<<: *weights, interval: [5, 10], duration: *durations}
    sparse_grid: {<<: *weights, interval: [20], duration: [40, 60, 80, 100]}
    high_noise:
      <<: *headline
      noise: [0.1]
      weights: {penalty: [0, 1.0e-5]}
      changes: {initialisation: fan_in}
    long: {<<: *headline, duration: [200, 400], changes: {initialisation: fan_in, max_steps: 1000}}
    improved:
      <<: *headline
      recipes: [paper, improved]
      draw: [0, 1, 2, 3, 4, 5]
      weights: {penalty: [1.0e-5]}
    # Trained up to minute 40, and compared on the three noisy samples that follow.
    recipe_choice:
      <<: *headline
      table: recipes
      recipes: [improved, gaussian_units, unscaled, free_flux, no_decay, growing_horizon, gauss_newton]
      changes: {starts: 40}
      duration: [55]
      held_out: 3
      draw: [6, 7, 8]
      weights: {penalty: [1.0e-5]}
    inhibition:
      case: inhibition
      table: inhibition
      recipes: [paper]
      changes: {starts: 50, initialisation: fan_in, max_steps: 1500}
      interval: [10]
      duration: [200]
      noise: [0.05]
      draw: [0]
      weights: {penalty: [0, 1.0e-5, 1.0e-3, 1, 10]}
    glucose:
      case: glucose
      table: glucose
      recipes: [paper]
      changes:
        hidden: [3, 3]
        initialisation: small_normal
        finish: bfgs_wolfe
        parameter_tolerance: 0
        shared_starts: false
      keep: 100
      weights:
        area_penalty: [0, 0.01, 0.1, 1, 10, 100]
        negative_penalty: [0, 0.01, 0.1, 1, 10, 100]

  figures:
    fig2: &forecast
      kind: forecast
      table: michaelis_menten
      until: 100
      units: &units {Time: min, Duration: min, S: mM, P: mM, I: mM, G: mmol/L, Ra: 1/min}
      where:
        - &main {recipe: [paper], interval: [5], duration: [40], noise: [0.05], draw: [0],
                 penalty: [0, 1.0e-5, 1]}
    fig3:
      kind: errors
      table: michaelis_menten
      where: [{recipe: [paper], interval: [5], duration: [40], noise: [0.05], draw: [0]}]
    fig4:
      kind: durations
      units: *units
      table: michaelis_menten
      where: [{<<: *main, interval: [5, 10, 20], duration: *durations}]
    fig5: &featured
      kind: curves
      units: *units
      table: glucose
      until: 480
      where:
        - {area_penalty: [0], negative_penalty: [0]}
        - {area_penalty: [1], negative_penalty: [100]}
    fig6: {<<: *featured, kind: areas}
    figS1: {<<: *forecast, where: [{<<: *main, noise: [0.1]}]}
    figS2: {<<: *forecast, start: {S: 1, P: 2}}
    figS3: {<<: *forecast, where: [{<<: *main, interval: [10], duration: [20]}]}
    figS4: {<<: *forecast, where: [{<<: *main, duration: [80]}]}
    figS5: {<<: *forecast, until: 200, where: [{<<: *main, duration: [200]}]}
    figS6: {<<: *forecast, until: 400, where: [{<<: *main, duration: [400]}]}
    figS7: {kind: grid, table: glucose, until: 480, units: *units}
    inhibition: {kind: forecast, table: inhibition, until: 600, units: *units}
    improved_forecast:
      <<: *forecast
      where: [{<<: *main, recipe: [paper, improved], penalty: [1.0e-5]}]
    improved_errors:
      kind: errors
      table: michaelis_menten
      where: [{<<: *main, recipe: [paper, improved], penalty: [1.0e-5], draw: [0, 1, 2, 3, 4, 5]}]
    recipes: {kind: errors, table: recipes}
