--- `cleave.plot.animate`: a model's learning, frame by frame.
local axis = require "cleave.plot.axis"
local bars = require "cleave.plot.bars"
local curves = require "cleave.plot.curves"
local errors = require "cleave.errors"
local examples = require "cleave.model.examples"
local figure = require "cleave.plot.figure"
local measure = require "cleave.evaluation.measure"
local models = require "cleave.model"
local palette = require "cleave.plot.palette"
local plane = require "cleave.plot.plane"
local points = require "cleave.plot.points"
local progress = require "cleave.progress"
local regression = require "cleave.plot.regression"
local replays = require "cleave.model.replay"
local subject = require "cleave.plot.subject"
local tables = require "cleave.tables"
local view = require "cleave.plot.view"
local wrapper = require "cleave.model.wrapper"

--- Seconds for the whole animation, and the limits for one frame.
local DURATION, QUICKEST, SLOWEST = 10, 0.15, 0.9
--- In shares of the view: how far inside it a line is kept, and how far out one may widen every frame.
local LINE_INSET, SHARED_REACH = 0.12, 0.6

local ANIMATE = figure.declare("animate", {
  signature = "(model, data, options)",
  summary = "Fits a copy of the model and shows it learning: in the terminal, in a notebook or as a GIF.",
  options = {
    figure.file_option({ "gif" }, ".gif"),
    points.features_option,
    {
      name = "frames",
      type = "integer",
      min = 2,
      max = 500,
      default = 40,
      help = "The most frames. A longer fit skips steps, more of them as it goes on.",
    },
    { name = "delay", type = "number", min = 0.02, max = 60, help = "Seconds for each frame." },
  },
  example = "cleave.plot.animate(cleave.perceptron(), cleave.datasets.blobs { classes = 2, rows = 20 })",
})

--- What every frame of one animation needs.
---@class cleave.Scene
---@field fitted any The copy, once it has learned.
---@field data cleave.Dataset
---@field replay cleave.Replay
---@field options table
---@field area? cleave.Plane For a classifier.
---@field alphas? number The largest α of any frame so far.
---@field last? { number: integer, boundary: cleave.Series } Of the frame before.

--- The numbers of the steps to show. Most of the learning happens early, so they crowd there.
---@param count integer
---@param frames integer
---@return table<integer, boolean>
local function chosen_steps(count, frames)
  local chosen, step = {}, 0
  for frame = 1, math.min(count, frames) do
    step = math.max(step + 1, math.floor(count * ((frame - 1) / math.max(1, frames - 1)) ^ 2.5))
    chosen[step] = true
  end
  return chosen
end

--- A step's model, as a classifier of the rows that the user gave.
---@param scene cleave.Scene
---@param step cleave.Step
---@return cleave.Classifier
local function classifier_of(scene, step)
  local inner = subject.hand_set(step.model, scene.data) or subject.classifier(step.model)
  local function after_transforms(answer)
    return answer and function(rows)
      return answer(wrapper.learner_input(scene.fitted, rows))
    end
  end
  return tables.merge(
    inner,
    { predict = after_transforms(inner.predict), sides = after_transforms(inner.sides) }
  )
end

--- The point of a step's straight boundary that is nearest the middle of the view, as a place in it.
---@param scene cleave.Scene
---@param step cleave.Step
---@return number x
---@return number y
local function nearest_place(scene, step)
  local f = plane.across(scene.area, function(rows)
    local x = wrapper.learner_input(scene.fitted, rows).x
    return tables.map(x:dense():totable(), step.score)
  end)({ 0.5, 1.5, 0.5 }, { 0.5, 0.5, 1.5 })
  local dx, dy = f[2] - f[1], f[3] - f[1]
  local distance = -f[1] / (dx * dx + dy * dy)
  return 0.5 + distance * dx, 0.5 + distance * dy
end

--- The plane, widened until it shows these places of it.
---@param area cleave.Plane
---@param places number[][]
---@return cleave.Plane
local function reaching(area, places)
  local grown = tables.merge(area)
  for k, side in ipairs { "x", "y" } do
    local low, high = 0, 1
    for _, place in ipairs(places) do
      if axis.shows(place[k]) and not area[side].fixed then
        local inset = LINE_INSET * math.max(1, math.abs(place[k]))
        low, high = math.min(low, place[k] - inset), math.max(high, place[k] + inset)
      end
    end
    grown[side] = area[side]:with { low = area[side]:value(low), high = area[side]:value(high) }
  end
  grown.x, grown.y = view.framed(grown.x, grown.y, { equal = area.equal })
  return grown
end

