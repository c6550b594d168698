"""The benchmark: `cargo xtask bench`."""
