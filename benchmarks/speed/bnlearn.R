# bnlearn's side of a case. It reads data.csv and targets.csv in a folder, and writes its answer and its time there.
# Arguments: folder, job, column class, starts, cores, seconds for repeats, Hartemink's initial bins.
suppressMessages(library(bnlearn))
options(warn = -1)
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
job <- arguments[2]
continuous <- arguments[3] == "numeric"
starts <- as.integer(arguments[4])
cores <- as.integer(arguments[5])
budget <- as.numeric(arguments[6])

data <- read.csv("data.csv", colClasses = "character", check.names = FALSE, na.strings = "")
targets <- read.csv("targets.csv", colClasses = "character")
experiment <- data$experiment
data$experiment <- NULL
data[] <- lapply(data, if (continuous) as.numeric else factor)
nodes <- names(data)

# The arguments of tabu() for some rows. Constant columns are left out, and a target of every row gets no parents.
problem <- function(rows) {
  own <- data[rows, , drop = FALSE]
  own <- own[vapply(own, function(column) length(unique(column)) > 1, logical(1))]
  # mbde needs each entry of `exp` sorted, and none empty.
  hit <- lapply(split(targets$experiment, targets$target), function(labels) which(experiment[rows] %in% labels))
  hit <- hit[lengths(hit) > 0 & names(hit) %in% names(own)]
  always <- names(hit)[lengths(hit) == nrow(own)]
  score <- if (continuous) list(score = "bge") else if (length(hit)) list(score = "mbde", iss = 1, exp = hit) else
    list(score = "bde", iss = 1)
  blacklist <- if (length(always)) tiers2blacklist(list(always, setdiff(names(own), always)))
  list(data = own, always = always, options = c(score, list(tabu = 50, blacklist = blacklist)))
}

search <- function(task, seed = NULL) {
  start <- NULL
  if (!is.null(seed)) {
    set.seed(seed)
    # The default density gives about one arc a node.
    start <- random.graph(sample(names(task$data)))
    if (length(task$always)) arcs(start) <- arcs(start)[!arcs(start)[, "to"] %in% task$always, , drop = FALSE]
  }
  do.call(tabu, c(list(quote(task$data), start = start), task$options))
}

# Searches from random starts on each task, then the mean frequency of each arc over the tasks that could see it.
ensemble <- function(tasks) {
  owner <- rep(seq_along(tasks), each = starts)
  began <- Sys.time()
  graphs <- parallel::mclapply(seq_along(owner), function(i) search(tasks[[owner[i]]], i), mc.cores = cores)
  searching <<- as.numeric(Sys.time() - began, units = "secs")
  total <- seen <- matrix(0, length(nodes), length(nodes), dimnames = list(nodes, nodes))
  for (t in seq_along(tasks)) {
    own <- names(tasks[[t]]$data)
    votes <- custom.strength(lapply(graphs[owner == t], arcs), own, cpdag = FALSE)
    at <- cbind(votes$from, votes$to)
    total[at] <- total[at] + votes$strength * votes$direction
    free <- setdiff(own, tasks[[t]]$always)
    seen[own, free] <- seen[own, free] + 1
  }
  frequency <- total / pmax(seen, 1)
  votes <- custom.strength(list(empty.graph(nodes)), nodes, cpdag = FALSE)
  forward <- frequency[cbind(votes$from, votes$to)]
  both <- forward + frequency[cbind(votes$to, votes$from)]
  votes$strength <- pmin(both, 1)
  votes$direction <- ifelse(both > 0, forward / both, 0)
  list(arcs = arcs(averaged.network(votes, threshold = 0.5)), graphs = graphs)
}

everything <- seq_len(nrow(data))
run <- switch(job,
  search = function() list(arcs = arcs(search(problem(everything)))),
  ensemble = function() ensemble(list(problem(everything))),
  vote = function() ensemble(lapply(split(everything, experiment), problem)),
  missing = function() {
    options <- list(score = "bde", iss = 1, tabu = 50)
    list(arcs = arcs(structural.em(data, "tabu", options, fit = "bayes", impute = "parents")))
  },
  hartemink = function() {
    list(bins = discretize(data, "hartemink", breaks = 3, ibreaks = as.integer(arguments[7]), idisc = "quantile"))
  }
)

# Loads bnlearn's code before the clock starts.
invisible(tabu(na.omit(data[1:4])))
times <- NULL
while (is.null(times) || (sum(times) < budget && nrow(times) < 16)) {
  searching <- 0
  began <- Sys.time()
  answer <- run()
  times <- rbind(times, c(searching, as.numeric(Sys.time() - began, units = "secs") - searching))
}
if (nrow(times) > 1) times <- times[-1, , drop = FALSE]
cat(apply(times, 2, median), file = "seconds")

if (job == "ensemble") {
  task <- problem(everything)
  options <- task$options[setdiff(names(task$options), c("score", "tabu", "blacklist"))]
  scores <- sapply(answer$graphs, function(graph) {
    do.call(score, c(list(graph, quote(task$data), type = task$options$score), options))
  })
  answer$best <- arcs(answer$graphs[[which.max(scores)]])
}
answer$graphs <- NULL
for (name in names(answer)) write.csv(answer[[name]], paste0(name, ".csv"), row.names = FALSE)
