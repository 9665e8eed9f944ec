--- What is timed, against whom, and the ratios to reach.
local cleave = require "cleave"
local sources = require "bench.sources"
local tables = require "cleave.tables"

---@class bench.Workload
---@field name string For ONLY.
---@field title string
---@field kind string The work, as the contenders know it.
---@field options? table
---@field peer_options? table<string, table> By peer, the settings that only it has.
---@field train? bench.Source
---@field test? bench.Source
---@field peers? string[] The likeliest to be fastest comes first, so that the rest can be cut off.
---@field must? number
---@field goal? number
---@field runs? integer Instead of 3, unless RUNS is set: more where noise could turn a verdict.
---@field threads? boolean Also times one thread against two.
---@field patience? number The seconds after which even the first peer is cut off.
---@field limit_mb? number The most memory that the fit may take, instead of the usual limit.
---@field portable? boolean Whether a release that lacks the row can run it with this tree's worker.
---@field tenth? table For the growth check: the fields that make the work a tenth as large.

local fashion, fashion_test = sources.fashion("train", 60000), sources.fashion("test", 10000)
local fashion_10k, fashion_6k = sources.fashion("train", 10000), sources.fashion("train", 6000)
local a9a, a9a_test = sources.public "libsvm/a9a", sources.public "libsvm/a9a.t"
local letter = sources.public("libsvm/letter.scale", { last = 12000 })
local letter_test = sources.public("libsvm/letter.scale", { first = 12001 })
local news = sources.public("libsvm/news20.t", { last = 3000, transform = cleave.normalize })
local news_test = sources.public("libsvm/news20.t", { first = 3001, transform = cleave.normalize })
local wine = sources.public("csv/winequality-white.csv", { transform = cleave.standardize })
local guide = sources.public "libsvm/svmguide1"
local scaled_guide = sources.public("libsvm/svmguide1", { transform = cleave.minmax })
local letter_all = sources.public "libsvm/letter.scale"
local documents = sources.generated({ rows = 200000, features = 50000, classes = 2, words = 40 }, 1)
local NARROW = { rows = 50000, features = 9, classes = 7, apart = 4 }
local csv = sources.csv(200000)
local sales = sources.sales(500000)
local JOIN_AND_GROUP = "SELECT region, payment, count(*) AS n, avg(price * units) AS mean "
  .. "FROM sales JOIN shops USING (shop) GROUP BY region, payment"

local SVM_PEERS, SKLEARN, NETWORK_PEERS =
  { "oneDAL", "scikit-learn" }, { "scikit-learn" }, { "PyTorch", "scikit-learn" }
local FASHION_MB = 130
local FASHION_SVM = { C = 10, gamma = 0.01 }
local LOGISTIC, L1 = { C = 1, loss = "logistic" }, { C = 1, loss = "logistic", penalty = "l1" }
local LINEAR_PEERS = { "LIBLINEAR", "scikit-learn" }
local WIDE = { rows = 20480, features = 512, classes = 10, apart = 8 }
local WAVY = { rows = 1000000, features = 12, classes = 2, noise = 0.3 }
local MANY = { rows = 20000, features = 32, classes = 100, apart = 6 }
local small = sources.generated({ rows = 150, features = 4, classes = 3, apart = 3 }, 1)
local GRID = { C = cleave.powers(2, -5, 15, 2), gamma = cleave.powers(2, -15, 3, 2) }

