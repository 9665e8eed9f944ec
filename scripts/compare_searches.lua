--- Compares TPE and successive halving with random search at equal cost, over many seeds.
--- Usage: cleave scripts/compare_searches.lua [SEEDS]
local cleave = require "cleave"
local tables = require "cleave.tables"
local text = require "cleave.text"

local SEEDS = math.tointeger(tonumber(arg[1] or "20")) or error("usage: compare_searches.lua [SEEDS]", 0)

local digits = cleave.datasets.digits()
local train, test = digits:split { test = 0.5 }

--- Each problem gives the options of a sweep whose score is a loss.
local branin = {
  goal = "min",
  space = { x = cleave.uniform(-5, 10), y = cleave.uniform(0, 15) },
  objective = function(p)
    local valley = p.y - 5.1 * (p.x / (2 * math.pi)) ^ 2 + 5 * p.x / math.pi - 6
    return valley ^ 2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(p.x) + 10
  end,
}

--- The budget is a share of 27 epochs.
local network = {
  goal = "min",
  space = {
    rate = cleave.loguniform(1e-5, 1),
    l2 = cleave.loguniform(1e-5, 10),
    activation = { "relu", "tanh", "sigmoid" },
  },
  objective = function(params, budget)
    local fixed = { hidden = { 16 }, epochs = math.floor(27 * budget + 0.5), patience = false }
    return 1 - cleave.mlp(tables.merge(params, fixed)):fit(train):score(test)
  end,
}

--- The budget is a share of the training rows. Cost is counted in rows, although time grows faster.
local svm = {
  model = cleave.svm(),
  data = train,
  folds = 3,
  space = { C = cleave.loguniform(1e-3, 1e3), gamma = cleave.loguniform(1e-8, 10) },
}

local CONTESTS = {
  { name = "Branin function", problem = branin, search = "tpe", trials = 60 },
  { name = "network on digits", problem = network, search = "tpe", trials = 32 },
  { name = "SVM on digits", problem = svm, search = "tpe", trials = 32 },
  { name = "network on digits", problem = network, search = "halving", trials = 54 },
  { name = "SVM on digits", problem = svm, search = "halving", trials = 54 },
}

---@param result cleave.Sweep
---@return number
local function loss_of(result)
  local score = assert(result.best.score)
  return result.goal == "max" and 1 - score or score
end

---@param values number[]
---@return string
local function median(values)
  table.sort(values)
  return ("%.4f"):format((values[(#values + 1) // 2] + values[#values // 2 + 1]) / 2)
end

--- Random search gets as many whole trials as its rival spent, rounded up. The two share a
--- seed, and so their first points, which makes ties common on easy problems.
---@param contest table
---@return any[] row
local function play(contest)
  local losses, random_losses, wins, ties, cost = {}, {}, 0, 0, 0
  for seed = 1, SEEDS do
    local result = cleave.sweep(
      tables.merge(contest.problem, { search = contest.search, trials = contest.trials, seed = seed })
    )
    cost = math.ceil(result.cost - 1e-9)
    losses[seed] = loss_of(result)
    random_losses[seed] = loss_of(cleave.sweep(tables.merge(contest.problem, { trials = cost, seed = seed })))
    wins = wins + (losses[seed] < random_losses[seed] and 1 or 0)
    ties = ties + (losses[seed] == random_losses[seed] and 1 or 0)
  end
  local record = ("%d-%d-%d"):format(wins, ties, SEEDS - wins - ties)
  return { contest.search, contest.name, cost, median(losses), median(random_losses), record }
end

local rows = tables.map(CONTESTS, play)
table.insert(rows, 1, { "search", "problem", "cost", "median loss", "random's", "won-tied-lost" })
print(text.table(rows, { align = { "left", "left", "right", "right", "right", "right" } }))
