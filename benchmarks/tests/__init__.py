"""The benchmarks run and count rightly. Nothing here depends on how fast anything is."""
