--- Has gnuplot draw a figure, and writes the result to the user's file. Gnuplot never sees that
--- file's name, so no name can mean anything to it or to the shell.
local errors = require "cleave.errors"
local files = require "cleave.files"
local palette = require "cleave.plot.palette"
local script = require "cleave.plot.gnuplot.script"
local tables = require "cleave.tables"
local text = require "cleave.text"

local gnuplot = {}

local DEFAULT_WIDTH, DEFAULT_HEIGHT = 1200, 800
local PANEL_WIDTH, PANEL_HEIGHT = 780, 700
local WIDEST_DEFAULT = 1800
--- Of a file's default size, for a notebook and a GIF.
local SCREEN_SHARE = 0.6
local LAST_FRAME_SECONDS = 2.5
local MIN_PIXELS = 200
local PIXELS_PER_INCH = 200
local SVG_POINT_SCALE = 0.7
local COMMAND_NOT_FOUND = 127

--- Text and lines grow with the picture, so that each size and format looks the same.
local TERMINALS = {
  png = function(width, height, zoom)
    return "pngcairo font 'sans,10' size %s,%s fontscale %s linewidth %s pointscale %s",
      { width, height, 1.7 * zoom, 1.8 * zoom, 1.9 * zoom }
  end,
  pdf = function(width, height, zoom)
    return "pdfcairo font 'sans,10' size %sin,%sin fontscale %s linewidth %s pointscale %s",
      { width / PIXELS_PER_INCH, height / PIXELS_PER_INCH, 0.62 * zoom, 1.3 * zoom, 0.6 * zoom }
  end,
  -- This terminal's layout ignores `fontscale`, so it draws small and `write` sets the size.
  svg = function(width, height, zoom)
    return "svg font 'sans-serif,11' size %s,%s linewidth 0.9 dashlength 0.7",
      { width // (2 * zoom), height // (2 * zoom) }
  end,
}

---@alias cleave.PictureSize { width: integer, height: integer, zoom: number }

--- The pixels at which a figure's text has its usual size.
---@param plot cleave.Figure
---@return number width
---@return number height
local function natural_size(plot)
  if plot.kind == "animation" then
    return natural_size(plot[1])
  elseif plot.kind == "panels" then
    return PANEL_WIDTH * plot.columns, PANEL_HEIGHT * math.ceil(#plot / plot.columns)
  elseif plot.kind == "images" then
    local ratio = require("cleave.plot.tiling").of(plot --[[@as cleave.Images]]).ratio
    return DEFAULT_WIDTH, math.max(0.35, math.min(1.2, ratio + 0.12)) * DEFAULT_WIDTH
  end
  return DEFAULT_WIDTH, DEFAULT_HEIGHT
end

---@param plot cleave.Figure
---@param options { width: integer?, height: integer? }
---@param share number Of the default size.
---@return cleave.PictureSize
local function size_for(plot, options, share)
  local across, up = natural_size(plot)
  if math.min(options.width or MIN_PIXELS, options.height or MIN_PIXELS) < MIN_PIXELS then
    errors.raise("in a file, width and height count pixels and must be at least %d", MIN_PIXELS)
  end
  local width = options.width
    or math.floor(options.height and options.height * across / up or share * math.min(across, WIDEST_DEFAULT))
  local height = options.height or math.floor(width * up / across)
  return { width = width, height = height, zoom = math.min(width / across, height / up) }
end

---@param format string
---@param size cleave.PictureSize
---@return string
local function terminal_setting(format, size)
  local setting, numbers = TERMINALS[format](size.width, size.height, size.zoom)
  setting = setting:format(table.unpack(tables.map(numbers, text.number)))
  return ("set terminal %s noenhanced background '#FFFFFF'\n"):format(setting)
end

--- A file that is removed when the result is closed.
---@return { path: string }
local function temporary_file()
  return setmetatable({ path = os.tmpname() }, {
    __close = function(file)
      os.remove(file.path)
    end,
  })
end

---@param source string
---@return string picture
local function run(source)
  local input <close> = temporary_file()
  local log <close> = temporary_file()
  assert(assert(io.open(input.path, "wb")):write(source)):close() -- `files.write` is for the first MPI rank alone
  local pipe = assert(io.popen(("gnuplot --default-settings <%s 2>%s"):format(input.path, log.path)))
  local picture = pipe:read "a"
  local ok, how, code = pipe:close()
  if how == "exit" and code == COMMAND_NOT_FOUND then
    errors.raise "a plot in a file or a notebook needs gnuplot: install it with `sudo apt install gnuplot-nox`"
  elseif not ok or picture == "" then
    local complaint = files.read(log.path):sub(-300):match "([^\n]+)%s*$" or ("%s %d"):format(how, code)
    errors.raise("gnuplot could not draw the plot: %s", text.visible(complaint))
  end
  return picture
end

--- A GIF has 256 colours, which go to those that are drawn first. These hidden marks claim the ones that matter.
---@return string
local function colour_claims()
  local claims, colours = { "set palette maxcolors 2" }, { palette.guides.spotlight.rgb }
  for index = 1, palette.colours do
    for _, share in ipairs { 1, 0.8, 0.6, 0.4, palette.region_tint } do
      colours[#colours + 1] = palette.tint(palette.style(index).rgb, share)
    end
  end
  for i, rgb in ipairs(colours) do
    claims[i + 1] = "set arrow from graph 0.5, 0.5 to graph 0.5, 0.6 nohead back linecolor "
      .. script.colour(rgb)
  end
  return table.concat(claims, "\n")
end

--- Gnuplot's GIF terminal draws jagged lines, so it only copies frames that its PNG terminal drew.
---@param animation cleave.Animation
---@param size cleave.PictureSize
---@return string
local function gif(animation, size)
  local frames, commands = {}, { terminal_setting("png", size) }
  local _ <close> = errors.finally(function()
    tables.map(frames, os.remove)
  end)
  for i, frame in ipairs(animation) do
    frames[i] = os.tmpname()
    commands[i + 1] = ("set output %s\n%s"):format(script.quote(frames[i]), script.of(frame, 1))
  end
  local hundredths = math.floor(animation.delay * 100 + 0.5)
  tables.append(commands, {
    "reset; set output; set margins 0, 0, 0, 0; unset border; unset tics; unset key; set autoscale fix",
    ("set terminal gif animate optimize delay %d size %d,%d"):format(hundredths, size.width, size.height),
    colour_claims(),
  })
  for i = 1, #frames + math.min(12, LAST_FRAME_SECONDS // animation.delay) do
    local frame = script.quote(frames[i] or frames[#frames])
    commands[#commands + 1] = ("plot %s binary filetype=png with rgbimage"):format(frame)
  end
  return run(table.concat(commands, "\n") .. "\nset output\n")
end

---@param plot cleave.Figure
---@param format string
---@param size cleave.PictureSize
---@return string
local function picture_of(plot, format, size)
  if format == "gif" then
    return gif(plot --[[@as cleave.Animation]], size)
  end
  local picture =
    run(terminal_setting(format, size) .. script.of(plot, format == "svg" and SVG_POINT_SCALE or 1))
  if format == "svg" then
    local wanted = ('width="%d" height="%d"'):format(size.width, size.height)
    picture = picture:gsub('width="%d+" height="%d+"', wanted, 1)
    picture = picture:gsub("]]>", "]]&gt;"):gsub("&#x", "&amp;#x") -- the markup that gnuplot lets through
  end
  return picture
end

---@param plot cleave.Figure
---@param options { file: string, width: integer?, height: integer? }
function gnuplot.write(plot, options)
  local format = options.file:match("%a+$"):lower()
  local size = size_for(plot, options, format == "gif" and SCREEN_SHARE or 1)
  files.write(options.file, picture_of(plot, format, size))
end

--- The figure for a notebook. A size too small for pixels was meant for a terminal, and is passed over.
---@param plot cleave.Figure
---@param options { width: integer?, height: integer? }
---@return cleave.Bundle
function gnuplot.bundle(plot, options)
  local format = plot.kind == "animation" and "gif" or "png"
  local in_pixels = math.min(options.width or MIN_PIXELS, options.height or MIN_PIXELS) >= MIN_PIXELS
  return {
    ["image/" .. format] = picture_of(
      plot,
      format,
      size_for(plot, in_pixels and options or {}, SCREEN_SHARE)
    ),
    ["text/plain"] = plot.title or "a plot",
  }
end

return gnuplot
