--- Has gnuplot draw a figure, and writes the result to the user's file. Gnuplot never sees that
--- file's name, so no name can mean anything to it or to the shell.
local errors = require "cleave.errors"
local files = require "cleave.files"
local script = require "cleave.plot.gnuplot.script"
local tables = require "cleave.tables"
local text = require "cleave.text"

local gnuplot = {}

local DEFAULT_WIDTH, DEFAULT_HEIGHT = 1200, 800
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

---@param format string
---@param width integer
---@param height integer
---@return string
local function terminal_setting(format, width, height)
  local zoom = math.min(width / DEFAULT_WIDTH, height / DEFAULT_HEIGHT)
  local setting, numbers = TERMINALS[format](width, height, zoom)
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
  local picture =
    run(terminal_setting(format, width, height) .. script.of(plot, format == "svg" and SVG_POINT_SCALE or 1))
  if format == "svg" then
    picture = picture:gsub('width="%d+" height="%d+"', ('width="%d" height="%d"'):format(width, height), 1)
    picture = picture:gsub("]]>", "]]&gt;"):gsub("&#x", "&amp;#x") -- the markup that gnuplot lets through
  end
  files.write(options.file, picture)
end

return gnuplot
