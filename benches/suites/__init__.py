"""Each module here has `cases(bench)`, which yields the cases of one family."""
