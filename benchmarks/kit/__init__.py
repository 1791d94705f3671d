"""What the benchmarks share: options, results, disks, and the stage on which a contestant runs."""
