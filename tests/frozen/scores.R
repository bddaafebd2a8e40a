# Simulates scores_discrete.csv and scores_gaussian.csv, and writes bnlearn 5.1's scores of graphs on them to
# scores.csv. Run in this folder: Rscript scores.R
library(bnlearn)
set.seed(1)
n = 90
target = rep(c("", "b", "c;d"), each = n / 3)
hit = list(b = which(target == "b"), c = which(target == "c;d"), d = which(target == "c;d"))

follow = function(parent, k) ifelse(runif(n) < 0.7, parent %% k, sample(0:(k - 1), n, TRUE))
a = sample(0:2, n, TRUE)
b = replace(follow(a, 2), hit$b, 1)
c = replace(follow(a + b, 4), hit$c, 0)
codes = data.frame(a, b, c, d = follow(c, 3), e = follow(b, 2))
write.csv(cbind(codes, target), "scores_discrete.csv", row.names = FALSE, quote = FALSE)
discrete = as.data.frame(lapply(codes, factor))
# A state of e that no row shows.
discrete$e = factor(codes$e, levels = 0:2)

mixing = matrix(runif(25), 5) * upper.tri(diag(5), diag = TRUE)
values = setNames(as.data.frame(round(matrix(rnorm(5 * n, mean = 3), n) %*% mixing * 10, 2)), letters[1:5])
write.csv(values, "scores_gaussian.csv", row.names = FALSE, quote = FALSE)
gaussian = as.data.frame(scale(values))

listed = data.frame(from = c("a", "c", "d"), to = c("b", "d", "c"), prob = c(0.9, 0.2, 0.5))
models = c("[a][b][c][d][e]", "[a][b|a][c|a:b][d|c][e|b]", "[e][d|e][c|d:e][b|c:d:e][a|b:c:d:e]", "[a][c][b|a:c][e|a:b:c][d|e]")
rows = lapply(models, function(model) {
  dag = model2network(model)
  mbde = function(...) score(dag, discrete, type = "mbde", exp = hit, ...)
  bde = function(...) score(dag, discrete, type = "bde", iss = 1, ...)
  values = c(
    mbde_1 = mbde(iss = 1), mbde_10 = mbde(iss = 10), bge = score(dag, gaussian, type = "bge"), uniform = bde(),
    marginal = bde(prior = "marginal"), vsp = bde(prior = "vsp", beta = 1 / 5), listed = bde(prior = "cs", beta = listed)
  )
  data.frame(model, t(setNames(sprintf("%.15g", values), names(values))))
})
write.csv(do.call(rbind, rows), "scores.csv", row.names = FALSE, quote = FALSE)
