--- Has gnuplot draw a figure, and writes the result to the user's file. Gnuplot never sees that
--- file's name, so no name can mean anything to it or to the shell.
local errors = require "cleave.errors"
local files = require "cleave.files"
local script = require "cleave.plot.gnuplot.script"
local text = require "cleave.text"

local gnuplot = {}

local DEFAULT_WIDTH, DEFAULT_HEIGHT = 1200, 800
local MIN_PIXELS = 200
local PIXELS_PER_INCH = 200
local COMMAND_NOT_FOUND = 127

--- Text and lines grow with the picture, so that each size and format looks the same.
---@param format string
---@param width integer
---@param height integer
---@return string
local function terminal_setting(format, width, height)
  local zoom = math.min(width / DEFAULT_WIDTH, height / DEFAULT_HEIGHT)
  local function scaled(factor)
    return text.number(factor * zoom)
  end
  local common = 'noenhanced font "sans,10" background "#FFFFFF"'
  if format == "pdf" then
    local size = ("%sin,%sin"):format(
      text.number(width / PIXELS_PER_INCH),
      text.number(height / PIXELS_PER_INCH)
    )
    return ("set terminal pdfcairo %s size %s fontscale %s linewidth %s pointscale %s\n"):format(
      common,
      size,
      scaled(0.62),
      scaled(1.3),
      scaled(0.6)
    )
  elseif format == "svg" then
    return ("set terminal svg %s size %d,%d dynamic fontscale %s linewidth %s dashlength %s\nset pointsize 1\n"):format(
      common,
      width,
      height,
      scaled(2.2),
      scaled(1.8),
      scaled(2)
    )
  end
  return ("set terminal pngcairo %s size %d,%d fontscale %s linewidth %s pointscale %s\n"):format(
    common,
    width,
    height,
    scaled(1.7),
    scaled(1.8),
    scaled(1.9)
  )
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
  files.write(input.path, source)
  local pipe = assert(io.popen(("gnuplot --default-settings <%s 2>%s"):format(input.path, log.path)))
  local picture = pipe:read "a"
  local ok, how, code = pipe:close()
  if how == "exit" and code == COMMAND_NOT_FOUND then
    errors.raise(
      "writing a plot to a file needs gnuplot: install it with `sudo apt install gnuplot-nox`, "
        .. "or leave out `file` to draw in the terminal"
    )
  elseif not ok or picture == "" then
    local complaint = files.read(log.path):sub(-300):match "([^\n]+)%s*$" or ("%s %d"):format(how, code)
    errors.raise("gnuplot could not draw the plot: %s", text.visible(complaint))
  end
  return picture
end

---@param plot cleave.Chart|cleave.Grid
---@param format string
---@param options { file: string, width: integer?, height: integer? }
function gnuplot.write(plot, format, options)
  local width = options.width or (options.height or DEFAULT_HEIGHT) * DEFAULT_WIDTH // DEFAULT_HEIGHT
  local height = options.height or width * DEFAULT_HEIGHT // DEFAULT_WIDTH
  if math.min(width, height) < MIN_PIXELS then
    errors.raise("in a file, width and height count pixels and must be at least %d", MIN_PIXELS)
  end
  files.write(options.file, run(terminal_setting(format, width, height) .. script.of(plot)))
end

return gnuplot
