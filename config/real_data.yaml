# The three public data sets, which the default config leaves out because they need a download:
#   snakemake real_data --configfile config/real_data.yaml --cores 2
datasets:
  stein2013: {public: stein2013, methods: [posterior, grey_box]}
  bucci2016_diet: {public: bucci2016_diet, methods: [posterior, grey_box]}
  baranwal2022: {public: baranwal2022, methods: [posterior, grey_box]}
