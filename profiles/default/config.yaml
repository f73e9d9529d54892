# The default scheduler solves an integer programme, which stalls on thousands of equal jobs.
scheduler: greedy
keep-going: true
rerun-incomplete: true