-- stylua: ignore
---@type bench.Workload[]
local named = {
  { name = "fashion-10k", title = "RBF SVM, 10,000 Fashion-MNIST rows", must = 6, goal = 12, threads = true, runs = 9,
    kind = "svm", options = FASHION_SVM, train = fashion_10k, test = fashion_test, peers = SVM_PEERS },
  { name = "predict", title = "That model predicting 10,000 rows", must = 4, goal = 8,
    kind = "predict", options = FASHION_SVM, train = fashion_10k, test = fashion_test, peers = SVM_PEERS },
  { name = "fashion-60k", title = "RBF SVM, 60,000 Fashion-MNIST rows", must = 5, goal = 10, threads = true,
    kind = "svm", options = FASHION_SVM, train = fashion, test = fashion_test, peers = { "oneDAL" } },
  { name = "a9a", title = "RBF SVM, a9a", must = 6, goal = 12, threads = true, runs = 9,
    kind = "svm", options = { C = 1, gamma = 0.05 }, train = a9a, test = a9a_test,
    peers = { "oneDAL", "scikit-learn", "LIBSVM" } },
  { name = "letter", title = "RBF SVM, 12,000 letter rows", must = 9, goal = 20, runs = 9,
    kind = "svm", options = { C = 16, gamma = 4 }, train = letter, test = letter_test, peers = SVM_PEERS },
  -- At most 3.5 times as long as the fit without them, and twice at best.
  { name = "probability", title = "The same with probabilities", must = 0.286, goal = 0.5, runs = 9,
    kind = "svm", options = { C = 16, gamma = 4, probability = true }, train = letter, peers = { "without them" } },
  { name = "approximate", title = "Approximate SVM, 1,000,000 rows of 12 features", must = 1, goal = 5, threads = true, runs = 1,
    kind = "svm", options = { approximate = true }, peers = { "exact on a fifth" },
    train = sources.generated(WAVY, 1), test = sources.generated(tables.merge(WAVY, { rows = 100000 }), 2) },
  { name = "news20", title = "RBF SVM, 3,000 news20 rows", must = 3.5, goal = 8,
    kind = "svm", options = { C = 10, gamma = 0.5 }, train = news, test = news_test, peers = SVM_PEERS },
  { name = "wine", title = "ε-SVR, white wine quality", must = 8, goal = 20, threads = true, runs = 9,
    kind = "svr", options = { C = 10, gamma = 0.1 }, train = wine, peers = SVM_PEERS },
  { name = "grid", title = "Grid search, svmguide1, 550 fits", must = 35, goal = 80,
    kind = "grid", options = { space = GRID }, train = scaled_guide, peers = SKLEARN },
  { name = "grid-minmax", title = "The same with minmax in the pipeline", must = 35, goal = 80,
    kind = "grid", options = { space = GRID, minmax = true }, train = guide, peers = SKLEARN },
  { name = "linear-fashion", title = "Linear SVM, 20,000 Fashion-MNIST rows", must = 20, goal = 50, threads = true, runs = 1,
    kind = "linear", options = { C = 0.1 }, train = sources.fashion("train", 20000), test = fashion_test, peers = SKLEARN },
  { name = "linear-a9a", title = "Linear SVM, a9a", must = 5, goal = 10,
    kind = "linear", options = { C = 1 }, train = a9a, test = a9a_test, peers = SKLEARN },
  -- Each peer has its fastest solver, and the loosest power of ten as its tolerance that still gives
  -- an equal objective. For L1, scikit-learn calls a copy of LIBLINEAR.
  { name = "logistic-a9a", title = "Logistic regression, a9a", must = 3, goal = 10, runs = 9,
    kind = "linear", options = LOGISTIC, train = a9a, test = a9a_test, peers = LINEAR_PEERS,
    peer_options = { LIBLINEAR = { s = 0, e = 1e-3 }, ["scikit-learn"] = { solver = "newton-cholesky" } } },
  { name = "logistic-sparse", title = "Logistic regression, 200,000 sparse documents", must = 3, goal = 10, threads = true,
    kind = "linear", options = LOGISTIC, train = documents, peers = LINEAR_PEERS,
    peer_options = { LIBLINEAR = { s = 0, e = 1e-2 }, ["scikit-learn"] = { solver = "lbfgs", tol = 1e-5 } } },
  { name = "l1-a9a", title = "Logistic regression with the L1 penalty, a9a", must = 3, goal = 10, runs = 1,
    kind = "linear", options = L1, train = a9a, test = a9a_test, peers = { "LIBLINEAR" },
    peer_options = { LIBLINEAR = { s = 6, e = 1e-4 } } },
  { name = "l1-sparse", title = "The L1 penalty, 200,000 sparse documents", must = 3, goal = 10, threads = true, runs = 1,
    kind = "linear", options = L1, train = documents, peers = { "LIBLINEAR" },
    peer_options = { LIBLINEAR = { s = 6, e = 1e-3 } } },
  { name = "knn", title = "k-NN, letter, all rows against all", must = 2, goal = 6,
    kind = "knn", train = letter_all, peers = SKLEARN },
  { name = "perceptron-narrow", title = "Averaged perceptron, 50,000 rows of 9 features, 7 classes", must = 3, goal = 8, runs = 9,
    kind = "perceptron", options = { epochs = 10, average = true }, peers = SKLEARN,
    train = sources.generated(NARROW, 1), test = sources.generated(tables.merge(NARROW, { rows = 5000 }), 2) },
  -- The last plane's accuracy swings by 2.5 points from seed to seed, on both sides.
  { name = "perceptron", title = "Perceptron, Fashion-MNIST, 10 epochs", must = 10, goal = 20, threads = true, runs = 40,
    kind = "perceptron", options = { epochs = 10 }, train = fashion, test = fashion_test,
    limit_mb = FASHION_MB, peers = SKLEARN },
  { name = "averaged", title = "The same, with cleave's planes averaged", must = 10, goal = 20,
    kind = "perceptron", options = { epochs = 10, average = true }, train = fashion, test = fashion_test,
    limit_mb = FASHION_MB, peers = SKLEARN },
  { name = "mlp-200", title = "Network 784-100-10, batch 200, 5 epochs", must = 2.5, goal = 5, threads = true, runs = 15,
    kind = "mlp", options = { hidden = { 100 }, batch = 200, epochs = 5 }, train = fashion, test = fashion_test,
    limit_mb = FASHION_MB, peers = NETWORK_PEERS },
  { name = "mlp-32", title = "The same with batch 32", must = 7, goal = 12, runs = 9,
    kind = "mlp", options = { hidden = { 100 }, batch = 32, epochs = 5 }, train = fashion, test = fashion_test,
    limit_mb = FASHION_MB, peers = NETWORK_PEERS },
  { name = "mlp-letter", title = "Network 16-64-64-26, batch 32, 20 epochs", must = 14, goal = 30,
    kind = "mlp", options = { hidden = { 64, 64 }, batch = 32, epochs = 20 }, train = letter, test = letter_test,
    peers = SKLEARN },
  { name = "mlp-wide", title = "Network 512-1024-1024-10, batch 512, 3 epochs", must = 1.5, goal = 2, runs = 5,
    kind = "mlp", options = { hidden = { 1024, 1024 }, batch = 512, epochs = 3 }, peers = { "PyTorch" },
    train = sources.generated(WIDE, 1), test = sources.generated(tables.merge(WIDE, { rows = 4000 }), 2) },
  { name = "conv", title = "Convolutional network, Fashion-MNIST, 10 epochs", must = 2, goal = 4, threads = true,
    runs = 1, patience = 600,
    kind = "conv", options = { rate = 0.003, batch = 128, epochs = 10 }, train = fashion, test = fashion_test,
    limit_mb = FASHION_MB, peers = { "PyTorch" } },
  { name = "bp", title = "Per-sample BP 784-100-10, 1 epoch", must = 18, goal = 35, threads = true,
    kind = "bp", options = { hidden = { 100 }, rate = 0.1, epochs = 1 }, train = fashion, test = fashion_test,
    limit_mb = FASHION_MB, peers = { "FANN" } },
  { name = "tfidf", title = "tfidf and a linear SVM from R8's raw text, words and pairs", must = 5, goal = 15, runs = 5,
    kind = "text", options = { ngrams = 2 }, train = sources.raw "text/r8_train.txt", test = sources.raw "text/r8_test.txt",
    peers = SKLEARN },
  { name = "csv", title = "Loading a CSV of 200,000 × 50 numbers", must = 4, goal = 8, runs = 9,
    kind = "load", train = csv, peers = { "pandas" } },
  { name = "save", title = "Saving 500,000 mixed rows as CSV", must = 3, goal = 10,
    kind = "save", train = sales, peers = { "pandas" } },
  { name = "describe", title = "Describing those rows", must = 1, goal = 3, runs = 9,
    kind = "describe", train = sales, peers = { "pandas" } },
  { name = "sql", title = "A join and a grouping of those rows", must = 0.7, goal = 1, runs = 9,
    kind = "sql", options = { query = JOIN_AND_GROUP }, train = sales, peers = { "SQLite" } },
  { name = "evaluate", title = "Evaluating a network on 20,000 rows of 100 classes", must = 2, goal = 10,
    kind = "evaluate", train = sources.generated(MANY, 1), peers = SKLEARN },
  { name = "row-svm", title = "A small SVM predicting 2,000 rows, one at a time", must = 20, goal = 100, runs = 9,
    kind = "row", options = { model = "svm", calls = 2000 }, train = small, peers = SKLEARN },
  { name = "row-mlp", title = "The same with a network", must = 20, goal = 100, runs = 9,
    kind = "row", options = { model = "mlp", calls = 2000 }, train = small, peers = SKLEARN },
  { name = "row-pipeline", title = "The same with standardize and an SVM", must = 20, goal = 100, runs = 9,
    kind = "row", options = { model = "pipeline", calls = 2000 }, train = small, peers = SKLEARN },
  { name = "tune", title = "tune on California's house prices", must = 5, goal = 20,
    runs = 1, portable = true,
    kind = "tune", options = { target = "median_house_value" }, train = sources.raw "tables/california.csv",
    peers = { "cleave 0.1" } },
  { name = "process", title = "A whole process: load iris, fit an SVM, print", must = 200, goal = 400, runs = 9,
    kind = "process", peers = SKLEARN },
}

