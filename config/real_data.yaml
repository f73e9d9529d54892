# The three public data sets, which the default config leaves out because they need a download:
#   snakemake real_data --configfile config/real_data.yaml --cores 2
datasets:
  stein2013: {public: stein2013}
  bucci2016_diet: {public: bucci2016_diet}
  baranwal2022: {public: baranwal2022}