--- One view for all the frames, which holds every straight boundary that is not far away.
---@param scene cleave.Scene
---@param steps table<integer, boolean>
---@return cleave.Plane
local function steady_view(scene, steps)
  local places = {}
  scene.replay.play(steps, function(step)
    local x, y = nearest_place(scene, step)
    places[#places + 1] = math.max(math.abs(x - 0.5), math.abs(y - 0.5)) < 0.5 + SHARED_REACH and { x, y }
      or nil
  end)
  return reaching(scene.area, places)
end

--- The regions after a step, with its marked rows. An empty series keeps its place in the legend.
---@param scene cleave.Scene
---@param step cleave.Step
---@return cleave.Chart
local function regions_chart(scene, step)
  local area, classifier = assert(scene.area), classifier_of(scene, step)
  area = scene.replay.straight and reaching(area, { { nearest_place(scene, step) } }) or area
  local chart = plane.chart(
    area,
    classifier,
    plane.samples[figure.is_for_terminal(scene.options) and "terminal" or "frame"]
  )
  local series, last = chart.series, scene.last
  if scene.replay.straight then
    scene.last = { number = step.number, boundary = series[#series] }
    local before = last and last.number == step.number - 1 and last.boundary
      or { kind = "line", x = {}, y = {} }
    series[#series + 1] = tables.merge(before, { name = "line before", style = palette.guides.dashed })
  end
  tables.append(series, plane.rings(area, classifier, step.support or {}))
  if scene.replay.marks then
    local x, y = points.pick(area.values[1], step.marked), points.pick(area.values[2], step.marked)
    series[#series + 1] =
      { kind = "rings", name = scene.replay.marks, x = x, y = y, style = palette.guides.spotlight }
  end
  return chart
end

--- Each row's α as a bar in the colour of its class.
---@param scene cleave.Scene
---@param step cleave.Step
---@return cleave.Chart
local function alpha_chart(scene, step)
  local classes, series = points.classes(scene.data), {}
  local position = tables.positions(classes)
  for class in ipairs(classes) do
    series[class] = bars.series(class)
  end
  for row, label in ipairs(scene.data.y) do
    bars.add(series[position[label]], row - 0.4, 0, row + 0.4, step.alphas[row] or 0)
    scene.alphas = math.max(scene.alphas or 0, step.alphas[row] or 0)
  end
  local x = axis.new({ { 0.5, #scene.data + 0.5 } }, { label = "row", whole = true, margin = 0.01 })
  return { kind = "chart", x = x, y = axis.new({}, { label = "α" }), series = series }
end

--- The training curve as far as a step, on the axes of the whole curve.
---@param whole cleave.Chart
---@param step cleave.Step
---@return cleave.Chart
local function curve_so_far(whole, step)
  local line = whole.series[1]
  local x, y = tables.slice(line.x, 1, step.number), tables.slice(line.y, 1, step.number)
  local tip = { kind = "points", x = { x[#x] }, y = { y[#y] }, style = line.style }
  return tables.merge(whole, { series = { { kind = "line", x = x, y = y, style = line.style }, tip } })
end

---@param scene cleave.Scene
---@param step cleave.Step
---@return cleave.Chart
local function model_chart(scene, step)
  if scene.area then
    return regions_chart(scene, step)
  end
  local along = { column = 1, xlim = scene.options.xlim, predict = classifier_of(scene, step).predict }
  local chart = regression.curve_chart(scene.fitted, scene.data, along)
  chart.y = axis.new({ scene.data.y }, { label = chart.y.label, margin = 0.15 })
  return chart
end

---@param scene cleave.Scene
---@return cleave.Figure[]
local function frames_of(scene)
  local options, replay, made = scene.options, scene.replay, {}
  local steps = chosen_steps(replay.count, options.frames)
  local total, bar <close> = math.min(replay.count, options.frames), progress.bar "animate"
  local curve = replay.has_history and curves.curve(scene.fitted, { show = false }) --[[@as cleave.Chart]]
  scene.area = scene.area and replay.straight and steady_view(scene, steps) or scene.area
  replay.play(steps, function(step)
    local side = step.alphas and alpha_chart(scene, step) or curve and curve_so_far(curve, step) or nil
    local main = figure.new(model_chart(scene, step), tables.merge(options, { title = false }))
    made[#made + 1] = { main, side, caption = step.caption, has_alphas = step.alphas ~= nil }
    bar:show(#made / total, step.caption)
  end)
  return tables.map(made, function(frame)
    local title = options.title and options.title .. ". " .. frame.caption or frame.caption
    if frame.has_alphas then
      frame[2].y = frame[2].y:with { low = 0, high = scene.alphas > 0 and 1.05 * scene.alphas or 1 }
    end
    local plot = frame[2] and { kind = "panels", columns = 2, frame[1], frame[2] } or frame[1]
    return figure.new(
      plot,
      { title = title, width = options.width, height = options.height, color = options.color }
    )
  end)
end

---@param model any
---@param data cleave.Dataset
---@param options? table
---@return cleave.Figure?
local function animate(model, data, options)
  measure.check_arguments(ANIMATE.name, model, data)
  options = ANIMATE:resolve(options)
  local _ <close> = errors.notice_once()
  replays.check(ANIMATE.name, subject.plain_learner(model))
  data = examples.labelled(data, ANIMATE.name)
  local is_curve = models.task_for(model, data) == "regression"
  if is_curve and (data.x.cols > 1 or type(data.y[1]) == "table") then
    errors.raise(
      "%s shows a regression of one target on one feature; for others try cleave.plot.curve",
      ANIMATE.name
    )
  elseif not is_curve then
    local columns = plane.columns(ANIMATE.name, data, options.features)
    data = options.features and plane.restricted(data, columns) or data
  end
  local fitted = model:with({}):fit(data)
  local replay = replays.of(subject.plain_learner(fitted), wrapper.learner_input(fitted, data))
  if replay.count == 0 then
    errors.raise("%s: this model took no steps of training to show", ANIMATE.name)
  end
  local area = not is_curve and plane.new(data, { 1, 2 }, options, subject.classifier(fitted).geometric)
    or nil
  local frames = frames_of { fitted = fitted, data = data, replay = replay, options = options, area = area }
  local delay = options.delay or math.max(QUICKEST, math.min(SLOWEST, DURATION / #frames))
  return figure.show(tables.merge(frames, { kind = "animation", delay = delay }), options)
end

return { animate = animate }