-- stylua: ignore
local SHAPES = {
  { name = "narrow", C = 1, rows = 16000, features = 4, classes = 2, apart = 3 },
  { name = "huge-c", C = 1e5, rows = 2500, features = 4, classes = 2, apart = 3 },
  { name = "tiny-c", C = 0.01, rows = 12000, features = 20, classes = 2, apart = 3 },
  { name = "bounded", C = 0.1, rows = 12000, features = 10, classes = 2, apart = 0.5 },
  { name = "free", C = 100, rows = 6000, features = 30, classes = 2, apart = 2, sharpness = 4 },
  { name = "large-c", C = 1000, rows = 3000, features = 12, classes = 3, apart = 3 },
  { name = "imbalanced", C = 10, rows = 24000, features = 20, classes = 2, apart = 3, minority = 0.01 },
  { name = "ten-classes", C = 10, rows = 8000, features = 200, classes = 10, apart = 5 },
  { name = "many-classes", C = 10, rows = 3000, features = 32, classes = 100, apart = 6 },
  { name = "wide", C = 1, rows = 2000, features = 4000, classes = 2, apart = 6 },
  { name = "sparse", C = 10, rows = 5000, features = 5000, classes = 5, words = 40 },
  { name = "sparse-wide", C = 1, rows = 5000, features = 100000, classes = 2, words = 100 },
}

