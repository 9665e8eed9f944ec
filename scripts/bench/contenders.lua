--- Starts cleave and its peers, each in a process of its own, and asks them for one run at a time.
local cleave = require "cleave"
local exchange = require "bench.exchange"
local native = require "cleave.native"
local settings = require "bench.settings"
local sources = require "bench.sources"
local tables = require "cleave.tables"

local contenders = {}

---@class bench.Request
---@field job table The workload's kind, options and stored data.
---@field seed integer
---@field judge boolean Whether to measure the quality too.
---@field limit number The seconds after which a peer is cut off.
---@field threads? integer
---@field release? string The tree of an earlier release, to run instead of this build.

---@class bench.Run
---@field seconds number
---@field parallel_seconds? number Of those, the ones that cleave spent in parallel loops.
---@field accuracy? number
---@field objective? number
---@field checksum? number
---@field peak_mb? number
---@field limit_mb? number

---@alias bench.Failure "absent"|"cut off"|"failed"
---@alias bench.Contender fun(request: bench.Request): bench.Run?, bench.Failure?

local SIGALRM, TIMED_OUT = 14, 124
local PYTHON = settings.peers .. "python"

---@param ... string|number
---@return string
function contenders.command(...)
  local words = {}
  for i, word in ipairs { ... } do
    words[i] = "'" .. tostring(word):gsub("'", "'\\''") .. "'"
  end
  return table.concat(words, " ")
end
local command = contenders.command

--- The JSON that a program prints.
---@param ... string|number
---@return table?, bench.Failure?
function contenders.answer_of(...)
  local program = assert(io.popen(command(...)))
  local answer = program:read "a"
  if not program:close() then
    return nil, "failed"
  end
  return native.from_json(answer)
end

--- Processes that stay, so that imports are paid for once.
---@type table<string, { requests: file*, answers: file* }>
local workers = {}

--- Ends a worker, and says why if it had already gone.
---@param name string
---@return bench.Failure
local function dismiss(name)
  local worker = workers[name]
  workers[name] = nil
  worker.requests:write("\n"):close()
  local _, how, code = worker.answers:close()
  return how == "signal" and code == SIGALRM and "cut off" or "failed"
end

---@param name string
---@param start string A shell command.
---@param request bench.Request
---@return bench.Run?, bench.Failure?
local function ask(name, start, request)
  if not workers[name] then
    local pipe = settings.scratch .. name .. ".pipe"
    os.remove(pipe)
    assert(os.execute(command("mkfifo", pipe)))
    local answers = assert(io.popen(("exec %s < %s"):format(start, command(pipe))))
    -- Open for reading too, so that writing to a dead worker raises no SIGPIPE.
    workers[name] = { answers = answers, requests = assert(io.open(pipe, "r+")) }
  end
  workers[name].requests:write(native.to_json(request):gsub("\n", ""), "\n"):flush()
  local answer = workers[name].answers:read "l"
  if not answer then
    return nil, dismiss(name)
  end
  return native.from_json(answer)
end

--- Ends the workers whose names match the pattern.
---@param pattern string
function contenders.dismiss(pattern)
  for name in pairs(workers) do
    if name:find(pattern) then
      dismiss(name)
    end
  end
end

--- The mean time of a whole process. One shell starts them all, so that its own start counts little.
---@param times integer
---@param start string A shell command.
---@return bench.Run?, bench.Failure?
local function time_process(times, start)
  local began = cleave.clock()
  local ok, _, code = os.execute((start .. " >/dev/null"):rep(times, " && "))
  if not ok then
    return nil, code == TIMED_OUT and "cut off" or "failed"
  end
  return { seconds = (cleave.clock() - began) / times }
end

local IRIS_IN_LUA = "local iris = cleave.datasets.iris(); print(cleave.svm():fit(iris):score(iris))"
local IRIS_IN_PYTHON = "from sklearn.datasets import load_iris; from sklearn.svm import SVC; "
  .. "x, y = load_iris(return_X_y=True); print(SVC().fit(x, y).score(x, y))"

---@type bench.Contender
function contenders.cleave(request)
  local tree = request.release or "."
  local program = request.release and tree .. "/build/cleave" or settings.cleave
  if request.job.kind == "process" then
    return time_process(50, command(program, "-E", "-e", IRIS_IN_LUA))
  end
  local name = (request.release and "cleave-release-" or "cleave-") .. request.job.name
  tree = request.job.portable and "." or tree
  local path = ("LUA_PATH=%s/scripts/?.lua;;"):format(tree)
  return ask(name, command("env", path, program, tree .. "/scripts/bench/worker.lua"), request)
end

--- cleave as its own peer.
---@param options table Those that differ.
---@param share? number Of the training rows.
---@return bench.Contender
local function variant(options, share)
  return function(request)
    local job = request.job
    local changes =
      { name = job.name .. "-variant", options = tables.merge(job.options, options), share = share }
    return contenders.cleave(tables.merge(request, { job = tables.merge(job, changes) }))
  end
end

---@type bench.Contender
local function earlier_release(request)
  if not sources.exists(settings.peer_release .. "/build/cleave") then
    return nil, "absent"
  end
  return contenders.cleave(tables.merge(request, { release = settings.peer_release }))
end

---@param name string
---@param module string
---@return bench.Contender
local function python_peer(name, module)
  local find = ("import importlib.util as u; exit(not u.find_spec('%s'))"):format(module)
  local present
  return function(request)
    present = present or sources.exists(PYTHON) and os.execute(command(PYTHON, "-c", find))
    if not present then
      return nil, "absent"
    elseif request.job.kind == "process" then
      return time_process(1, command(PYTHON, "-c", IRIS_IN_PYTHON))
    end
    return ask(name, command(PYTHON, "-B", "-Wignore", "scripts/bench/peers/worker.py", name), request)
  end
end

--- Its time includes reading and writing its files, which is little beside the fit.
---@type bench.Contender
local function libsvm(request)
  local program, job = settings.peers .. "svm-train", request.job
  if not sources.exists(program) then
    return nil, "absent"
  end
  local path = job.train.path .. ".libsvm"
  exchange.read(job.train):save(path)
  local options = command("-q", "-m", job.cache_mb, "-c", job.options.C, "-g", job.options.gamma)
  return time_process(
    1,
    ("%s %s %s"):format(command("timeout", request.limit, program), options, command(path, path .. ".model"))
  )
end

---@type bench.Contender
local function fann(request)
  local program, job = settings.programs .. "fann", request.job
  if not sources.exists(program) then
    return nil, "absent"
  end
  local train, test, options = job.train, job.test, job.options
  -- stylua: ignore
  return contenders.answer_of(
    program, train.path, train.rows, test.path, test.rows, train.cols, options.hidden[1], options.rate, request.seed
  )
end

---@type table<string, bench.Contender>
contenders.peers = {
  oneDAL = python_peer("oneDAL", "sklearnex"),
  ["scikit-learn"] = python_peer("scikit-learn", "sklearn"),
  PyTorch = python_peer("PyTorch", "torch"),
  pandas = python_peer("pandas", "pandas"),
  SQLite = python_peer("SQLite", "pandas"),
  LIBLINEAR = python_peer("LIBLINEAR", "sklearn"),
  LIBSVM = libsvm,
  FANN = fann,
  ["cleave 0.1"] = earlier_release,
  ["without them"] = variant { probability = false },
  ["exact on a fifth"] = variant({ approximate = false }, 0.2),
}

return contenders
