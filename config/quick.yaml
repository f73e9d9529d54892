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

tables:
  tuning:
    methods:
      - extends: scaling
        sweep: {learning_rate: [0.001, 0.0005]}
