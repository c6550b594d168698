"""conda-forge's Kaldi, with networks and data for it. The benchmark and the tests share these."""
