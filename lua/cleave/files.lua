--- Reading whole files, and writing them so that a failure or a kill leaves the old file as it was.
--- A replaced file keeps its mode, and a symbolic link keeps pointing at it. Devices and pipes,
--- which cannot be replaced, are written in place.
local errors = require "cleave.errors"
local native = require "cleave.native"

---@alias cleave.Content string|fun(put: fun(...: string))

local files = {}

--- The path with a leading `~/` as the home folder. Every path that a user gives passes through here.
---@param path string
---@return string
function files.expand(path)
  local home = (path == "~" or path:find "^~/") and os.getenv "HOME"
  return home and home ~= "" and home .. path:sub(2) or path
end

---@param path any
---@return string
local function checked_path(path)
  if type(path) ~= "string" or path == "" or path:find("\0", 1, true) then
    errors.raise("expected the path of a file, got %s", errors.show(path))
  end
  return files.expand(path)
end

--- Passes on the results of a call in the style of `io.open`, or raises its failure.
---@generic T
---@param action string
---@param path string
---@param result T?
---@param detail? string
---@return T
---@return string
local function checked(action, path, result, detail)
  if not result then
    errors.raise("cannot %s %s: %s", action, path, (tostring(detail):gsub("^.*: ", "")))
  end
  return result, detail --[[@as string]]
end

---@param path string
---@return boolean
local function writes_here(path)
  local cluster = package.loaded["cleave.cluster"]
  return not (cluster and cluster.leaves_to_rank_0(path))
end

---@param file file*
---@param path string For messages.
---@param content cleave.Content
local function pour(file, path, content)
  local function put(...)
    checked("write", path, file:write(...))
  end
  if type(content) == "string" then
    put(content)
  else
    content(put)
  end
  checked("write", path, file:flush())
end

---@param path string
---@return string
function files.read(path)
  path = checked_path(path)
  local file <close> = checked("read", path, io.open(path, "rb"))
  return (checked("read", path, file:read "a"))
end

--- Whether two paths lead to one existing file, by whatever links.
---@param a string
---@param b string
---@return boolean
function files.same(a, b)
  return native.same_file(files.expand(a), files.expand(b))
end

--- Raises what writing the file would, so that long work can check first. It changes nothing.
---@param path string
function files.check_writable(path)
  path = checked_path(path)
  local kind = native.file_kind(path)
  if kind == "file" then
    local _ <close> = checked("write", path, native.draft(path))
  elseif kind == "folder" then
    errors.raise("cannot write %s: Is a directory", path)
  end
end

--- Has `write` fill a temporary file, which then takes the place of `path`.
---@param path string
---@param write fun(temporary_path: string)
function files.replace(path, write)
  path = checked_path(path)
  if not writes_here(path) then
    return
  end
  local replaceable = native.file_kind(path) == "file"
  local target = replaceable and path or (os.getenv "TMPDIR" or "/tmp") .. "/.cleave"
  local draft <close>, temporary = checked("write", path, native.draft(target))
  write(temporary)
  if replaceable then
    checked("write", path, draft:commit())
  else
    files.write(path, files.read(temporary))
  end
end

--- Writes a text, or all that a function passes to `put`.
---@param path string
---@param content cleave.Content
function files.write(path, content)
  path = checked_path(path)
  local function write(destination)
    local file <close> = checked("write", path, io.open(destination, "wb"))
    pour(file, path, content)
  end
  local kind = native.file_kind(path)
  if kind == "file" then
    files.replace(path, write)
  elseif writes_here(path) then
    if kind == "stream" or kind == "folder" then
      write(path)
    else
      pour(io[kind], path, content) -- opening it again would overwrite what was printed
    end
  end
end

return files
