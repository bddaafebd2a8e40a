# Simulates the cases in discretize_*.csv, and bins them with bnlearn 5.1. Run in this folder: Rscript discretize.R
library(bnlearn)
set.seed(1)

simulate = function(n) {
  a = rnorm(n)
  b = a + rnorm(n)
  data.frame(a = a, b = b, c = exp(b / 2 + rnorm(n, sd = 0.5)), d = a^2 + rnorm(n), e = runif(n))
}

freeze = function(name, data, breaks, ...) {
  measured = sapply(data, is.numeric)
  data[measured] = signif(data[measured], 7)
  out = data
  for (method in c("hartemink", "quantile", "interval")) {
    extra = if (method == "hartemink") list(...) else list()
    binned = do.call(discretize, c(list(data, method = method, breaks = breaks), extra))
    out[paste(method, names(data)[measured], sep = ".")] = lapply(binned[measured], function(x) as.integer(x) - 1)
  }
  write.csv(out, paste0("discretize_", name, ".csv"), row.names = FALSE, quote = FALSE, na = "")
}

freeze("default", simulate(520), 3)
freeze("small", simulate(80), 2)

mixed = simulate(200)
mixed$f = factor(ifelse(mixed$e + rnorm(200, sd = 0.1) > 0.7, "high", "low"))
freeze("mixed", mixed, 4, ibreaks = 12)

incomplete = simulate(200)
for (name in names(incomplete)) incomplete[sample(200, 20), name] = NA
freeze("incomplete", incomplete, 3)
