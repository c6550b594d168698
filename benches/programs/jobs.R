# Serves R's jobs, as jobs.py does Python's.

set.seed(1)
x <- matrix(rnorm(20000 * 200), 20000)
square <- x[1:1000, ] %*% t(x[1:1000, ]) + diag(1000)
jobs <- list(
  "square products" = function() square %*% square %*% square,
  "projection" = function() x %*% square[1:200, 1:200] %*% square[1:200, 1:20],
  "solve" = function() solve(square),
  "principal components" = function() prcomp(x[1:5000, ], rank. = 10)$sdev
)

blas <- basename(extSoftVersion()[["BLAS"]])
writeLines(c(paste(getRversion(), "on", blas), names(jobs), ""))
flush(stdout())
input <- file("stdin", "r")
while (length(name <- readLines(input, 1))) {
  writeLines(format(mean(abs(jobs[[name]]())), digits = 10))
  flush(stdout())
}
