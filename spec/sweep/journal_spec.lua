local cleave = require "cleave"
local helpers = require "spec.support.helpers"
local native = require "cleave.native"
local support = require "spec.sweep.support"
local tables = require "cleave.tables"

describe("a journal", function()
  local path, iris = nil, cleave.datasets.iris()

  before_each(function()
    path = helpers.temporary "runs.db"
  end)

  -- The result of a small sweep, then its notices.
  local function sweep(changes)
    local options =
      { model = cleave.perceptron { epochs = 3 }, data = iris, space = { rate = { 0.5, 1, -1 } }, folds = 3 }
    local notices, result = helpers.notices(function()
      return cleave.sweep(tables.merge(options, { journal = path, jobs = 1 }, changes))
    end)
    return result, notices
  end

  it("gives back the same result without running anything, failures included", function()
    local first = sweep()
    local second, notices = sweep()
    assert.same({ 0, 3, "" }, { first.resumed, second.resumed, notices })
    assert.same(first.trials, second.trials)
  end)

  it("runs only the new points of a wider space", function()
    sweep()
    local wider = sweep { space = { rate = { 0.25, 0.5, 1.0, 2 } } }
    assert.same({ 2, 4 }, { wider.resumed, #wider.trials })
  end)

  for _, search in ipairs { "random", "halving", "tpe" } do
    it("resumes the search " .. search, function()
      local options = { search = search, trials = 9, space = { rate = cleave.loguniform(0.01, 1) } }
      local first = support.ranking(sweep(options))
      local stored = #support.query(path, "SELECT * FROM trials")
      local second = sweep(options)
      assert.equal(stored, second.resumed)
      assert.same(first, support.ranking(second))
    end)
  end

  it("is not reused for other data, another model, other folds or another metric", function()
    sweep()
    local moved, labels = iris:matrix():copy(), iris:labels()
    moved:set(150, 4, 1.81)
    labels[1] = labels[150]
    for name, changes in pairs {
      value = { data = cleave.dataset(moved, iris:labels(), { features = iris.features }) },
      label = { data = cleave.dataset(iris:matrix(), labels, { features = iris.features }) },
      option = { model = cleave.perceptron { epochs = 4 } },
      step = { model = cleave.pipeline { cleave.minmax(), cleave.perceptron { epochs = 3 } } },
      step_option = {
        model = cleave.pipeline { cleave.minmax { low = 0 }, cleave.perceptron { epochs = 3 } },
      },
      folds = { folds = 4 },
      seed = { seed = 2 },
      metric = { metric = "f1" },
    } do
      local result, notices = sweep(changes)
      assert.equal(0, result.resumed, name)
      assert.matches("starts afresh", notices)
    end
    assert.equal(3, sweep().resumed)
  end)

  describe("of an objective", function()
    local function sweep_source(source, ...)
      local objective = assert(load(source))(...)
      local notices, result = helpers.notices(function()
        return cleave.sweep { objective = objective, space = { x = { 1, 2 } }, journal = path, jobs = 1 }
      end)
      return result.resumed, notices
    end

    it("follows its code, but not its place in the file", function()
      sweep_source "return function(p) return p.x * 2.5 end"
      assert.equal(2, (sweep_source "\n\n-- moved\nreturn function(q)\n return q.x * 2.5\n end"))
      assert.equal(0, (sweep_source "return function(p) return p.x * 3.5 end"))
    end)

    it("follows the functions and the data that it uses", function()
      local source = "local f, data = ... return function(p) return f(p.x) + #data end"
      sweep_source(source, load "return 1", iris)
      assert.equal(2, (sweep_source(source, load "return 1", cleave.datasets.iris())))
      assert.equal(0, (sweep_source(source, load "return 2", iris)))
      assert.equal(0, (sweep_source(source, load "return 1", iris:head(9))))
    end)

    it("starts afresh when a variable that it uses has changed, and keeps the earlier trials", function()
      local source = "local target = ... return function(p) return (p.x - target) ^ 2 end"
      sweep_source(source, 1)
      local resumed, notices = sweep_source(source, 2)
      assert.equal(0, resumed)
      assert.matches("have changed.*`study`", notices)
      assert.same({ 2, "" }, { sweep_source(source, 1) })
    end)

    it("tells apart every kind of value that it can capture", function()
      local source = "local a, b = ... return function(p) return (a or b) and p.x end"
      local function inheriting(x)
        return setmetatable({}, { __index = { x = x } })
      end
      local values =
        { math.sin, math.cos, cleave.svm, cleave.mlp, 1, 1.0, 1 << 53, (1 << 53) + 1, "1", math, os }
      for i, value in ipairs(tables.append(values, { { { 1 } }, { { 2 } }, inheriting(1), inheriting(2) })) do
        assert.same({ 0, 0, 2 }, {
          (sweep_source(source, value, nil)),
          (sweep_source(source, nil, value)),
          (sweep_source(source, value, nil)),
        }, i)
      end
    end)

    it("follows the fields of a module that it uses, and the source of one that it loads", function()
      local settings, search_path = { target = 1 }, package.path
      package.loaded.settings = settings
      finally(function()
        package.loaded.settings, package.loaded.later, package.path = nil, nil, search_path
      end)
      local source = "local settings = ... return function(p) return p.x - settings.target end"
      sweep_source(source, settings)
      settings.cache = {}
      assert.equal(2, (sweep_source(source, settings)))
      settings.target = 2
      assert.equal(0, (sweep_source(source, settings)))
      for i, value in ipairs { 1, 2, 1 } do
        package.path = helpers.temporary("later.lua", "return " .. value):gsub("later", "?")
          .. ";"
          .. search_path
        assert.equal(i == 3 and 2 or 0, (sweep_source 'return function(p) return p.x + require "later" end'))
      end
    end)
  end)

  it("reuses a named study whatever has changed, but for its metric", function()
    sweep { study = "rates" }
    assert.equal(3, sweep({ study = "rates", data = iris:head(120) }).resumed)
    assert.same({ 0, 0 }, { sweep({ study = "other" }).resumed, sweep().resumed })
    helpers.raises(function()
      sweep { study = "rates", metric = "f1" }
    end, 'the study "rates"', "scored by accuracy, not f1")
  end)

  it("holds every finished trial in its one file after a kill", function()
    support.run_script(
      helpers.temporary(
        "sweep.lua",
        support.PRELUDE
          .. [[
      local function objective(params)
        return params.x == 4 and os.execute("kill -KILL " .. pids()) or params.x
      end
      cleave.sweep { objective = objective, space = { x = { 1, 2, 3, 4 } }, journal = arg[1], jobs = 1 }]]
      ),
      path
    )
    local copy = helpers.temporary("copy.db", helpers.read(path))
    assert.equal(3, #support.query(copy, "SELECT * FROM trials"))
    assert.same({ { journal_mode = "delete" } }, support.query(path, "PRAGMA journal_mode"))
  end)

  it("of cleave 0.1 resumes unchanged sweeps of models, also from a write-ahead log", function()
    local statements = helpers.read "spec/sweep/journal_v1_models.sql"
    helpers.run(
      { "sqlite3", path },
      "PRAGMA journal_mode = WAL;\n.dbconfig no_ckpt_on_close on\n" .. statements
    )
    assert.is_true(#helpers.read(path .. "-wal") > 0)
    for name, options in pairs(require "spec.sweep.journal_v1_models"(helpers.temporary "birds.csv")) do
      local _, result = helpers.notices(function()
        return cleave.sweep(tables.merge(options, { journal = path, jobs = 1 }))
      end)
      assert.equal(1, result.resumed, name)
    end
    assert.same({ { journal_mode = "delete" } }, support.query(path, "PRAGMA journal_mode"))
  end)

  it("runs a trial that was cut short again only if it now has longer", function()
    local function resumed(limit)
      local function objective(params)
        return params.x == 2 and os.execute "sleep 100" or 0
      end
      local options =
        { objective = objective, space = { x = { 1, 2 } }, journal = path, trial_time_limit = limit }
      return cleave.sweep(options).resumed
    end
    assert.same({ 0, 2, 1 }, { resumed(0.3), resumed(0.3), resumed(0.31) })
  end)

  it("can be queried, and keeps text as text", function()
    local name = "'); DROP TABLE trials; -- \"\\\n"
    local function objective(params)
      return params.C == math.huge and 0.1 or 0
    end
    cleave.sweep { objective = objective, space = { C = { 1, math.huge }, name = { name } }, journal = path }
    local sql =
      "SELECT params ->> 'C' AS C, params ->> 'name' AS name, score, status FROM trials ORDER BY score DESC"
    assert.same({ C = math.huge, name = name, score = 0.1, status = "ok" }, support.query(path, sql)[1])
  end)

  it("of version 1 is still read", function()
    local database <close> = assert(native.open_database(path))
    for statement in helpers.read("spec/sweep/journal_v1.sql"):gmatch "(.-);\n" do
      assert(database:query(statement))
    end
    local source = "local data = ... return function(p) return data:get(p.row, 1) end"
    local objective = assert(load(source))(cleave.matrix { { 1, 2 }, { 3, 4 } })
    local result = cleave.sweep { objective = objective, space = { row = { 1, 2, 3 } }, journal = path }
    assert.same({ 3, 3.5, "error" }, { result.resumed, result.best.score, result.trials[3].status })
  end)

  it("is refused, untouched, if it is newer or is something else", function()
    sweep()
    support.query(path, "PRAGMA user_version = 2")
    local other = helpers.temporary "other.db"
    support.query(other, "CREATE TABLE trials (x)")
    for file, reason in pairs {
      [path] = "it has version 2",
      [other] = "not one of cleave's journals",
      [helpers.temporary("notes.txt", ("some text\n"):rep(99))] = "not a database",
    } do
      local before = helpers.read(file)
      helpers.raises(function()
        sweep { journal = file }
      end, file, reason)
      assert.equal(before, helpers.read(file))
    end
    helpers.raises(function()
      sweep { journal = path .. "/no/folder" }
    end, "unable to open")
  end)

  it("loses and repeats no finished trial over twenty kills at random moments", function()
    local started, random = helpers.temporary "started", native.random(1)
    local script = helpers.temporary("sweep.lua", support.PRELUDE .. [[
      local function objective(params)
        log(arg[2], params.x)
        if params.x == tonumber(arg[3]) then -- the kill lands a little later, wherever the parent is then
          os.execute(("(sleep %s; kill -KILL %s) &"):format(arg[4], select(2, pids())))
        elseif arg[3] and params.x > tonumber(arg[3]) + 15 then
          os.execute "sleep 100"
        end
        return params.x
      end
      local space = { x = cleave.integers(1, 500) }
      local result = cleave.sweep { objective = objective, space = space, journal = arg[1], study = "kills", jobs = 2 }
      print(#result.trials, result.best.score)]])
    local finished = {}
    local function run_and_check(...)
      os.remove(started)
      local run = support.run_script(script, path, started, ...)
      local ran = support.lines(started)
      for _, x in ipairs(ran) do
        assert.is_nil(finished[tonumber(x)], "a finished trial ran again")
      end
      local before = tables.sorted_keys(finished)
      finished = {}
      for _, row in ipairs(support.query(path, "SELECT params ->> 'x' AS x FROM trials")) do
        finished[row.x] = true
      end
      for _, x in ipairs(before) do
        assert.is_true(finished[x], "a finished trial was lost")
      end
      assert.is_true(#tables.sorted_keys(finished) >= #before + #ran - 2, "more were lost than were running")
      return run
    end
    for kill = 1, 20 do
      assert.equal(137, run_and_check(20 * kill, ("0.%04d"):format(random:integer(0, 30))).status)
    end
    assert.equal("500\t500\n", run_and_check().out)
    assert.same({ { integrity_check = "ok" } }, support.query(path, "PRAGMA integrity_check"))
  end)
end)