local shapes = tables.map(SHAPES, function(shape)
  local size = ("%d × %d, %d classes, C = %g"):format(shape.rows, shape.features, shape.classes, shape.C)
  return {
    name = shape.name,
    title = shape.name .. ": " .. size,
    kind = "svm",
    options = { C = shape.C, gamma = shape.words and 0.5 or (shape.sharpness or 1) / shape.features },
    train = sources.generated(shape, 1),
    test = sources.generated(tables.merge(shape, { rows = 2000 }), 2),
    peers = SVM_PEERS,
    must = 2,
    goal = 5,
    runs = 7,
    patience = 15,
  }
end)

-- stylua: ignore
---@type bench.Workload[]
local growth = {
  { name = "grow-load", title = "Loading 20,000 and 200,000 CSV rows",
    kind = "load", train = csv, tenth = { train = sources.csv(20000) } },
  { name = "grow-predict", title = "An SVM predicting 6,000 and 60,000 images",
    kind = "predict", options = FASHION_SVM, train = sources.fashion("train", 2000), test = fashion,
    tenth = { test = fashion_6k } },
  { name = "grow-epoch", title = "A network's epoch on 6,000 and 60,000 images",
    kind = "mlp", options = { hidden = { 100 }, batch = 200, epochs = 1 }, train = fashion, tenth = { train = fashion_6k } },
  { name = "grow-stream", title = "A linear SVR from a stream of 50,000 and 500,000 CSV rows", limit_mb = 200,
    kind = "stream", train = sources.csv(500000), tenth = { train = sources.csv(50000) } },
}

return { named = named, shapes = shapes, growth = growth }
