--- Turns results into verdicts and the rows of Markdown tables.
local tables = require "cleave.tables"

local report = {}

local OBJECTIVE_SLACK, SVM_POINTS, SEEDED_POINTS, CHECKSUM_SLACK = 1e-4, 0.2, 0.5, 1e-6
local TILE_SHARE, TWO_THREAD_GAIN, MAX_GROWTH, MAX_SLOWDOWN = 0.8, 1.7, 12, 0.1

---@param cells string[]
function report.row(cells)
  print("| " .. table.concat(cells, " | ") .. " |")
  io.flush()
end

---@param heads string[]
function report.header(heads)
  print()
  report.row(heads)
  print(("|---"):rep(#heads) .. "|")
end

--- Three significant digits, and never an exponent for a large number.
---@param number number
---@return string
local function brief(number)
  return (number < 999 and "%.3g" or "%.0f"):format(number)
end

---@param holds boolean
---@return string
local function verdict(holds)
  return holds and "met" or "**missed**"
end

---@param result bench.Result
---@return string
local function timing(result)
  if result.failure == "cut off" then
    return "cut off at " .. brief(result.limit)
  end
  return result.failure or brief(result.seconds)
end

--- Whether ours is as good as the peer's, and the figures that say so.
---@param ours bench.Result
---@param peer bench.Result
---@param stochastic? boolean
---@return boolean, string
function report.quality(ours, peer, stochastic)
  local equal, figures = true, {}
  if ours.objective and peer.objective then
    local excess = (ours.objective - peer.objective) / math.abs(peer.objective)
    equal = excess <= OBJECTIVE_SLACK
    table.insert(figures, ("objective %+.0e"):format(excess))
  end
  if ours.accuracy and peer.accuracy then
    local points_behind = 100 * (peer.accuracy - ours.accuracy)
    equal = equal and points_behind <= (stochastic and SEEDED_POINTS or SVM_POINTS) + 1e-9
    table.insert(figures, ("%.2f%% vs %.2f%%"):format(100 * ours.accuracy, 100 * peer.accuracy))
  end
  if ours.checksum and peer.checksum then
    equal = math.abs(ours.checksum - peer.checksum) <= CHECKSUM_SLACK
    table.insert(figures, equal and "same sum" or "another sum")
  end
  return equal, #figures > 0 and table.concat(figures, ", ") or "not compared"
end

---@param ours bench.Result
---@return string
local function memory(ours)
  if not ours.limit_mb then
    return ours.peak_mb and ("%.0f"):format(ours.peak_mb) or ""
  end
  return ("%.0f of %.0f%s"):format(
    ours.peak_mb,
    ours.limit_mb,
    ours.peak_mb > ours.limit_mb and " **over**" or ""
  )
end

--- The ratio, the verdict and the quality.
---@param workload bench.Workload
---@param outcome bench.Outcome
---@return string, string, string
local function comparison(workload, outcome)
  local ours, fastest = outcome.ours, outcome.fastest
  if ours.failure then
    return "", "**failed**", ""
  elseif not fastest then
    return "", "no peer finished", ""
  end
  local ratio = fastest.seconds / ours.seconds
  local equal, figures = report.quality(ours, fastest, outcome.stochastic)
  local reached = not equal and "**lower quality**"
    or ratio >= (workload.goal or math.huge) and "Goal"
    or ratio >= workload.must and "Must"
    or verdict(false)
  return brief(ratio) .. "×", reached, figures
end

report.RACE = {
  "Work",
  "Runs",
  "cleave, s",
  "Peers, s",
  "Ratio",
  "Must / Goal",
  "Reached",
  "Quality, against the fastest",
  "Peak MB, of the limit",
}

---@param workload bench.Workload
---@param outcome bench.Outcome
---@return string[]
function report.race(workload, outcome)
  local peers = tables.map(outcome.peers, function(peer)
    return peer.name .. " " .. timing(peer)
  end)
  local ratio, reached, quality = comparison(workload, outcome)
  local targets = workload.must .. "×" .. (workload.goal and " / " .. workload.goal .. "×" or "")
  return {
    workload.title,
    tostring(#outcome.ours.runs),
    timing(outcome.ours),
    table.concat(peers, ", "),
    ratio,
    targets,
    reached,
    quality,
    memory(outcome.ours),
  }
end

report.THREADS = {
  "Fit",
  "One thread, s",
  "Two threads, s",
  "Serial share",
  "Gain",
  ("At least %g×"):format(TWO_THREAD_GAIN),
}

--- The time that two threads spend outside parallel loops, as a share of the time on one. By Amdahl's
--- law, no number of threads can gain more than its reciprocal.
---@param one bench.Result
---@param two bench.Result
---@return number
local function serial_share(one, two)
  local serial = 0
  for _, run in ipairs(two.runs) do
    serial = serial + run.seconds - run.parallel_seconds
  end
  return serial / #two.runs / one.seconds
end

---@param workload bench.Workload
---@param one bench.Result
---@param two bench.Result
---@return string[]
function report.threads(workload, one, two)
  local gain = one.seconds / two.seconds
  return {
    workload.title,
    timing(one),
    timing(two),
    ("%.1f%%"):format(100 * serial_share(one, two)),
    ("%.2f×"):format(gain),
    verdict(gain >= TWO_THREAD_GAIN),
  }
end

report.RELEASE = {
  "Work",
  "Runs",
  "The release, s",
  "This build, s",
  "Change",
  ("At most %+.0f%%"):format(100 * MAX_SLOWDOWN),
}

---@param workload bench.Workload
---@param release bench.Result
---@param ours bench.Result
---@return string[]
function report.release(workload, release, ours)
  if release.failure or ours.failure then
    return { workload.title, "**failed**" }
  end
  local change = ours.seconds / release.seconds - 1
  return {
    workload.title,
    tostring(#ours.runs),
    timing(release),
    timing(ours),
    ("%+.0f%%"):format(100 * change),
    verdict(change <= MAX_SLOWDOWN),
  }
end

report.GROWTH =
  { "Ten times the rows", "Seconds", "Growth", "Peak MB", "Growth", ("At most %g×"):format(MAX_GROWTH) }

---@param workload bench.Workload
---@param tenth bench.Result
---@param all bench.Result
---@return string[]
function report.growth(workload, tenth, all)
  if tenth.failure or all.failure then
    return { workload.title, "**failed**" }
  end
  local time, space = all.seconds / tenth.seconds, all.peak_mb / tenth.peak_mb
  return {
    workload.title,
    timing(tenth) .. ", " .. timing(all),
    ("%.1f×"):format(time),
    ("%.0f, %.0f"):format(tenth.peak_mb, all.peak_mb),
    ("%.1f×"):format(space),
    verdict(math.max(time, space) <= MAX_GROWTH and all.peak_mb <= (workload.limit_mb or math.huge)),
  }
end

---@param rates { peak: number, reals: number, pixels: number, pixels_in_16_bits: boolean }
function report.tile(rates)
  local function row(title, rate, ending)
    report.row { title, ("%.1f"):format(rate), ("%.0f%%"):format(100 * rate / rates.peak), ending }
  end
  report.header {
    "One core",
    "10⁹ operations a second",
    "Share of the peak",
    ("At least %g%%"):format(100 * TILE_SHARE),
  }
  row("FMA peak in floats", rates.peak, "")
  row("RBF tile, 784 real-valued features", rates.reals, verdict(rates.reals >= TILE_SHARE * rates.peak))
  row(
    "RBF tile, 784 pixels, in " .. (rates.pixels_in_16_bits and "16-bit integers" or "floats"),
    rates.pixels,
    ""
  )
end

return report
