--- Zip and tar archives: their files by name, and the choice of the one to read.
local errors = require "cleave.errors"
local native = require "cleave.native"
local tables = require "cleave.tables"

---@class cleave.Archive
---@field name string For messages.
---@field members string[] The paths of its regular files.
---@field positions? table<string, integer>
---@field held cleave.HeldArchive
local Archive = {}
Archive.__index = Archive

function Archive:__close()
  self.held:close()
end

local archive = {}

local TAR_MARK_AT = 258
local PAPERWORK =
  { "^readme", "^licen[cs]e", "^copying", "^index$", "%.md$", "%.pdf$", "%.names$", "%.html?$" }

--- Whether these first bytes are those of an archive.
---@param head string
---@return boolean
function archive.begins(head)
  return (head:find "^PK\3\4" or head:find "^PK\5\6" or head:find("^ustar[ \0][ 0][\0%d]", TAR_MARK_AT))
    ~= nil
end

--- Takes over the rest of a source.
---@param source cleave.Source
---@return cleave.Archive
function archive.open(source)
  local held, list = native.formats.archive(source)
  local members = {}
  for member in list:gmatch "([^\0]*)\0" do
    members[#members + 1] = member:gsub("^%./", "")
  end
  return setmetatable({ name = source.name, members = members, held = held }, Archive)
end

--- Opens the file with this path, if there is one.
---@param member string?
---@param name? string For messages; by default the archive's and the member's.
---@return cleave.Source?
function Archive:open(member, name)
  self.positions = self.positions or tables.positions(self.members)
  local position = self.positions[member]
  return position
    and self.held:open(
      position,
      name or ("%s (%s)"):format(self.name, native.text_visible(self.members[position]))
    )
end

---@param path string
---@return string
local function base_name(path)
  return path:sub(#(path:match "^.*/" or "") + 1)
end

---@param list string[]
---@param is_kept fun(path: string): any
---@return string[]
local function those(list, is_kept)
  local kept = {}
  for _, path in ipairs(list) do
    kept[#kept + 1] = is_kept(path) and path or nil
  end
  return kept
end

---@param path string
---@return boolean
local function is_visible(path)
  return not (path:find "^__MACOSX/" or base_name(path):find "^%.")
end

---@param path string
---@return boolean
local function may_be_data(path)
  for _, pattern in ipairs(PAPERWORK) do
    if base_name(path):lower():find(pattern) then
      return false
    end
  end
  return true
end

--- The path that `wanted` means, with or without its folder; or else the only one that may be data.
---@param wanted string?
---@return string
function Archive:choose(wanted)
  local visible = those(self.members, is_visible)
  local found = #visible > 1 and those(visible, may_be_data) or visible
  if wanted then
    found = tables.positions(self.members)[wanted] and { wanted }
      or those(visible, function(path)
        return base_name(path) == wanted
      end)
  end
  if #visible == 0 and #found == 0 then
    errors.raise("%s is an archive with no file in it", self.name)
  elseif wanted and #found == 0 then
    errors.raise(
      "%s has no member %s; it holds %s",
      self.name,
      errors.show(wanted),
      errors.show_list(visible)
    )
  elseif #found ~= 1 then
    errors.raise(
      "%s holds several files; name one as the option `member`: %s",
      self.name,
      errors.show_list(#found > 0 and found or visible)
    )
  end
  return found[1]
end

--- Opens a file, or the only one in it if it is an archive.
---@param path string
---@return cleave.Source
function archive.open_only_file(path)
  local source = native.open_source(path)
  if not archive.begins(source:peek(512)) then
    return source
  end
  local whole <close> = archive.open(source)
  return whole:open(whole:choose()) --[[@as cleave.Source]]
end

return archive
