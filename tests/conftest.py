import gc

gc.set_threshold(50_000)  # as in the workers of `wireproof prove`
